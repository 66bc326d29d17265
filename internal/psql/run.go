package psql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// RunOptions say how a script's transaction begins.
type RunOptions struct {
	// Snapshot is the ID of a snapshot to read from, or "" for a new one.
	Snapshot string
	// Settings hold until the transaction ends.
	Settings map[string]string
	// ReadWrite lets the script write. Otherwise its transaction is read-only, and is rolled back.
	ReadWrite bool
}

// A Run is a script's one transaction. The caller exports the query in Tx, and then calls Finish. If the script may
// write, it calls Commit once the output is safe. It calls Close in any case.
type Run struct {
	Tx *sql.Tx

	ctx       context.Context // the one that the transaction began with
	owner     *tablescan.Tx   // owns Tx and its connection
	script    *Script
	opts      RunOptions
	txID      string // set by Finish, for the message of a commit whose outcome is unknown
	committed bool
}

// Start begins the transaction, and runs the statements before the query.
func (s *Script) Start(ctx context.Context, db *sql.DB, opts RunOptions) (*Run, error) {
	tx, err := tablescan.Begin(ctx, db, tablescan.TxOptions{
		Snapshot:  opts.Snapshot,
		Settings:  opts.Settings,
		ReadWrite: opts.ReadWrite,
		Modes:     strings.Join(s.modes, ", "),
	})
	if err != nil {
		return nil, err
	}
	r := &Run{Tx: tx.Tx, ctx: ctx, owner: tx, script: s, opts: opts}
	if err := r.run(ctx, s.before); err != nil {
		r.Close()
		return nil, err
	}
	if err := r.checkAlone(ctx, s.Query.SQL); err != nil {
		r.Close()
		return nil, s.Query.Blame(err)
	}
	return r, nil
}

// Finish does all that comes between the query and the commit. It checks that no table has changed since an imported
// snapshot, and runs the rest of the script.
func (r *Run) Finish() (err error) {
	if err := r.owner.CheckRelations(r.ctx); err != nil {
		return err
	}
	if err := r.run(r.ctx, r.script.after); err != nil {
		return err
	}
	if r.opts.ReadWrite {
		r.txID, err = transactionID(r.ctx, r.Tx)
	}
	return err
}

// Commit commits the transaction. Its error wraps ErrUnknownOutcome unless it is sure that nothing was committed.
func (r *Run) Commit() error {
	err := commit(r.Tx, r.txID)
	r.committed = err == nil
	return err
}

// Committed reports whether Commit has succeeded.
func (r *Run) Committed() bool { return r.committed }

// Close rolls back whatever has not been committed.
func (r *Run) Close() { _ = r.owner.Close() } // if that fails, so has the connection, and the server rolls back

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
		if !r.opts.ReadWrite && (len(readOnly) != 1 || readOnly[0][0] != "on") {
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

// checkAlone has the server refuse a query whose text holds a second statement, as in runAlone, without running it.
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
