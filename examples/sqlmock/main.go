// Sqlmock is a report with a unit test, in main_test.go, that needs no server.
// The program itself uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"database/sql"
	"io"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext"
)

func main() {
	pgserver.RunExample(func(ctx context.Context, dsn string) error {
		db, err := sql.Open("pgtext", dsn)
		if err != nil {
			return err
		}
		defer db.Close()
		return writeCalendar(ctx, os.Stdout, db, 3)
	})
}

func writeCalendar(ctx context.Context, w io.Writer, db *sql.DB, days int) error {
	_, err := export.Query(ctx, w, db, export.Options{Header: true},
		"SELECT day, extract(isodow FROM day) > 5 AS weekend FROM (SELECT date '2026-01-01' + generate_series(1, $1::int)) AS days (day)", days)
	return err
}
