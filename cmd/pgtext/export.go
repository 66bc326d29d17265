package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

func newExportCommand() *cobra.Command {
	var flags exportFlags
	cmd := &cobra.Command{
		Use:   "export [-d DSN] (-c SQL | -f FILE | -t TABLE) [-o FILE]",
		Short: "Write a query's result or a table as CSV",
		Long: `Write a query's result or a table as CSV, byte for byte as COPY would.

It connects as psql does, and runs in a read-only transaction. Data goes to stdout, progress to stderr.
A file gets its name only once it is whole.

Exit status: 0 done, 1 the export failed, 2 bad usage, 130 interrupted, 141 the reader of stdout left.`,
		Example: `  pgtext export -d shop -c 'SELECT * FROM orders WHERE day = $1' --param 2026-01-31
  pgtext export -f report.sql --timezone Europe/Berlin --format spreadsheet --decimal-comma -o report.csv
  pgtext export -t 'sales."Odd t"' --columns id,total --where 'total > 0' -o odd.csv.gz
  pgtext export -t events --jobs 4 -o 'events-{part}.csv.zst'`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job, err := newJob(cmd.Context(), &flags, cmd.Flags().Changed)
			if err != nil {
				return err
			}
			defer job.db.Close()
			return job.run(cmd.Context())
		},
	}
	flags.add(cmd)
	return cmd
}

// A job is an export whose flags have been checked.
type job struct {
	*exportFlags
	db    *sql.DB
	opts  export.Options
	query string           // if it is of a query
	spec  export.TableSpec // if it is of a table
}

func newJob(ctx context.Context, flags *exportFlags, given func(flag string) bool) (j *job, err error) {
	if err := flags.check(given); err != nil {
		return nil, err
	}
	j = &job{exportFlags: flags}
	if j.opts, err = flags.options(given); err != nil {
		return nil, err
	}
	switch {
	case given("table"):
		j.spec, err = flags.tableSpec(given)
	case given("file"):
		release := exitIfStuck(ctx)
		j.query, err = readQueryFile(flags.file)
		release()
	default:
		if j.query, err = oneStatement(flags.command); err != nil {
			err = fmt.Errorf("-c %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	if n := sqlscan.Parameters(j.query); j.query != "" && n != len(j.params) {
		return nil, fmt.Errorf("the query takes %d parameters, but --param gives %d", n, len(j.params))
	}
	if err := j.checkOutput(); err != nil {
		return nil, err
	}
	j.db, err = flags.open()
	return j, err
}

func (j *job) run(ctx context.Context) error {
	if j.toStdout() {
		defer exitIfStuck(ctx)()
	}
	report := startReporter(j.toStdout(), j.quiet)
	j.opts.Progress = report.note
	run := j.exportTable
	if j.query != "" {
		run = j.exportQuery
	}
	stats, err := run(ctx)
	report.stop()
	if errors.Is(err, errClosedPipe) {
		return err
	}
	if err != nil {
		return failure{explain(err, j.query)}
	}
	if stats.Serial != "" {
		fmt.Fprintf(os.Stderr, "pgtext: read on one connection: %s\n", stats.Serial)
	}
	if !j.quiet {
		report.summary(stats)
	}
	return nil
}

func (j *job) exportQuery(ctx context.Context) (export.Stats, error) {
	tx, err := j.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: !j.readWrite})
	if err != nil {
		return export.Stats{}, err
	}
	defer tx.Rollback()
	stats, err := j.write(ctx, func(w io.Writer) (export.Stats, error) {
		stats, err := export.Query(ctx, w, tx, j.opts, j.query, j.args()...)
		if err == nil && j.readWrite {
			_, err = tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE") // fail now, before the file has its name
		}
		return stats, err
	})
	// Committing last means that the rows of a DELETE … RETURNING are on the disk before they leave the table.
	if err == nil && j.readWrite {
		if err = tx.Commit(); err != nil {
			err = fmt.Errorf("the output is whole, but the commit failed: %w", err)
		}
	}
	return stats, err
}

func (j *job) exportTable(ctx context.Context) (export.Stats, error) {
	if names := j.partNames(); names != nil {
		return export.TableFiles(ctx, names, j.db, j.opts, j.spec)
	}
	return j.write(ctx, func(w io.Writer) (export.Stats, error) { return export.Table(ctx, w, j.db, j.opts, j.spec) })
}
