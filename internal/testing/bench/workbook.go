//go:build unix

package main

import (
	"strings"
)

// workbook races the command's workbook against its own .csv.gz of the same rows, and measures its peak resident memory.
func (b *bench) workbook() {
	printHeader("Workbooks: the command, beside its own .csv.gz", "table", "times as long (target: 2.5)", timesHeader, "workbook, MB", "peak memory, MB")
	for _, flags := range []string{"-t events", "-t orders", "-t orders -j 8"} {
		var peak float64
		book := enter("workbook", func() { peak = max(peak, b.peak(strings.Fields(flags+" -o out.xlsx")...)) })
		csv := enter(".csv.gz", func() { b.peak(strings.Fields(flags + " -o out.csv.gz")...) })
		b.race(*rounds/2+1, book, csv)
		printRow("`"+flags+"`", over(book, csv), book.times(), b.megabytes("out.xlsx"), peak)
		checkPeak(peak, 300)
	}
}
