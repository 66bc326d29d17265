package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/psql"
)

func newLoadCommand() *cobra.Command {
	var conn connectionFlags
	var opts load.Options
	var quiet bool
	cmd := &cobra.Command{
		Use:   "load [-d DSN] [--truncate] [--disable-triggers] MANIFEST",
		Short: "Load a feed of CSV or text into existing tables",
		Long: `Load the files of a manifest into tables of the same names, in one transaction, and set their sequences.

It creates nothing, and checks each file's hash and each constraint before it commits.

Exit status: 0 done, 1 failed and changed nothing, 2 bad usage, 3 the commit's outcome is unknown, 130 interrupted.`,
		Example: `  pg_dump --schema-only -n shop production | psql staging
  pgtext load -d staging copy/manifest.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the name of one manifest, and the connection with -d")
			}
			if conn.driver == "pq" { // lib/pq's COPY takes Go values, not a file's bytes
				conn.driver = "pgx"
			}
			db, err := conn.open(cmd.Context())
			if err != nil {
				return err
			}
			defer db.Close()
			if err := runLoad(cmd.Context(), db.Pool, args[0], opts, quiet); err != nil {
				return failure{explain(err)}
			}
			return nil
		},
	}
	conn.add(cmd)
	cmd.Flags().Lookup("driver").Hidden = true
	cmd.Flags().BoolVar(&opts.Truncate, "truncate", false, "remove the rows that the feed's tables have")
	cmd.Flags().BoolVar(&opts.DisableTriggers, "disable-triggers", false, "load without the triggers that would fire; foreign keys are still checked")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print no progress and no summary")
	return cmd
}

func runLoad(ctx context.Context, db *sql.DB, manifest string, opts load.Options, quiet bool) error {
	files, err := load.Open(manifest)
	if err != nil {
		return err
	}
	defer files.Close()
	if err := files.Check(); err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback()

	report := startReporter(false, quiet)
	opts.Progress = report.note
	var loaded export.Progress
	err = conn.Raw(func(driverConn any) (err error) {
		pgx, _ := pgtext.Unwrap(driverConn).(*stdlib.Conn)
		loaded, err = files.Load(ctx, pgx.Conn(), opts)
		return err
	})
	if report.stop(); err != nil {
		return fmt.Errorf("nothing was loaded: %w", err)
	}
	if err := psql.Commit(ctx, tx); err != nil || quiet {
		return err
	}
	elapsed := time.Since(report.start)
	loaded.Fraction = 0
	say("loaded %s: %s in %v", count(int64(len(files.Tables)), "table"), describe(loaded, elapsed), elapsed.Round(time.Millisecond))
	return nil
}
