package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// readScript reads every -c and -f in their order, or one --query.
func (j *job) readScript(vars psql.Variables, sources ...sqlSource) (*psql.Script, error) {
	script := &psql.Script{Vars: maps.Clone(vars), Echo: printEcho}
	for _, source := range sources {
		var err error
		switch {
		case !source.isFile:
			err = script.Add(source.flag, source.text)
		case isSameFile(source.text, j.output) || isSameFile(source.text, j.manifest):
			err = fmt.Errorf("the output would overwrite the query file %s", source.text)
		default:
			err = script.AddFile(source.text)
		}
		if err != nil {
			return nil, err
		}
	}
	return script, script.Plan(j.readWrite)
}

func printEcho(text string) {
	eraseBar()
	fmt.Fprint(os.Stderr, secret.Hide(text))
}

func (j *job) readQuery(vars psql.Variables) error {
	script, err := j.readScript(vars, j.sources...)
	if err != nil {
		return err
	}
	if n := sqlscan.Parameters(script.Query.SQL); n != len(j.params) {
		return fmt.Errorf("the query takes %d parameters, but --param gives %d", n, len(j.params))
	}
	j.script = script
	return nil
}

// exportQuery runs the script in one transaction, and exports its query.
func (j *job) exportQuery(ctx context.Context) (export.Manifest, error) {
	run, err := j.script.Start(ctx, j.db.Pool, psql.RunOptions{Snapshot: j.snapshot, Settings: j.txSettings, ReadWrite: j.readWrite})
	if err != nil {
		return export.Manifest{}, err
	}
	defer run.Close()

	var result export.Manifest
	if j.toStdout() {
		result.Stats, err = j.queryToStdout(ctx, run)
	} else {
		result, err = j.queryToFiles(ctx, run)
	}
	if err != nil && run.Committed() {
		return result, fmt.Errorf("%w, but the files have not got their names: %w", errCommitted, err)
	}
	return result, j.script.Query.Blame(err)
}

// queryToStdout commits after the last write.
func (j *job) queryToStdout(ctx context.Context, run *psql.Run) (export.Stats, error) {
	stats, err := export.Query(ctx, stdout{}, run.Tx, j.opts, j.script.Query.SQL, j.params...)
	if err != nil {
		return stats, err
	}
	if err := run.Finish(); err != nil {
		return stats, err
	}
	if !j.readWrite {
		return stats, nil
	}
	if err := syncStdout(); err != nil {
		return stats, err
	}
	return stats, run.Commit()
}

// queryToFiles has the export call run.Finish and run.Commit, once the files are on the disk and before they get
// their names.
func (j *job) queryToFiles(ctx context.Context, run *psql.Run) (export.Manifest, error) {
	files := j.files()
	files.Finish = run
	if j.readWrite {
		files.Commit = run
	}
	if j.isFeed() {
		return export.QueryFiles(ctx, files, run.Tx, j.opts, j.script.Query.SQL, j.params...)
	}
	stats, err := files.Write(ctx, func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, run.Tx, j.opts, j.script.Query.SQL, j.params...)
	})
	return export.Manifest{Stats: stats}, err
}
