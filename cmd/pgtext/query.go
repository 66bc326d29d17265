package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/tablescan"
)

var errCommit = errors.New("the output is whole, but the commit failed")

// exportQuery runs all the statements in one transaction, and exports the last.
func (j *job) exportQuery(ctx context.Context) (export.Manifest, error) {
	begun, err := tablescan.Begin(ctx, j.db.Pool, tablescan.TxOptions{Snapshot: j.snapshot.value, Settings: j.txSettings, ReadWrite: j.readWrite})
	if err != nil {
		return export.Manifest{}, err
	}
	defer begun.Close()
	tx := queryTx{begun, j.readWrite}

	last := j.statements[len(j.statements)-1]
	for _, s := range j.statements[:len(j.statements)-1] {
		if err := tx.prepareSession(ctx, s); err != nil {
			return export.Manifest{}, statementError{err, s}
		}
	}
	result, err := j.exportStatement(ctx, tx, last.sql)
	if err != nil {
		return result, statementError{err, last}
	}
	// Committing last means that the rows of a DELETE … RETURNING are on the disk before they leave the table.
	if j.readWrite {
		if err := tx.Commit(); err != nil {
			return result, fmt.Errorf("%w: %w", errCommit, err)
		}
	}
	return result, nil
}

func (j *job) exportStatement(ctx context.Context, tx queryTx, query string) (result export.Manifest, err error) {
	if err := tx.checkOneStatement(ctx, query); err != nil {
		return result, err
	}
	if files, ok := j.files(); ok {
		return export.QueryFiles(ctx, files, tx, j.opts, query, j.args()...)
	}
	result.Stats, err = j.write(ctx, func(w io.Writer) (export.Stats, error) { return export.Query(ctx, w, tx, j.opts, query, j.args()...) })
	return result, err
}
