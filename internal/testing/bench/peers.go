//go:build unix

package main

import (
	"io"
	"os"
	"slices"
)

// peers races the export against the tools that a user would pick instead, and draws the chart.
// It takes events, since pyarrow cannot write the uuid of orders or the arrays of series as CSV.
func (b *bench) peers() {
	h, bare, arrow := b.newHeat("events"), b.open("pgx"), b.startADBC()
	defer arrow.Close()
	loop := enter("a Scan loop with encoding/csv", func() { scanToCSV(io.Discard, bare, "SELECT * FROM events") })
	peers, ours := []*contender{loop, arrow.export("csv", "events", os.DevNull), h.psql, h.copyTo}, []*contender{h.pqQuery, h.one, h.two}
	b.race(*rounds, slices.Concat(peers, ours)...)
	printHeader("Peers: how many times faster than the faster of \\copy and CopyTo", "tool", "events")
	for _, c := range slices.Concat(peers, ours) {
		printRow(c.name, over(h.best(), c))
	}
	if *chart != "" {
		check(os.WriteFile(*chart, drawChart(h.best(), peers, ours), 0o644))
	}
}
