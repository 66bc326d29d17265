//go:build unix

package main

import (
	"database/sql"
	"go/build"
	"slices"
	"time"
)

// scanAll scans every column of every row into a T. each may be nil.
func scanAll[T any](db *sql.DB, query string, each func(names []string, values []T)) {
	rows := must(db.QueryContext(ctx, query))
	defer rows.Close()
	names := must(rows.Columns())
	values, dests := make([]T, len(names)), make([]any, len(names))
	for i := range values {
		dests[i] = &values[i]
	}
	for rows.Next() {
		check(rows.Scan(dests...))
		if each != nil {
			each(names, values)
		}
	}
	check(rows.Err())
}

func (b *bench) wrapper() {
	// Many short runs tell a few percent apart on a noisy machine, where a few long ones cannot.
	const events = "SELECT * FROM events LIMIT 50000"
	const withoutNulls = "SELECT * FROM events WHERE shipped_at IS NOT NULL LIMIT 50000" // a string cannot take NULL
	wrapped := func(setting string) []*sql.DB {
		return []*sql.DB{b.open("pgtext", setting), b.open("pgtext-pq", setting)}
	}
	bare := func() []*sql.DB { return []*sql.DB{b.open("pgx"), b.open("postgres")} }
	rawBytes := "pgtext_values=bytes"
	if slices.Contains(build.Default.ReleaseTags, "go1.27") {
		rawBytes = ""
	}

	printHeader("Wrapper: how many times faster than the bare driver", "job", "pgx", "pq")
	for _, job := range []struct {
		name   string
		dbs    []*sql.DB
		rounds int
		run    func(*sql.DB)
	}{
		{"Text, events into RawBytes", wrapped(rawBytes), 4, func(db *sql.DB) { scanAll[sql.RawBytes](db, events, nil) }},
		{"Text, events into strings", wrapped(""), 6, func(db *sql.DB) { scanAll[string](db, withoutNulls, nil) }},
		{"Native, events into any", wrapped("pgtext_mode=native"), 8, func(db *sql.DB) { scanAll[any](db, events, nil) }},
		{"Native, one-row prepared queries", wrapped("pgtext_mode=native"), 15, oneRowQueries},
		{"the same, bare against bare", bare(), 15, oneRowQueries}, // how far apart the noise alone puts two equals
	} {
		var c []*contender
		for i, db := range bare() {
			c = append(c, enter("bare", func() { job.run(db) }), enter("wrapped", func() { job.run(job.dbs[i]) }))
		}
		b.race(job.rounds**rounds, c...)
		printRow(job.name, over(c[0], c[1]), over(c[2], c[3]))
	}
}

const repeats = 500

func oneRowQueries(db *sql.DB) {
	stmt := must(db.PrepareContext(ctx, "SELECT $1::int8, now()"))
	defer stmt.Close()
	var n int64
	var now time.Time
	for range repeats {
		check(stmt.QueryRowContext(ctx, n+1).Scan(&n, &now))
	}
}
