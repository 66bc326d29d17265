//go:build unix

package main

import "os/exec"

// compressed races the command against psql piped to zstd and to gzip, at their default levels, and checks that both
// files hold the same rows. Only the command syncs its file.
func (b *bench) compressed() {
	printHeader("Compressed files: the command beside \\copy piped to the compressor", "file", "times faster", timesHeader, "pgtext, MB", "pipe, MB")
	for _, table := range chosen("events", "orders") {
		for _, kind := range [][2]string{{"zstd", ".csv.zst"}, {"gzip", ".csv.gz"}} {
			compressor, file, pipedFile := must(exec.LookPath(kind[0])), table+kind[1], "piped"+kind[1]
			ours := enter("pgtext", func() { check(b.export("-t", table, "-o", file).Run()) })
			piped := enter("pipe", func() {
				check(b.shell(`"$1" -Xq -d "$2" -c "$3" | "$4" > "$5"`,
					postgres("psql"), b.dsn, `\copy `+table+` TO STDOUT (FORMAT csv, HEADER)`, compressor, pipedFile).Run())
			})
			b.race(*rounds, ours, piped)
			checkLines(file, must(b.program(compressor, "-dc", file).Output()), must(b.program(compressor, "-dc", pipedFile).Output()))
			printRow(file, over(piped, ours), ours.times(), b.megabytes(file), b.megabytes(pipedFile))
		}
	}
}
