//go:build unix

package main

import (
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// small measures what an export costs when there is next to nothing to gain. A query that the connection has not seen
// is measured too, beside the same query from the bare driver.
func (b *bench) small() {
	const query = "SELECT * FROM events LIMIT 10"
	printHeader("Small exports: microseconds for 10 rows of events", "driver", "query", "export", "bare query and a round trip", "export over the latter")
	for _, pair := range [][]string{{"pgx", "pgtext"}, {"postgres", "pgtext-pq"}} {
		bareDB, db, runs := b.open(pair[0]), b.open(pair[1]), 0
		for i, sql := range []func() string{
			func() string { return query },
			func() string { runs++; return fmt.Sprint(query, " -- ", runs) },
		} {
			ours := enter("export", func() {
				for range repeats {
					must(export.Query(ctx, io.Discard, db, export.Options{}, sql()))
				}
			})
			bare := enter("bare", func() {
				for range repeats {
					check(bareDB.PingContext(ctx))
					scanAll[any](bareDB, sql(), nil)
				}
			})
			b.race(3**rounds, ours, bare)
			printRow(pair[1], []string{"the same each time", "a new one each time"}[i], 1e6*median(ours.wall)/repeats, 1e6*median(bare.wall)/repeats, over(ours, bare))
		}
	}

	connecting := func(settings ...string) *contender {
		db := b.open("pgtext", settings...)
		db.SetMaxIdleConns(0)
		return enter("connect", func() { scanAll[string](db, "SELECT now()", nil) })
	}
	with, without := connecting(), connecting("pgtext_server_text=on")
	b.race(5**rounds, with, without)
	fmt.Printf("\nConnecting and a first query: %.1f ms with the zone check, %.1f ms without\n", 1e3*median(with.wall), 1e3*median(without.wall))
}
