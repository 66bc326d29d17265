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

// loadFlags are those of pgtext load.
type loadFlags struct {
	connection connectionFlags
	options    load.Options
	tables     []string
	quiet      bool
}

func newLoadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load [-d DSN] [--truncate | --merge] [-t NAME]... MANIFEST",
		Short: "Load a feed of CSV or text into existing tables",
		Long: `Load the files of a manifest into tables of the same names, in one transaction, and set their sequences.

It creates nothing and changes no value. It checks each file's hash and each constraint before it commits.

Exit status: 0 done, 1 failed and changed nothing, 2 bad usage, 3 the commit's outcome is unknown, 130 interrupted.`,
		Example: `  pgtext load -d staging --truncate copy/manifest.json
  pgtext load -d warehouse --merge -t sales.orders changes/manifest.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(args); err != nil {
				return err
			}
			db, err := f.connection.open(cmd.Context())
			if err != nil {
				return err
			}
			defer db.Close()
			if err := f.run(cmd.Context(), db.Pool, args[0]); err != nil {
				return failure{explain(err)}
			}
			return nil
		},
	}
	f.connection.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("driver").Hidden = true
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "load only the feed's table of this `name`; may be repeated")
	flags.BoolVar(&f.options.Truncate, "truncate", false, "remove the rows that the feed's tables have")
	flags.BoolVar(&f.options.Merge, "merge", false, "insert new rows and update the others, by the primary key")
	flags.BoolVar(&f.options.DisableTriggers, "disable-triggers", false, "load without the triggers that would fire; foreign keys are still checked")
	flags.BoolVar(&f.options.TargetIsCopy, "target-is-copy", false, "overwrite a database that looks like the feed's source, such as a physical clone")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress and no summary")
	return cmd
}

// check returns the error for a mistake in the command.
func (f *loadFlags) check(args []string) error {
	switch {
	case len(args) != 1:
		return errors.New("give the name of one manifest, and the connection with -d")
	case f.options.Merge && f.options.Truncate:
		return errors.New("--merge keeps the tables' rows and --truncate removes them, so give only one")
	case f.connection.driver == "pq":
		return errors.New("load has no --driver pq, since lib/pq cannot send a file's bytes to COPY")
	}
	return nil
}

func (f *loadFlags) run(ctx context.Context, db *sql.DB, manifest string) error {
	files, err := load.Open(manifest)
	if errors.Is(err, load.ErrNotJSON) {
		return fmt.Errorf(`load takes a manifest, and %w. For a plain CSV file, use psql's \copy`, err)
	}
	if err != nil {
		return err
	}
	defer files.Close()
	if len(f.tables) > 0 {
		if err := files.Select(f.tables); err != nil {
			return err
		}
	}
	if err := files.Check(); err != nil {
		return err
	}
	return f.load(ctx, db, files)
}

// load loads the feed in one transaction, and prints the summary.
func (f *loadFlags) load(ctx context.Context, db *sql.DB, files *load.Feed) error {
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

	report := startReporter(false, f.quiet)
	f.options.Progress = report.note
	var result load.Result
	var address string
	err = conn.Raw(func(driverConn any) (err error) {
		native, _ := pgtext.Unwrap(driverConn).(*stdlib.Conn) // check has refused any other driver
		address = native.Conn().PgConn().Conn().RemoteAddr().String()
		result, err = files.Load(ctx, native.Conn(), f.options)
		return err
	})
	report.stop()
	if err != nil {
		return fmt.Errorf("nothing was loaded: %w", err)
	}
	if err := psql.Commit(ctx, tx); err != nil || f.quiet {
		return err
	}

	elapsed := time.Since(report.start)
	read := describe(export.Progress{Rows: result.Rows, Bytes: result.Bytes}, elapsed)
	say("loaded %s: %s in %v, into the database %q at %s",
		count(int64(len(files.Tables)), "table"), read, elapsed.Round(time.Millisecond), result.Database, address)
	if f.options.Merge {
		say("inserted %s and updated %d", count(result.Inserted, "row"), result.Updated)
	}
	return nil
}
