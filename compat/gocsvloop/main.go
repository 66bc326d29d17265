// Gocsvloop is a peer in the benchmark's rows section: it scans the table events into structs over a bare driver, and
// has gocsv write them. It stands in this module so that pgtext's users do not inherit gocsv.
//
//	gocsvloop DRIVER DSN
package main

import (
	"context"
	"database/sql"
	"encoding/csv"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"github.com/gocarina/gocsv"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
)

type event struct {
	ID, Account          int64
	CreatedAt, UpdatedAt time.Time
	ShippedAt            *time.Time
	Due                  time.Time
	Score                float64
	Paid                 bool
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gocsvloop DRIVER DSN")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(driver, dsn string) error {
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(context.Background(), "SELECT * FROM events")
	if err != nil {
		return err
	}
	defer rows.Close()

	// gocsv takes a slice or a channel. Slices of some rows keep the memory flat, and need no second goroutine.
	w := gocsv.NewSafeCSVWriter(csv.NewWriter(io.Discard))
	events := make([]event, 0, 1000)
	for rows.Next() {
		events = append(events, event{})
		e := &events[len(events)-1]
		if err := rows.Scan(&e.ID, &e.Account, &e.CreatedAt, &e.UpdatedAt, &e.ShippedAt, &e.Due, &e.Score, &e.Paid); err != nil {
			return err
		}
		if len(events) == cap(events) {
			if err := gocsv.MarshalCSVWithoutHeaders(events, w); err != nil {
				return err
			}
			events = events[:0]
		}
	}
	return errors.Join(rows.Err(), gocsv.MarshalCSVWithoutHeaders(events, w))
}
