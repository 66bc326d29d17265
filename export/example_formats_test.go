package export_test

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func ExampleFormat_json() {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	const query = `SELECT * FROM (VALUES
		(9007199254740993, timestamp '2024-01-01 09:30', ARRAY['gift', 'rush']),
		(2, 'infinity', NULL)) AS orders (id, due, tags)`
	opts := export.Options{Format: export.JSON, NumbersAsStrings: true}
	if _, err := export.Query(context.Background(), os.Stdout, db, opts, query); err != nil {
		log.Print(err)
	}
	// Output:
	// [
	// {"id":"9007199254740993","due":"2024-01-01T09:30:00","tags":["gift","rush"]},
	// {"id":"2","due":"infinity","tags":null}
	// ]
}
