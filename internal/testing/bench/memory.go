//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// memory measures the command's peak resident memory.
func (b *bench) memory() {
	// The rows of timestamps ten times over, as one table that can be split.
	b.exec("CREATE UNLOGGED TABLE many AS SELECT t FROM timestamps, generate_series(1, 10)")
	defer b.exec("DROP TABLE many")
	printHeader("Memory: the command's peak, in MB", "output", "5 million rows", "50 million rows")
	for _, flags := range []string{"-o out.csv", "-o out.csv.gz", "-o out.csv.zst", "-j 8 -o out.csv", "-j 8 -o out-{part}.csv.zst"} {
		printRow("`"+flags+"`", b.peak(strings.Fields(flags+" -t timestamps")...), b.peak(strings.Fields(flags+" -t many")...))
	}
}

// largeCells measures it for one cell of 100 MB, each byte of which must be escaped.
func (b *bench) largeCells() {
	const query = `SELECT repeat('"', 100000000)`
	printHeader("One cell of 100 MB of quotes: the command's peak, in MB", "format", "pgx", "pq")
	for _, format := range []string{"csv", "jsonl"} {
		printRow(format, b.peak("--format", format, "-c", query), b.peak("--driver", "pq", "--format", format, "-c", query))
	}
}

// parquetMemory measures it for Parquet, on one connection.
func (b *bench) parquetMemory() {
	wide := make([]string, 1000)
	for i := range wide {
		wide[i] = fmt.Sprintf("%s AS c%d", []string{"id", "updated_at", "score", "account::text"}[i%4], i)
	}
	const megabyte = "SELECT string_agg(md5(i::text), '') FROM generate_series(1, 32768) i"
	printHeader("Parquet: the command's peak memory", "rows", "peak, MB", "file, MB")
	// The targets in MB: one for any number of ordinary rows, and a few times the size of a very large row.
	const flat, largeRow = 150, 400
	for _, c := range []struct {
		name, query string
		target      float64
	}{
		{"5 million of events", "SELECT * FROM events" + strings.Repeat(" UNION ALL SELECT * FROM events", 4), flat},
		{"50 million of events", "SELECT * FROM events" + strings.Repeat(" UNION ALL SELECT * FROM events", 49), flat},
		{"1 million of orders", "SELECT * FROM orders", flat},
		{"50,000 of 1,000 columns", "SELECT " + strings.Join(wide, ", ") + " FROM events LIMIT 50000", flat},
		{"1,000 of 1 MB", "SELECT i || (" + megabyte + ") AS body FROM generate_series(1, 1000) i", flat},
		{"One cell of 100 MB", "SELECT repeat((" + megabyte + "), 100)", largeRow},
		{"One int[] of 10 million elements, 80 MB", "SELECT array_agg(i) FROM generate_series(1, 10000000) i", largeRow},
	} {
		peak := b.peak("-o", "out.parquet", "-c", c.query)
		printRow(c.name, peak, b.megabytes("out.parquet"))
		checkPeak(peak, c.target)
	}
}

func checkPeak(megabytes, limit float64) {
	if megabytes > limit {
		check(fmt.Errorf("the peak is over %.0f MB", limit))
	}
}

// peak runs an export, and follows Linux's high-water mark of its memory. The one in a child's rusage starts from its
// parent's, which is large here.
func (b *bench) peak(args ...string) (megabytes float64) {
	cmd, done := b.export(args...), make(chan error)
	check(cmd.Start())
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return must(megabytes, err)
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
			_, mark, _ := strings.Cut(string(status), "VmHWM:")
			var kB float64
			if _, err := fmt.Sscan(mark, &kB); err == nil {
				megabytes = kB * 1024 / 1e6
			}
		}
	}
}
