//go:build unix

package main

import (
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// limit measures Options.Limit on 5 million rows, beside the same export with a LIMIT in its SQL. With an Edit, which
// may skip rows, the export reads a cursor. It also shows what Options.Settings add.
func (b *bench) limit() {
	printHeader("Limit and Settings: beside the export of a query with LIMIT", "driver", "query", "rows", "options", "ms", "time over LIMIT's")
	for _, driver := range []string{"pgtext", "pgtext-pq"} {
		db := b.open(driver)
		for _, c := range []struct {
			query      string
			rows, runs int64
		}{
			{"TABLE timestamps", 100, 200},
			{"TABLE timestamps", 500000, 1},
			{"TABLE events ORDER BY score", 100, 1},
		} {
			run := func(name string, opts export.Options, query string) *contender {
				return enter(name, func() {
					for range c.runs {
						if stats := must(export.Query(ctx, io.Discard, db, opts, query)); stats.Rows != c.rows {
							check(fmt.Errorf("%s wrote %d rows, not %d", name, stats.Rows, c.rows))
						}
					}
				})
			}
			limited := fmt.Sprint(c.query, " LIMIT ", c.rows)
			all := []*contender{
				run("LIMIT in the SQL", export.Options{}, limited),
				run("Limit", export.Options{Limit: c.rows}, c.query),
				run("Limit and Edit", export.Options{Limit: c.rows, Edit: func(*export.Row) error { return nil }}, c.query),
				run("Limit and Settings", export.Options{Limit: c.rows, Settings: map[string]string{"TimeZone": "Asia/Tokyo"}}, c.query),
			}
			b.race(*rounds, all...)
			for _, way := range all {
				printRow(driver, c.query, c.rows, way.name, fmt.Sprintf("%.2f", 1e3*median(way.wall)/float64(c.runs)), over(way, all[0]))
			}
		}
	}
}
