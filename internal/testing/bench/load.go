//go:build unix

package main

import "github.com/pgtext/pgtext/internal/sqltext/dsn"

// load races the command against zstd piped to psql. Each empties the table and fills it in one transaction.
// Only the command checks a hash, and the count of rows.
func (b *bench) load() {
	b.exec("CREATE DATABASE pgtext_bench_load TEMPLATE template0")
	defer b.exec("DROP DATABASE pgtext_bench_load (FORCE)")
	target, psql := dsn.With(b.dsn, "dbname", "pgtext_bench_load"), postgres("psql")
	check(b.shell(`"$1" -d "$2" --schema-only --no-owner -n pgtext_bench | "$3" -Xq -v ON_ERROR_STOP=1 -d "$4"`, postgres("pg_dump"), b.dsn, psql, target).Run())

	printHeader("Loading: the command beside zstd -dc piped to \\copy", "table", "times as long", timesHeader)
	for _, table := range chosen("events", "orders") {
		file, manifest := table+".csv.zst", table+".json"
		check(b.export("-t", table, "-o", file, "--manifest", manifest).Run())
		ours := enter("pgtext", func() { check(b.pgtext("load", "-q", "--truncate", "-d", target, manifest).Run()) })
		piped := enter("zstd | psql", func() {
			check(b.shell(`zstd -dc "$1" | "$2" -Xq1 -v ON_ERROR_STOP=1 -d "$3" -c "$4" -c "$5"`,
				file, psql, target, "TRUNCATE "+table, `\copy `+table+` FROM PSTDIN (FORMAT csv, HEADER)`).Run())
		})
		b.race(max(1, *rounds/2), ours, piped)
		printRow(table, over(ours, piped), ours.times())
	}
}
