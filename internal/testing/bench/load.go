//go:build unix

package main

// load races the command against zstd piped to psql. Each empties the table, fills it and analyzes it in one
// transaction. Only the command checks a hash, and the count of rows.
func (b *bench) load() {
	target, drop := b.makeDatabase("pgtext_bench_load")
	defer drop()
	psql := postgres("psql")
	check(b.shell(`"$1" -d "$2" --schema-only --no-owner -n pgtext_bench | "$3" -Xq -v ON_ERROR_STOP=1 -d "$4"`, postgres("pg_dump"), b.dsn, psql, target).Run())

	printHeader("Loading: the command beside zstd -dc piped to \\copy", "table", "times as long", timesHeader)
	for _, table := range chosen("events", "orders") {
		file, manifest := table+".csv.zst", table+".json"
		check(b.export("-t", table, "-o", file, "--manifest", manifest).Run())
		ours := enter("pgtext", func() { check(b.pgtext("load", "-q", "--truncate", "-d", target, manifest).Run()) })
		piped := enter("zstd | psql", func() {
			check(b.shell(`zstd -dc "$1" | "$2" -Xq1 -v ON_ERROR_STOP=1 -d "$3" -c "$4" -c "$5" -c "$6"`,
				file, psql, target, "TRUNCATE "+table, `\copy `+table+` FROM PSTDIN (FORMAT csv, HEADER)`, "ANALYZE "+table).Run())
		})
		b.race(max(1, *rounds/2), ours, piped)
		printRow(table, over(ours, piped), ours.times())
	}
}
