//go:build unix

package main

import (
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// manyTables races a thousand small tables against pg_dump. Each contender connects anew and syncs what it writes.
func (b *bench) manyTables() {
	const schema, count, rows = "pgtext_bench_many", 1000, 100
	defer b.makeTables(schema, count, "", fmt.Sprintf(`
CREATE TABLE %[1]s.t%%1$s (id int8 PRIMARY KEY, at timestamptz, note text);
INSERT INTO %[1]s.t%%1$s SELECT g, to_timestamp(1.7e9 + g), md5(g::text) FROM generate_series(1, %d) g`, schema, rows))()
	runs := 0
	newPath := func() string { runs++; return b.path(fmt.Sprint(runs)) }
	dump := func(name string, options ...string) *contender {
		return enter(name, func() {
			check(b.program(postgres("pg_dump"), append(options, "--data-only", "--schema", schema, "--dbname", b.dsn, "--file", newPath())...).Run())
		})
	}
	ours := func(driver string, jobs int) *contender {
		return enter(fmt.Sprintf("%s, Jobs: %d", driver, jobs), func() {
			db, dir := b.open(driver), newPath()
			defer db.Close()
			files := export.Files{Pattern: dir + "/{table}.csv", Manifest: dir + "/manifest.json"}
			checkRows(must(export.Tables(ctx, files, db, export.Options{}, export.TableSpec{Schema: schema, Jobs: jobs})).Stats, count*rows)
		})
	}
	oneFile, folder := dump("pg_dump, one file"), dump("pg_dump, a file for each table", "--format=directory", "--compress=0")
	all := []*contender{oneFile, folder, ours("pgtext", 1), ours("pgtext", 2), ours("pgtext-pq", 1)}
	b.race(*rounds, all...)
	printHeader(fmt.Sprintf("%d tables of %d rows", count, rows), "", timesHeader, "time over pg_dump's to one file", "to a file for each table (target: 0.8)")
	for _, c := range all {
		printRow(c.name, c.times(), over(c, oneFile), over(c, folder))
	}
}

// manyQueries shows how the time of an export grows with the number of its named queries.
func (b *bench) manyQueries() {
	const schema, most = "pgtext_bench_queries", 1000
	defer b.makeTables(schema, most, "", "CREATE TABLE "+schema+".t%1$s AS SELECT 1 AS n")()
	runs := 0
	var all []*contender
	for _, count := range []int{30, 100, 300, most} {
		specs := make([]export.TableSpec, count)
		for i := range specs {
			specs[i] = export.TableSpec{Name: fmt.Sprint("q", i), Query: fmt.Sprintf("SELECT n FROM %s.t%d", schema, i+1)}
		}
		all = append(all, enter(fmt.Sprint(count), func() {
			db := b.open("pgtext")
			defer db.Close()
			runs++
			files := export.Files{Pattern: b.path(fmt.Sprint(runs)) + "/{table}.csv"}
			checkRows(must(export.Tables(ctx, files, db, export.Options{}, specs...)).Stats, int64(count))
		}))
	}
	b.race(*rounds, all...)
	printHeader("Named queries, each over a table of one row", "queries", timesHeader)
	for _, c := range all {
		printRow(c.name, c.times())
	}
}

// manyPartitions shows what more jobs do to a table whose queries are slow to plan. Each run connects anew, as the
// command does, since a new connection must first load all the partitions.
func (b *bench) manyPartitions() {
	const schema, count, rows, more = "pgtext_bench_partitions", 1000, 500, 500000
	defer b.makeTables(schema, count, "CREATE TABLE "+schema+".t (part int, id int8, at timestamptz, note text) PARTITION BY LIST (part)", fmt.Sprintf(`
CREATE TABLE %[1]s.p%%1$s PARTITION OF %[1]s.t FOR VALUES IN (%%1$s);
INSERT INTO %[1]s.p%%1$s SELECT %%1$s, g, to_timestamp(1.7e9 + g), md5(g::text)
FROM generate_series(1, %d + CASE %%1$s WHEN %d THEN %d ELSE 0 END) g`, schema, rows, count, more))()
	b.exec("VACUUM (FREEZE, ANALYZE) " + schema + ".t")
	var all []*contender
	for _, jobs := range []int{1, 2, 8} {
		all = append(all, enter(fmt.Sprint(jobs), func() {
			db := b.open("pgtext")
			defer db.Close()
			checkRows(must(export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: schema + ".t", Jobs: jobs})), count*rows+more)
		}))
	}
	b.race(*rounds, all...)
	printHeader(fmt.Sprintf("%d partitions of %d rows, and %d more in the last", count, rows, more), "jobs", timesHeader, "time over one job's")
	for _, c := range all {
		printRow(c.name, c.times(), over(c, all[0]))
	}
}

// makeTables makes a schema anew, runs first, and then each for the numbers up to count, which it takes as %1$s.
// Each has a transaction of its own, since the server may have too few locks for all at once.
func (b *bench) makeTables(schema string, count int, first, each string) (drop func()) {
	drop = func() {
		b.exec(fmt.Sprintf(`DO $$DECLARE t regclass; BEGIN
FOR t IN SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('%[1]s') AND relkind = 'r' LOOP
	EXECUTE 'DROP TABLE ' || t; COMMIT;
END LOOP;
DROP SCHEMA IF EXISTS %[1]s CASCADE; END$$`, schema))
	}
	drop()
	b.exec("CREATE SCHEMA " + schema + ";" + first)
	b.exec(fmt.Sprintf("DO $$BEGIN FOR i IN 1..%d LOOP EXECUTE format($sql$%s$sql$, i); COMMIT; END LOOP; END$$", count, each))
	return drop
}

func checkRows(stats export.Stats, want int64) {
	if stats.Rows != want {
		check(fmt.Errorf("exported %d rows, not %d", stats.Rows, want))
	}
}
