// Quickstart prints a few rows as pgx alone gives them (the bare driver), and then as pgtext does.
// It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext" // registers "pgtext", and brings pgx's own "pgx"
)

const query = `SELECT * FROM (VALUES
	(1, timestamptz '2024-07-01 12:00:00.25+00', date '2024-07-31', 2500000.5::float8, true,  'ring "twice"'),
	(2, '2024-12-24 23:30+00',                   '2025-01-23',      1e15,              false, ''),
	(3, 'infinity',                              NULL,              '-Infinity',       NULL,  NULL)
) AS orders (id, placed_at, due, total, paid, note)`

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	fmt.Println("The bare driver, scanned into strings:")
	err := inNewYork(ctx, "pgx", dsn, func(tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var id, placedAt, due, total, paid, note sql.NullString
			if err := rows.Scan(&id, &placedAt, &due, &total, &paid, &note); err != nil {
				return err
			}
			fmt.Printf("%s,%s,%s,%s,%s,%s\n", id.String, placedAt.String, due.String, total.String, paid.String, note.String)
		}
		return rows.Err()
	})
	if err != nil {
		return err
	}

	fmt.Println("\npgtext, which is what COPY prints:")
	return inNewYork(ctx, "pgtext", dsn, func(tx *sql.Tx) error {
		_, err := export.Query(ctx, os.Stdout, tx, export.Options{}, query)
		return err
	})
}

func inNewYork(ctx context.Context, driver, dsn string, show func(*sql.Tx) error) error {
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if _, err := tx.ExecContext(ctx, "SET LOCAL TimeZone = 'America/New_York'"); err != nil {
		return err
	}
	return show(tx)
}
