//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

// open opens a database for each "driver" or "driver key=value".
func (b *bench) open(specs ...string) (dbs []*sql.DB, closeAll func(), err error) {
	closeAll = func() {
		for _, db := range dbs {
			_ = db.Close()
		}
	}
	for _, spec := range specs {
		driver, setting, _ := strings.Cut(spec, " ")
		name := b.dsn
		if key, value, ok := strings.Cut(setting, "="); ok {
			name = dsn.With(name, key, value)
		}
		db, err := sql.Open(driver, name)
		if err != nil {
			closeAll()
			return nil, nil, err
		}
		dbs = append(dbs, db)
	}
	return dbs, closeAll, nil
}

// scanAll scans every column of every row into a T.
func scanAll[T any](db *sql.DB, query string, each func([]T) error) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	values, dests := make([]T, len(names)), make([]any, len(names))
	for i := range values {
		dests[i] = &values[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(dests...); err == nil && each != nil {
			err = each(values)
		}
	}
	if err != nil {
		return err
	}
	return rows.Err()
}

// control shows how far apart the noise alone puts two equals.
const control = "control"

func (b *bench) wrapper() error {
	// Many short runs tell a few percent apart on a noisy machine, where a few long ones cannot.
	const events = "SELECT * FROM events LIMIT 50000"
	const withoutNulls = "SELECT * FROM events WHERE shipped_at IS NOT NULL LIMIT 50000" // a string cannot take NULL
	jobs := []struct {
		name, setting string
		rounds        int
		run           func(*sql.DB) error
	}{
		{"Text, events into RawBytes", rawBytesSetting, 4 * *rounds, func(db *sql.DB) error { return scanAll[sql.RawBytes](db, events, nil) }},
		{"Text, events into strings", "", 6 * *rounds, func(db *sql.DB) error { return scanAll[string](db, withoutNulls, nil) }},
		{"Native, events into any", "pgtext_mode=native", 8 * *rounds, func(db *sql.DB) error { return scanAll[any](db, events, nil) }},
		{"Native, one-row prepared queries", "pgtext_mode=native", 15 * *rounds, oneRowQueries},
		{"the same, bare against bare", control, 15 * *rounds, oneRowQueries},
	}
	printHeader("Wrapper: how many times faster than the bare driver", "job", "pgx", "pq")
	for _, job := range jobs {
		specs := []string{"pgx", "pgtext " + job.setting, "postgres", "pgtext-pq " + job.setting}
		if job.setting == control {
			specs = []string{"pgx", "pgx", "postgres", "postgres"}
		}
		dbs, closeAll, err := b.open(specs...)
		if err != nil {
			return err
		}
		var c []*contender
		for _, db := range dbs {
			c = append(c, &contender{name: job.name, run: func() error { return job.run(db) }})
		}
		err = b.race(job.rounds, c...)
		if closeAll(); err != nil {
			return err
		}
		fmt.Printf("| %s | %v | %v |\n", job.name, over(c[0], c[1]), over(c[2], c[3]))
	}
	return nil
}

func oneRowQueries(db *sql.DB) error {
	stmt, err := db.PrepareContext(ctx, "SELECT $1::int8, now()")
	if err != nil {
		return err
	}
	defer stmt.Close()
	var n int64
	var now time.Time
	return repeat(func() error { return stmt.QueryRowContext(ctx, n+1).Scan(&n, &now) })
}

const repeats = 500

func repeat(do func() error) (err error) {
	for i := 0; i < repeats && err == nil; i++ {
		err = do()
	}
	return err
}

// zoneCheck times a new connection's first query, with and without the check of America/New_York.
func (b *bench) zoneCheck() error {
	dbs, closeAll, err := b.open("pgtext", "pgtext pgtext_server_text=on")
	if err != nil {
		return err
	}
	defer closeAll()
	var c []*contender
	for _, db := range dbs {
		db.SetMaxIdleConns(0)
		c = append(c, &contender{name: "connect", run: func() error { return scanAll[string](db, "SELECT now()", nil) }})
	}
	if err := b.race(5**rounds, c...); err != nil {
		return err
	}
	fmt.Printf("\nConnecting and a first query: %.1f ms with the zone check, %.1f ms without\n", 1e3*median(c[0].wall), 1e3*median(c[1].wall))
	return nil
}
