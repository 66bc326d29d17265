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

func (j *job) exportQuery(ctx context.Context) (result export.Manifest, err error) {
	run, err := j.script.Start(ctx, j.db.Pool, tablescan.TxOptions{Snapshot: j.snapshot, Settings: j.txSettings, ReadWrite: j.readWrite})
	if err != nil {
		return result, err
	}
	defer run.Close()
	query, forFiles := j.script.Query, run.FinishWithFiles(ctx)
	if files, ok := j.files(); ok {
		result, err = export.QueryFiles(forFiles, files, run.Tx, j.opts, query.SQL, j.params...)
		return result, query.Blame(err)
	}
	result.Stats, err = j.write(forFiles, func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, run.Tx, j.opts, query.SQL, j.params...)
	})
	if err == nil && j.toStdout() {
		err = run.FinishAfter(ctx, os.Stdout)
	}
	return result, query.Blame(err)
}
