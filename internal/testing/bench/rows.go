//go:build unix

package main

import (
	"database/sql"
	"encoding/csv"
	"fmt"
	"io"
	"os/exec"
	"runtime"

	"github.com/pgtext/pgtext/export"
)

const eventRows = 1_000_000

// rowsInGo measures the ways in which a program does its own work on the rows of events.
func (b *bench) rowsInGo() {
	const query = "SELECT * FROM events"
	gocsv := b.path("gocsvloop")
	build := exec.CommandContext(ctx, "go", "build", "-C", "compat", "-o", gocsv, "./gocsvloop")
	if out, err := build.CombinedOutput(); err != nil {
		check(fmt.Errorf("run this section in the project's top folder: %w: %s", err, out))
	}

	printHeader("Rows in Go: how many times faster than a Scan loop with encoding/csv over the bare driver",
		"driver", "job", "elapsed", "client CPU", "target", "allocations for each row", timesHeader)
	for _, driver := range [][2]string{{"pgx", "pgtext"}, {"postgres", "pgtext-pq"}} {
		bare, db := b.open(driver[0]), b.open(driver[1])
		loop := enter("the Scan loop", func() { scanToCSV(io.Discard, bare, query) })
		peer := enter("gocsv", func() { check(b.program(gocsv, driver[0], b.dsn).Run()) })
		each := enter("Each, reading every cell's text", func() { readEveryCell(db, query) })
		edit := enter("Query with an Edit that sets one column", func() { editOneColumn(db, query) })
		b.race(*rounds, loop, peer, each, edit)
		printRow(driver[1], loop.name, 1, 1, "", allocationsPerRow(loop), loop.times())
		printRow(driver[1], peer.name, over(loop, peer), clientOver(loop, peer), "", "", peer.times())
		printRow(driver[1], each.name, over(loop, each), clientOver(loop, each), 4, allocationsPerRow(each), each.times())
		printRow(driver[1], edit.name, over(loop, edit), clientOver(loop, edit), 3.5, allocationsPerRow(edit), edit.times())
	}
	b.madeRows(query)
}

func readEveryCell(db *sql.DB, query string) {
	size := 0
	result := must(export.Each(ctx, db, export.Options{}, func(row *export.Row) error {
		for i := range row.Columns() {
			size += len(row.Text(i))
		}
		return nil
	}, query))
	if result.Rows != eventRows || size < 100*eventRows {
		check(fmt.Errorf("export.Each gave %d rows of %d bytes", result.Rows, size))
	}
}

// editOneColumn translates the column paid, as an export page would.
func editOneColumn(db *sql.DB, query string) {
	const paid = 7
	edit := func(row *export.Row) error {
		if string(row.Text(paid)) == "t" {
			return row.Set(paid, "bezahlt")
		}
		return row.Set(paid, "offen")
	}
	must(export.Query(ctx, io.Discard, db, export.Options{Edit: edit}, query))
}

// madeRows writes the Go values of events from memory.
func (b *bench) madeRows(query string) {
	var rows [][]any
	result := must(export.Each(ctx, b.open("pgtext"), export.Options{}, func(row *export.Row) error {
		values := make([]any, len(row.Columns()))
		for i := range values {
			check(row.Scan(i, &values[i]))
		}
		rows = append(rows, values)
		return nil
	}, query))

	sprint := enter("fmt.Sprint and encoding/csv", func() {
		w := csv.NewWriter(io.Discard)
		record := make([]string, len(result.Columns))
		for _, row := range rows {
			for i, value := range row {
				record[i] = fmt.Sprint(value)
			}
			check(w.Write(record))
		}
		w.Flush()
		check(w.Error())
	})
	values := enter("Values to CSV", func() {
		must(export.Values(io.Discard, export.Options{}, result.Columns, func(yield func([]any, error) bool) {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}))
	})
	b.race(*rounds, sprint, values)
	printRow("none", sprint.name, 1, 1, "", allocationsPerRow(sprint), sprint.times())
	printRow("none", values.name, over(sprint, values), clientOver(sprint, values), 4, allocationsPerRow(values), values.times())
}

func allocationsPerRow(c *contender) string {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.run()
	runtime.ReadMemStats(&after)
	return fmt.Sprintf("%.2f", float64(after.Mallocs-before.Mallocs)/eventRows)
}
