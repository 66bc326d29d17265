package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
)

var _ source.Source = queryTx{}

// A queryTx is the transaction in which the statements of -c and -f run.
type queryTx struct {
	*tablescan.Tx
	readWrite bool
}

// Query makes the transaction the export's source, so that its rows end with an error if checkAfterQuery finds one.
// A failure then still leaves the old files in place.
func (tx queryTx) Query(ctx context.Context, q source.Query) (source.Rows, error) {
	rows, err := source.Of(tx.Tx.Tx).Query(ctx, q)
	if err != nil {
		return nil, err
	}
	return checkedRows{rows, func() error { return tx.checkAfterQuery(ctx) }}, nil
}

type checkedRows struct {
	source.Rows
	check func() error
}

func (r checkedRows) Next() (*column.Batch, error) {
	batch, err := r.Rows.Next()
	if err != io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
		return batch, err
	}
	r.Close() // frees the connection for the check
	return nil, cmp.Or(r.check(), io.EOF)
}

// checkAfterQuery finds what would fail the commit, and tables that have changed since an imported snapshot.
func (tx queryTx) checkAfterQuery(ctx context.Context) error {
	if tx.readWrite {
		if _, err := tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
			return err
		}
	}
	return tx.CheckRelations(ctx)
}

// checkOneStatement has the server confirm that a semicolon in the query does not start a second statement, which
// could be a COMMIT. The server may read quotes differently from us, as when standard_conforming_strings is off.
func (tx queryTx) checkOneStatement(ctx context.Context, query string) error {
	if !strings.Contains(query, ";") {
		return nil
	}
	stmt, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	return stmt.Close()
}

// prepareSession runs one of the statements before the last.
func (tx queryTx) prepareSession(ctx context.Context, s statement) error {
	returnsRows, err := tx.runAlone(ctx, s.sql)
	if err != nil {
		return err
	}
	if returnsRows && !s.onlySetsConfig() {
		return fmt.Errorf("%s returns rows, but only the last statement is exported. To run it for its effect, use DO and PERFORM", s.place())
	}
	if tx.readWrite {
		return nil
	}
	// There are many ways to spell a change of this setting, so its value is checked rather than the SQL.
	// QueryRow would have pgx prepare a named statement, which behind a pooler stays and fails the next export.
	readOnly, err := source.Ask(ctx, source.Of(tx.Tx.Tx), "SHOW transaction_read_only")
	if err != nil {
		return err
	}
	if len(readOnly) != 1 || !slices.Equal(readOnly[0], []string{"on"}) {
		return fmt.Errorf("%s lets the transaction write, which only --read-write may do", s.place())
	}
	return nil
}

// runAlone prepares the statement, since the server then refuses text that holds more than one.
func (tx queryTx) runAlone(ctx context.Context, sql string) (returnsRows bool, _ error) {
	stmt, err := tx.PrepareContext(ctx, sql)
	if err != nil {
		return false, err
	}
	defer stmt.Close()
	rows, err := stmt.QueryContext(ctx)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for rows.Next() { // read to the end, where an error may wait
		returnsRows = true
	}
	return returnsRows || len(columns) > 0, errors.Join(err, rows.Err())
}
