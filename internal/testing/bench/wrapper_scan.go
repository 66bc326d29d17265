//go:build unix

package main

import (
	"database/sql"
	"encoding/csv"
	"fmt"
	"go/build"
	"io"
	"slices"

	"github.com/pgtext/pgtext/export"
)

// scanToCSV is the loop that applications write: it scans into sql.NullString, and writes with encoding/csv.
func scanToCSV(w io.Writer, db *sql.DB, query string) {
	out := csv.NewWriter(w)
	var record []string
	scanAll(db, query, func(_ []string, values []sql.NullString) {
		record = record[:0]
		for _, value := range values {
			record = append(record, value.String)
		}
		check(out.Write(record))
	})
	out.Flush()
	check(out.Error())
}

// rowsToCSV runs the query as an application would, and gives its rows to export.Rows.
func rowsToCSV(w io.Writer, db *sql.DB, query string) {
	rows := must(db.QueryContext(ctx, query))
	defer rows.Close()
	must(export.Rows(w, rows, export.Options{}))
}

func (b *bench) scanOverPgx() {
	if slices.Contains(build.Default.ReleaseTags, "go1.27") {
		b.raceScans("pgx", "pgtext", 3, 3.5)
	} else {
		b.raceScans("pgx", "pgtext", 2.2, 2.5)
	}
}

func (b *bench) scanOverPq() { b.raceScans("postgres", "pgtext-pq", 2, 2.2) }

// raceScans compares the Scan loop and export.Rows over a wrapped driver with the same loop over the bare one.
// The targets are for elapsed time and for the client's CPU alike.
func (b *bench) raceScans(bareDriver, wrappedDriver string, loopTarget, rowsTarget float64) {
	const query = "SELECT * FROM events LIMIT 300000"
	bareDB := b.open(bareDriver)
	db := b.open(wrappedDriver)

	// A scan of a large table otherwise starts where the last one stopped, and so gives other rows.
	ordered := b.open(wrappedDriver, "synchronize_seqscans=off")
	b.exec("SET synchronize_seqscans = off")
	want := outputOf(func(w io.Writer) {
		must(b.conn.PgConn().CopyTo(ctx, w, "COPY ("+query+") TO STDOUT (FORMAT csv)"))
	})
	b.exec("RESET synchronize_seqscans")
	checkLines("the Scan loop", outputOf(func(w io.Writer) { scanToCSV(w, ordered, query) }), want)
	checkLines("export.Rows", outputOf(func(w io.Writer) { rowsToCSV(w, ordered, query) }), want)

	bare := enter("the loop, bare", func() { scanToCSV(io.Discard, bareDB, query) })
	loop := enter("the loop", func() { scanToCSV(io.Discard, db, query) })
	rows := enter("export.Rows", func() { rowsToCSV(io.Discard, db, query) })
	b.race(*rounds, bare, loop, rows)

	title := fmt.Sprintf("Scan over %s, 300,000 rows of events: how many times faster than the loop over the bare driver", wrappedDriver)
	printHeader(title, "path", "elapsed", "client CPU", "target", timesHeader)
	printRow(bare.name, 1, 1, "", bare.times())
	printRow(loop.name, over(bare, loop), clientOver(bare, loop), loopTarget, loop.times())
	printRow(rows.name, over(bare, rows), clientOver(bare, rows), rowsTarget, rows.times())
}

// clientOver is over for the client's CPU time.
func clientOver(a, b *contender) ratios {
	return over(&contender{wall: a.client}, &contender{wall: b.client})
}
