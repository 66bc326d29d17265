// Tags prints the server's command tag for each of a few statements.
// It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext"
)

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	db, err := sql.Open("pgtext", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()

	var tag pgtext.Tag
	ctx = pgtext.CaptureTag(ctx, &tag)
	for _, statement := range []string{
		"CREATE TEMP TABLE t (n int)",
		"INSERT INTO t SELECT generate_series(1, 5)",
		"CREATE TEMP TABLE u AS TABLE t",
		"WITH small AS (SELECT 3 AS m) UPDATE t SET n = 0 FROM small WHERE n <= m",
	} {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
		fmt.Printf("%-12s  %s\n", tag, statement)
	}
	return nil
}
