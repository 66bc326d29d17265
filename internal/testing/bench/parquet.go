//go:build unix

package main

import (
	"bufio"
	"io"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
)

// parquet races Parquet files against the server's COPY as CSV, and against ADBC with pyarrow. All write to a file.
func (b *bench) parquet() {
	db, arrow := b.open("pgtext"), b.startADBC()
	defer arrow.Close()
	toFile := func(name string, write func(w io.Writer)) *contender {
		return enter(name, func() {
			file := must(os.Create(b.path(name)))
			write(file)
			check(file.Close())
		})
	}
	printHeader("Parquet: how many times faster than the server's COPY as CSV", "table", "tool", "speed", "MB", timesHeader)
	for _, table := range chosen("events", "orders") {
		copyTo := toFile("COPY as CSV", func(w io.Writer) {
			buffered := bufio.NewWriterSize(w, 64<<10)
			must(b.conn.PgConn().CopyTo(ctx, buffered, "COPY "+table+" TO STDOUT (FORMAT csv)"))
			check(buffered.Flush())
		})
		ours := func(name string, jobs int) *contender {
			return toFile(name, func(w io.Writer) {
				must(export.Table(ctx, w, db, export.Options{Format: parquet.Format}, export.TableSpec{Name: table, Jobs: jobs}))
			})
		}
		all := []*contender{copyTo, arrow.export("parquet", table, b.path("ADBC with pyarrow")), ours("one connection", 1), ours("two connections", 2)}
		b.race(*rounds, all...)
		for _, c := range all {
			printRow(table, c.name, over(copyTo, c), b.megabytes(c.name), c.times())
		}
	}
}
