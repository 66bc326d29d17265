package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/psql/connect"
)

func newExportCommand() *cobra.Command {
	var flags exportFlags
	cmd := &cobra.Command{
		Use:   "export [-d DSN] (-c SQL | -f FILE | -t TABLE | --schema PATTERN | --query NAME=SQL) [-o FILE]",
		Short: "Write a query's result or tables as CSV, JSON, Parquet, a workbook or an aligned table",
		Long: `Write a query's result or tables as CSV, byte for byte as COPY would, or in another format.

It connects as psql does, and runs in a read-only transaction. Data goes to stdout, progress to stderr.
A file gets its name only once it is whole.

Exit status: 0 done, 1 the export failed, 2 bad usage, 3 it is not known whether --read-write was committed,
130 interrupted, 141 the reader of stdout left.`,
		Example: `  pgtext export -d shop -c 'SELECT * FROM orders WHERE day = $1' --param 2026-01-31
  pgtext export -h db1 -U reports -f report.sql -v month=2026-01 -o report.xlsx
  pgtext export -t 'sales."Odd t"' --columns id,total --where 'total > 0' -o odd.jsonl.gz
  pgtext export --query totals=@totals.sql --query late=@late.sql -t products -o sheets.xlsx
  pgtext export -t events --jobs 4 -o 'events-{part}.csv.zst'
  pgtext export --schema sales --jobs 4 --max-bytes 256MB -o 'feed/{table}-{part}.csv.zst' --manifest feed/manifest.json`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job, err := newJob(cmd.Context(), &flags)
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

// A job is an export whose flags have been checked. It has either a script or specs.
type job struct {
	*exportFlags
	db         *connect.DB
	opts       export.Options
	txSettings map[string]string
	script     *psql.Script
	specs      []export.TableSpec
	named      []psql.Statement // the named queries, for errors
}

func newJob(ctx context.Context, flags *exportFlags) (*job, error) {
	if err := flags.check(); err != nil {
		return nil, err
	}
	opts, optionsErr := flags.options()
	settings, settingsErr := flags.parseSettings()
	vars, variablesErr := psql.ParseVariables(flags.variables)
	if err := errors.Join(optionsErr, settingsErr, variablesErr); err != nil {
		return nil, err
	}
	j := &job{exportFlags: flags, opts: opts, txSettings: settings}
	if err := j.readSQL(ctx, vars); err != nil {
		return nil, err
	}
	if err := j.checkOutput(); err != nil {
		return nil, err
	}
	db, err := flags.connection.open(ctx)
	if err != nil {
		return nil, err
	}
	j.db = db
	return j, nil
}

// readSQL makes the job's script or its specs.
func (j *job) readSQL(ctx context.Context, vars psql.Variables) error {
	release := exitIfStuck(ctx) // a file may be stdin or a pipe
	defer release()
	if j.isQuery() {
		return j.readQuery(vars)
	}
	return j.readSpecs(vars)
}

func (j *job) run(ctx context.Context) error {
	if j.toStdout() {
		release := exitIfStuck(j.db.Aborted)
		defer release()
	}
	// Connect first, so that a prompt for the password comes before any progress is drawn.
	if err := j.db.Pool.PingContext(ctx); err != nil {
		return failure{explain(err)}
	}
	report := startReporter(j.toStdout(), j.quiet)
	j.opts.Progress = report.note
	writesFiles.Store(!j.toStdout())
	result, err := j.export(ctx)
	report.stop()
	if errors.Is(err, errClosedPipe) {
		return err
	}
	if err != nil {
		return failure{explain(err, j.named...)}
	}
	report.summary(result, j.hasSheets())
	return nil
}

func (j *job) export(ctx context.Context) (export.Manifest, error) {
	if j.isQuery() {
		return j.exportQuery(ctx)
	}
	return j.exportTables(ctx)
}
