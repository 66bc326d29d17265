//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// manyPartitions shows what more jobs do to a table whose queries are slow to plan. Each run connects anew, as the
// command does, since a new connection must first load all the partitions.
func (b *bench) manyPartitions() error {
	const schema, count, rows, more = "pgtext_bench_partitions", 1000, 500, 500000
	drop, err := b.makeTables(schema, count, fmt.Sprintf(`
		CREATE TABLE %[1]s.p%%1$s PARTITION OF %[1]s.t FOR VALUES IN (%%1$s);
		INSERT INTO %[1]s.p%%1$s SELECT %%1$s, g, to_timestamp(1.7e9 + g), md5(g::text)
		FROM generate_series(1, %d + CASE %%1$s WHEN %d THEN %d ELSE 0 END) g`, schema, rows, count, more),
		"CREATE TABLE "+schema+".t (part int, id int8, at timestamptz, note text) PARTITION BY LIST (part)")
	if err != nil {
		return err
	}
	defer drop()
	if _, err := b.conn.Exec(ctx, "VACUUM (FREEZE, ANALYZE) "+schema+".t"); err != nil {
		return err
	}

	var all []*contender
	for _, jobs := range []int{1, 2, 8} {
		all = append(all, &contender{name: fmt.Sprint(jobs), run: func() error {
			dbs, closeAll, err := b.open("pgtext")
			if err != nil {
				return err
			}
			defer closeAll()
			stats, err := export.Table(ctx, io.Discard, dbs[0], export.Options{}, export.TableSpec{Name: schema + ".t", Jobs: jobs})
			return errors.Join(err, checkRows(stats, count*rows+more))
		}})
	}
	if err := b.race(*rounds, all...); err != nil {
		return err
	}
	printHeader(fmt.Sprintf("%d partitions of %d rows, and %d more in the last", count, rows, more), "jobs", "milliseconds", "time over one job's")
	for _, c := range all {
		fmt.Printf("| %s | %.0f | %v |\n", c.name, 1e3*median(c.wall), over(c, all[0]))
	}
	return nil
}
