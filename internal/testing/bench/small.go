//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// small measures what an export costs when there is next to nothing to gain. A query that the connection has not seen
// is measured too, beside the same query from the bare driver.
func (b *bench) small() error {
	const query = "SELECT * FROM events LIMIT 10"
	printHeader("Small exports: microseconds for 10 rows of events", "driver", "query", "export", "bare query and a round trip", "export over the latter")
	for _, pair := range [][]string{{"pgx", "pgtext"}, {"postgres", "pgtext-pq"}} {
		dbs, closeAll, err := b.open(pair...)
		if err != nil {
			return err
		}
		defer closeAll()
		runs := 0
		for _, kind := range []struct {
			name string
			sql  func() string
		}{
			{"the same each time", func() string { return query }},
			{"a new one each time", func() string { runs++; return fmt.Sprint(query, " -- ", runs) }},
		} {
			repeated := func(do func() error) *contender {
				return &contender{name: pair[1], run: func() error { return repeat(do) }}
			}
			ours := repeated(func() error {
				_, err := export.Query(ctx, io.Discard, dbs[1], export.Options{}, kind.sql())
				return err
			})
			bare := repeated(func() error { return cmp.Or(dbs[0].PingContext(ctx), scanAll[any](dbs[0], kind.sql(), nil)) })
			if err := b.race(3**rounds, ours, bare); err != nil {
				return err
			}
			micros := func(c *contender) float64 { return 1e6 * median(c.wall) / repeats }
			fmt.Printf("| %s | %s | %.0f | %.0f | %v |\n", pair[1], kind.name, micros(ours), micros(bare), over(ours, bare))
		}
	}
	return b.zoneCheck()
}
