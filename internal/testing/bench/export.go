//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"hash/maphash"
	"io"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var tables = []string{"timestamps", "integers", "events", "orders", "series"}

// A heat is one table's contenders.
type heat struct{ one, two, native, pq, pqQuery, floor, psql, copyTo *contender }

// best returns the faster of the two that run the server's COPY.
func (h *heat) best() *contender { return faster(h.psql, h.copyTo) }

func (b *bench) exports() { b.raceExports("Export", chosen(tables...)) }

func (b *bench) overTLS() { b.raceExports("Over TLS", chosen("events"), "sslmode=require") }

func (b *bench) raceExports(title string, tables []string, settings ...string) {
	printHeader(title+": how many times faster than the faster of \\copy and CopyTo", "table", "tool", "speed", "time over the floor's", timesHeader)
	for _, table := range tables {
		h := b.newHeat(table, settings...)
		all := []*contender{h.native, h.one, h.copyTo, h.two, h.psql, h.pq, h.pqQuery, h.floor}
		b.race(*rounds, all...)
		for _, c := range all {
			printRow(table, c.name, over(h.best(), c), over(c, h.floor), c.times())
		}
	}
}

// newHeat first checks that each of our outputs has COPY's lines.
func (b *bench) newHeat(table string, settings ...string) *heat {
	query, overPgx, overPq := "SELECT * FROM "+table, b.open("pgtext", settings...), b.open("pgtext-pq", settings...)
	native, psql := b.openNative(settings...), postgres("psql")
	copyTo := func(w io.Writer) { must(native.PgConn().CopyTo(ctx, w, "COPY "+table+" TO STDOUT (FORMAT csv)")) }
	want := outputOf(copyTo)
	checked := func(name string, write func(io.Writer)) *contender {
		checkLines(name+", "+table, outputOf(write), want)
		return enter(name, func() { write(io.Discard) })
	}
	ofTable := func(db *sql.DB, jobs int) func(io.Writer) {
		return func(w io.Writer) {
			must(export.Table(ctx, w, db, export.Options{}, export.TableSpec{Name: table, Jobs: jobs}))
		}
	}
	ofQuery := func(db *sql.DB) func(io.Writer) {
		return func(w io.Writer) { must(export.Query(ctx, w, db, export.Options{}, query)) }
	}
	return &heat{
		one:     checked("pgx, one connection", ofQuery(overPgx)),
		two:     checked("pgx, two connections", ofTable(overPgx, 2)),
		native:  checked("native pgx", func(w io.Writer) { must(pgxexport.Query(ctx, w, native, export.Options{}, query)) }),
		pq:      checked("a table over lib/pq", ofTable(overPq, 1)),
		pqQuery: checked("a query over lib/pq", ofQuery(overPq)),
		copyTo:  checked("pgx CopyTo", copyTo),
		floor:   enter("floor", func() { dropRows(overPgx, query) }),
		psql: enter("psql \\copy", func() {
			check(b.program(psql, "-Xq", "-d", pgtest.With(b.dsn, settings...), "-c", `\copy `+table+` TO '/dev/null' (FORMAT csv)`).Run())
		}),
	}
}

func outputOf(write func(io.Writer)) []byte {
	var out bytes.Buffer
	write(&out)
	return out.Bytes()
}

// checkLines fails unless both texts have the same lines, in any order.
func checkLines(what string, got, want []byte) {
	seed := maphash.MakeSeed()
	sum := func(text []byte) (sum uint64) {
		for line := range bytes.Lines(text) {
			sum += maphash.Bytes(seed, line)
		}
		return sum
	}
	if sum(got) != sum(want) {
		check(fmt.Errorf("%s: the export differs from the server's own", what))
	}
}

// dropRows is the floor: it reads the rows as an export does, and does nothing with them.
func dropRows(db *sql.DB, query string) {
	rows := must(source.Of(db).Query(ctx, source.Query{SQL: query}))
	defer rows.Close()
	for _, err := rows.Next(); !source.AtEnd(err); _, err = rows.Next() {
		check(err)
	}
}
