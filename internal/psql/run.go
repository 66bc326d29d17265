package psql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// A Run is a script's one transaction. The caller exports the query in Tx, finishes in one of two ways, and calls Close.
type Run struct {
	Tx        *sql.Tx
	tx        *tablescan.Tx
	script    *Script
	readWrite bool
}

// Start begins the transaction, and runs the statements before the query.
func (s *Script) Start(ctx context.Context, db *sql.DB, opts tablescan.TxOptions) (*Run, error) {
	opts.Modes = strings.Join(s.modes, ", ")
	tx, err := tablescan.Begin(ctx, db, opts)
	if err != nil {
		return nil, err
	}
	r := &Run{tx.Tx, tx, s, opts.ReadWrite}
	if err = r.run(ctx, s.before); err == nil {
		err = s.Query.Blame(r.checkAlone(ctx, s.Query.SQL))
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// FinishWithFiles returns a context for an export to files, which finishes the run once they are on the disk and before
// they get their names. So the rows of a DELETE … RETURNING are always in the table or in a file, and a commit that
// fails leaves the old file.
func (r *Run) FinishWithFiles(ctx context.Context) context.Context {
	steps := atomicfile.Steps{Check: func() error { return r.afterQuery(ctx) }}
	if r.readWrite {
		steps.Commit = func() error { return Commit(ctx, r.Tx) }
	}
	return atomicfile.WithSteps(ctx, steps)
}

// FinishAfter finishes a run whose rows have been written to out, which may be a pipe.
func (r *Run) FinishAfter(ctx context.Context, out *os.File) error {
	if err := r.afterQuery(ctx); err != nil || !r.readWrite {
		return err
	}
	if info, err := out.Stat(); err == nil && info.Mode().IsRegular() {
		if err := out.Sync(); err != nil {
			return err
		}
	}
	return Commit(ctx, r.Tx)
}

// afterQuery finds the tables that have changed since an imported snapshot, and runs the rest of the script.
func (r *Run) afterQuery(ctx context.Context) error {
	if err := r.tx.CheckRelations(ctx); err != nil {
		return err
	}
	return r.run(ctx, r.script.after)
}

// Close rolls back whatever has not been committed.
func (r *Run) Close() { _ = r.tx.Close() } // if that fails, so has the connection, and the server rolls back

// run runs statements that are not exported.
func (r *Run) run(ctx context.Context, statements []Statement) error {
	for _, s := range statements {
		if s.SQL == "" {
			r.script.Echo(s.echo)
			continue
		}
		returnsRows, err := r.runAlone(ctx, s.SQL)
		if err != nil {
			return s.Blame(err)
		}
		if returnsRows && !setConfigCalls.MatchString(s.outline()) {
			return fmt.Errorf("%s returns rows, but only one statement is exported. To run it for its effect, use DO and PERFORM", s.place())
		}
		// There are many ways to spell a change of this setting, so its value is checked rather than the SQL.
		readOnly, err := source.Ask(ctx, source.Of(r.Tx), "SHOW transaction_read_only")
		if err != nil {
			return err
		}
		if !r.readWrite && (len(readOnly) != 1 || readOnly[0][0] != "on") {
			return fmt.Errorf("%s lets the transaction write, which only --read-write may do", s.place())
		}
	}
	return nil
}

// runAlone prepares the statement, since the server then refuses text that holds a second one, such as a COMMIT.
// The server may read quotes differently from us, as when standard_conforming_strings is off.
func (r *Run) runAlone(ctx context.Context, sql string) (returnsRows bool, _ error) {
	stmt, err := r.Tx.PrepareContext(ctx, sql)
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

// checkAlone does the same for the query, without running it.
func (r *Run) checkAlone(ctx context.Context, query string) error {
	if !strings.Contains(query, ";") {
		return nil
	}
	stmt, err := r.Tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	return stmt.Close()
}
