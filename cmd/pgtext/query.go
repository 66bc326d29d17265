package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// readScript reads every -c and -f in their order, or one --query.
func (j *job) readScript(vars psql.Variables, sources ...sqlSource) (*psql.Script, error) {
	script := &psql.Script{Vars: maps.Clone(vars), Echo: func(text string) { eraseBar(); fmt.Fprint(os.Stderr, secret.Hide(text)) }}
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

func (j *job) readQuery(vars psql.Variables) (err error) {
	if j.script, err = j.readScript(vars, j.sources...); err != nil {
		return err
	}
	if n := sqlscan.Parameters(j.script.Query.SQL); n != len(j.params) {
		return fmt.Errorf("the query takes %d parameters, but --param gives %d", n, len(j.params))
	}
	return nil
}

// exportQuery commits once the output is on the disk and before it gets its name. So the rows of a DELETE … RETURNING
// are always in the table or in a file, and a commit that fails leaves the old file.
func (j *job) exportQuery(ctx context.Context) (result export.Manifest, err error) {
	run, err := j.script.Start(ctx, j.db.Pool, tablescan.TxOptions{Snapshot: j.snapshot, Settings: j.txSettings, ReadWrite: j.readWrite})
	if err != nil {
		return result, err
	}
	defer run.Close()
	steps := atomicfile.Steps{Check: func() error { return run.Check(ctx) }}
	if j.readWrite {
		steps.Commit = func() error { return psql.Commit(ctx, run.Tx.Tx) }
	}
	query, withSteps := j.script.Query, atomicfile.WithSteps(ctx, steps)
	if files, ok := j.files(); ok {
		result, err = export.QueryFiles(withSteps, files, run.Tx.Tx, j.opts, query.SQL, j.params...)
		return result, query.Blame(err)
	}
	result.Stats, err = j.write(withSteps, func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, run.Tx.Tx, j.opts, query.SQL, j.params...)
	})
	if err == nil && j.toStdout() {
		err = finishStdout(steps)
	}
	return result, query.Blame(err)
}

func finishStdout(steps atomicfile.Steps) error {
	if err := steps.Check(); err != nil || steps.Commit == nil {
		return err
	}
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
		if err := os.Stdout.Sync(); err != nil {
			return err
		}
	}
	return steps.Commit()
}
