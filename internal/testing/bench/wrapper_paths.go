//go:build unix

package main

import (
	"database/sql"
	_ "embed"
	"fmt"
	"io"
	"slices"

	"github.com/pgtext/pgtext/export"
)

//go:embed wrapper_paths.sql
var pathsSQL string

// paths reads tables of unlike shapes in each way that pgtext offers, to show where one falls behind.
func (b *bench) paths() {
	if b.exec("SELECT WHERE to_regclass('pgtext_bench.attachments') IS NULL") == 1 {
		b.exec(pathsSQL)
		b.exec("VACUUM (FREEZE, ANALYZE) page, one_row, links, contacts, articles, attachments")
	}
	printHeader("Each way to read a table, in milliseconds: elapsed / client CPU",
		"table", "driver", "bare Scan", "Scan", "Each", "Query", "Table", "the command", "COPY", "psql")
	bareDBs := []*sql.DB{b.open("pgx"), b.open("postgres")}
	dbs := []*sql.DB{b.open("pgtext"), b.open("pgtext-pq")}
	for _, shape := range []struct {
		table   string
		repeats int // of a small table, so that the clock can measure it
	}{{"one_row", 30}, {"page", 30}, {"links", 1}, {"contacts", 1}, {"articles", 1}, {"attachments", 1}} {
		overPgx := libraryPaths(bareDBs[0], dbs[0], shape.table, shape.repeats)
		overPq := libraryPaths(bareDBs[1], dbs[1], shape.table, shape.repeats)
		copyTo := enterRepeated(shape.repeats, func() {
			must(b.conn.PgConn().CopyTo(ctx, io.Discard, "COPY "+shape.table+" TO STDOUT (FORMAT csv)"))
		})
		command := enter("command", func() { check(b.export("-t", shape.table).Run()) })
		psql := enter("psql", func() {
			check(b.program(postgres("psql"), "-Xq", "-d", b.dsn, "-c", `\copy `+shape.table+` TO STDOUT (FORMAT csv)`).Run())
		})
		b.race(*rounds, slices.Concat(overPgx, overPq, []*contender{copyTo, command, psql})...)

		pgxRow, pqRow := []any{shape.table, "pgx"}, []any{shape.table, "lib/pq"}
		for i := range overPgx {
			pgxRow = append(pgxRow, timesOfOne(overPgx[i], shape.repeats))
			pqRow = append(pqRow, timesOfOne(overPq[i], shape.repeats))
		}
		printRow(append(pgxRow, timesOfOne(command, 1), timesOfOne(copyTo, shape.repeats), timesOfOne(psql, 1))...)
		printRow(append(pqRow, "", "", "")...)
	}
}

// libraryPaths returns the bare driver's Scan, and then the wrapper's Scan, Each, Query and Table.
func libraryPaths(bare, db *sql.DB, table string, repeats int) []*contender {
	query := "SELECT * FROM " + table
	readCells := func(row *export.Row) error {
		for i := range row.Columns() {
			row.Text(i)
		}
		return nil
	}
	return []*contender{
		enterRepeated(repeats, func() { scanAll[sql.NullString](bare, query, nil) }),
		enterRepeated(repeats, func() { scanAll[sql.NullString](db, query, nil) }),
		enterRepeated(repeats, func() { must(export.Each(ctx, db, export.Options{}, readCells, query)) }),
		enterRepeated(repeats, func() { must(export.Query(ctx, io.Discard, db, export.Options{}, query)) }),
		enterRepeated(repeats, func() { must(export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: table})) }),
	}
}

func enterRepeated(repeats int, run func()) *contender {
	return enter("", func() {
		for range repeats {
			run()
		}
	})
}

// timesOfOne returns the median milliseconds of one repeat: elapsed, and of the client's CPU.
func timesOfOne(c *contender, repeats int) string {
	scale := 1e3 / float64(repeats)
	return fmt.Sprintf("%.3g / %.3g", scale*median(c.wall), scale*median(c.client))
}
