package feed_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/feed"
)

// BenchmarkSmallTables measures the files' side of many small tables, in a new folder and over an earlier run.
func BenchmarkSmallTables(b *testing.B) {
	text := strings.Repeat("x", 6000)
	for _, pattern := range []string{"{table}.csv", "{part}-{table}.csv", "{table}/{part}.csv.zst"} {
		for _, count := range []int{1000, 10000} {
			for _, run := range []string{"first", "again"} {
				b.Run(fmt.Sprint(strings.NewReplacer("/", "_", "{", "", "}", "").Replace(pattern), "/", count, "/", run), func(b *testing.B) {
					tables := make([]string, count)
					for i := range tables {
						tables[i] = fmt.Sprint("s.t", i)
					}
					for b.Loop() {
						b.StopTimer()
						dir := b.TempDir()
						layout := feed.Layout{Pattern: filepath.Join(dir, pattern), Manifest: filepath.Join(dir, "m.json")}
						if run == "again" {
							check(b, runFeed(layout, text, 1, tables...))
						}
						b.StartTimer()
						check(b, runFeed(layout, text, 1, tables...))
					}
					b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/table")
				})
			}
		}
	}
}
