//go:build unix

package main

import (
	"database/sql"
	_ "embed"
	"io"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
)

//go:embed shapes.sql
var shapesSQL string

// shapeTables are those of shapes.sql. A section that reads them calls makeShapes first.
var shapeTables = []string{"order_lines", "ledger", "wide", "devices"}

// makeShapes creates the tables of shapes.sql, unless an earlier run has.
func (b *bench) makeShapes() {
	if b.exec("SELECT WHERE to_regclass('pgtext_bench.devices') IS NULL") == 1 {
		b.exec(shapesSQL)
		b.exec("VACUUM (FREEZE, ANALYZE) " + strings.Join(shapeTables, ", "))
	}
}

// shapes races exports against the server's COPY as CSV, on tables that nothing was tuned to.
func (b *bench) shapes() {
	b.makeShapes()
	overPgx, overPq := b.open("pgtext"), b.open("pgtext-pq")
	printHeader("Tables of other shapes: how many times faster than the server's COPY as CSV (target: 1)", "table", "tool", "speed", timesHeader)
	for _, table := range chosen(shapeTables...) {
		copyTo := func(w io.Writer) { must(b.conn.PgConn().CopyTo(ctx, w, "COPY "+table+" TO STDOUT (FORMAT csv)")) }
		want := outputOf(copyTo)
		ours := func(name string, db *sql.DB, opts export.Options) *contender {
			write := func(w io.Writer) { must(export.Query(ctx, w, db, opts, "SELECT * FROM "+table)) }
			if opts.Format != parquet.Format {
				checkLines(name+", "+table, outputOf(write), want)
			}
			return enter(name, func() { write(io.Discard) })
		}
		server := enter("COPY", func() { copyTo(io.Discard) })
		all := []*contender{
			ours("CSV over pgx", overPgx, export.Options{}),
			server,
			ours("CSV over lib/pq", overPq, export.Options{}),
			ours("Parquet", overPgx, export.Options{Format: parquet.Format}),
		}
		b.race(*rounds, all...)
		for _, c := range all {
			printRow(table, c.name, over(server, c), c.times())
		}
	}
}
