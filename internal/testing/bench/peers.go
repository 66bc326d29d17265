//go:build unix

package main

import (
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// peers races the export against the tools that a user would pick instead, and draws the chart.
// It takes events, since pyarrow cannot write the uuid of orders or the arrays of series as CSV.
func (b *bench) peers() error {
	bare, closeAll, err := b.open("pgx")
	if err != nil {
		return err
	}
	defer closeAll()
	arrow, err := b.startADBC()
	if err != nil {
		return err
	}
	defer arrow.Close()
	heats, err := b.raceHeats(b.dsn, []string{"events"}, func(h *heat) []*contender {
		loop := &contender{name: "a Scan loop with encoding/csv", run: func() error { return scanLoop(bare[0], "SELECT * FROM "+h.table) }}
		h.peers = []*contender{loop, arrow.export("csv", h.table, os.DevNull), h.psql, h.copyTo}
		return slices.Concat(h.peers, h.ours())
	})
	if err != nil {
		return err
	}
	h := heats[0]
	printHeader("Peers: how many times faster than the faster of \\copy and CopyTo", "tool", h.table)
	for _, c := range slices.Concat(h.peers, h.ours()) {
		fmt.Printf("| %s | %v |\n", c.name, over(h.best(), c))
	}
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, drawChart(h), 0o644)
}

// scanLoop is the usual way to make CSV with database/sql. Its output is not COPY's.
func scanLoop(db *sql.DB, query string) error {
	w := csv.NewWriter(io.Discard)
	var record []string
	err := scanAll(db, query, func(fields []sql.NullString) error {
		record = record[:0]
		for _, field := range fields {
			record = append(record, field.String)
		}
		return w.Write(record)
	})
	w.Flush()
	return errors.Join(err, w.Error())
}
