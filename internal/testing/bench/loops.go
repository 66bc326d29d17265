//go:build unix

package main

import (
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// loops races the export against what a Go program does without it.
func (b *bench) loops() error {
	dbs, closeAll, err := b.open("pgx", "pgtext", "postgres")
	if err != nil {
		return err
	}
	defer closeAll()
	printHeader("Scan loops: how many times faster the export is", "table", "than the loop over pgx", "than the loop over pq")
	for _, table := range tables {
		query := "SELECT * FROM " + table
		overPgx := &contender{name: "the loop over pgx", run: func() error { return scanLoop(dbs[0], query) }}
		overPq := &contender{name: "the loop over pq", run: func() error { return scanLoop(dbs[2], query) }}
		ours := &contender{name: "pgtext", run: func() error {
			_, err := export.Query(ctx, io.Discard, dbs[1], export.Options{}, query)
			return err
		}}
		if err := b.race(*rounds, overPgx, ours, overPq); err != nil {
			return err
		}
		fmt.Printf("| %s | %v | %v |\n", table, over(overPgx, ours), over(overPq, ours))
	}
	return nil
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
