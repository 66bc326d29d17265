package source

import (
	"cmp"
	"context"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/session"
)

// A Runner is one connection of a driver, as Run needs it.
type Runner interface {
	// Run plans and runs one statement. It leaves q's Settings to its caller. Once its rows have returned io.EOF, the
	// connection is free.
	Run(ctx context.Context, q Query) (DriverRows, error)
	// Exec runs statements in one round trip, until one fails. It returns all their values as text, with "" for NULL.
	Exec(ctx context.Context, statements []session.Statement) ([]string, error)
	// InTransaction reports whether a transaction is open.
	InTransaction(ctx context.Context) (bool, error)
	// Drop closes the connection, which is in a state that nobody else may find.
	Drop()
}

// NeedsTransaction reports whether Run sends more than the one statement, and so needs a transaction around them.
func (q *Query) NeedsTransaction() bool { return len(q.Settings) > 0 || q.Limit > 0 && q.MaySkip }

// Run runs q with its Settings and its Limit, and leaves the connection as it found it.
func Run(ctx context.Context, runner Runner, q Query) (_ DriverRows, err error) {
	if !q.NeedsTransaction() {
		return runner.Run(ctx, q)
	}
	inTransaction, err := runner.InTransaction(ctx)
	if err != nil {
		return nil, err
	}
	q.ownTransaction = !inTransaction

	ctx, cancel := context.WithCancel(ctx)
	s := &scope{ctx: ctx, runner: runner, settings: q.Settings, ownTransaction: q.ownTransaction}
	started := false
	defer func() {
		if !started { // after an error, or a panic in the application's code
			s.abandon(err)
			cancel()
		}
	}()
	if err := s.begin(); err != nil {
		return nil, err
	}
	rows, err := s.start(q)
	if err != nil {
		return nil, err
	}
	started = true
	if inTransaction && s.begun {
		rows.Result().interrupt = cancel
	}
	return &scopedRows{DriverRows: rows, scope: s, cancel: cancel}, nil
}

// Close closes rows, on the goroutine that has read them. If an export gives up while Run has something to undo in the
// caller's transaction, Close first reads on for up to Grace, since closing the rows early would end that transaction.
// It sends no cancel request, which through a proxy could come late and hit the caller's next statement.
func Close(rows Rows) {
	defer rows.Close()
	if interrupt := rows.Result().interrupt; interrupt != nil {
		defer time.AfterFunc(Grace, interrupt).Stop()
		_ = Stop(rows) // the export has its own error to report, or has read all the rows
	}
}

// A scope is what Run does before and after a query. Outside a transaction it begins one, whose rollback undoes all.
// Inside the caller's, what the statement writes must stay, so it saves the settings and puts them back. That is not
// possible after an error of the server's, for which it keeps a savepoint.
type scope struct {
	ctx            context.Context
	runner         Runner
	settings       session.Settings
	ownTransaction bool

	begun   bool               // there may be something to undo
	restore *session.Statement // set once the settings are in force in the caller's transaction
	cursor  bool               // the cursor is open
}

const savepoint = "SAVEPOINT pgtext_settings"

func (s *scope) hasSavepoint() bool { return !s.ownTransaction && len(s.settings) > 0 }

func (s *scope) begin() error {
	var statements []session.Statement
	if s.ownTransaction {
		statements = append(statements, session.Statement{SQL: Begin}, session.Statement{SQL: LiftIdleTimeout})
	}
	if s.hasSavepoint() {
		statements = append(statements, session.Statement{SQL: savepoint}, s.settings.Save())
	}
	if len(s.settings) > 0 {
		statements = append(statements, s.settings.Set())
	}
	if err := s.ctx.Err(); err != nil || len(statements) == 0 {
		return err
	}

	values, err := s.runner.Exec(s.ctx, statements)
	const inFailedTransaction = "25P02"
	s.begun = servererror.Code(err) != inFailedTransaction
	if s.begun && servererror.Code(err) != "" && len(s.settings) > 0 {
		return SettingsFailed(err)
	}
	if err != nil || !s.hasSavepoint() {
		return err
	}
	// Set has returned a value for each setting, after those of Save.
	restore, err := s.settings.Restore(values[:max(0, len(values)-len(s.settings))])
	if err == nil {
		s.restore = &restore
	}
	return err
}

// start runs the query. If its Plan has made a cursor of it, start returns the cursor's rows.
func (s *scope) start(q Query) (DriverRows, error) {
	rows, err := s.runner.Run(s.ctx, q)
	if err != nil || !rows.Result().declared {
		return rows, err
	}
	defer rows.Close()
	s.begun = true
	s.cursor = true
	if _, err := rows.Next(); !AtEnd(err) {
		return nil, cmp.Or(err, errOutOfStep)
	}
	return readCursor(s.ctx, s.runner, q, rows.Result())
}

// ending returns the statements that undo the scope. failure is the query's error, or nil.
func (s *scope) ending(failure error) []session.Statement {
	aborted := servererror.Code(failure) != ""
	switch {
	case s.ownTransaction:
		return []session.Statement{{SQL: "ROLLBACK"}}
	case s.hasSavepoint() && (aborted || s.restore == nil):
		return []session.Statement{{SQL: "ROLLBACK TO " + savepoint}, {SQL: "RELEASE " + savepoint}}
	case aborted:
		return nil // the caller must roll back, which closes the cursor
	}
	var statements []session.Statement
	if s.cursor {
		statements = append(statements, session.Statement{SQL: "CLOSE " + cursorName})
	}
	if s.hasSavepoint() {
		statements = append(statements, session.Statement{SQL: "RELEASE " + savepoint}, *s.restore)
	}
	return statements
}

// end undoes the scope, once. If it cannot, it closes the connection, so that nobody runs under the settings.
func (s *scope) end(ctx context.Context, failure error) error {
	if !s.begun {
		return nil
	}
	s.begun = false
	statements := s.ending(failure)
	if len(statements) == 0 {
		return nil
	}
	_, err := s.runner.Exec(ctx, statements)
	const noTransaction = "25P01" // the query has ended the caller's transaction, and the settings with it
	if err == nil || servererror.Code(err) == noTransaction {
		return nil
	}
	s.runner.Drop()
	return err
}

// abandon is end for an export that has failed, and so must not wait long.
func (s *scope) abandon(failure error) {
	ctx, cancel := context.WithTimeout(s.ctx, Grace)
	defer cancel()
	_ = s.end(ctx, failure) // the export has its own error to report
}

// scopedRows end their scope when they end.
type scopedRows struct {
	DriverRows
	scope  *scope
	cancel func() // ends the scope's context
	err    error  // what Next returns from now on
}

func (r *scopedRows) Next() (*column.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	batch, err := r.DriverRows.Next()
	if AtEnd(err) {
		err = cmp.Or(r.scope.end(r.scope.ctx, nil), err)
	}
	r.err = err
	return batch, err
}

func (r *scopedRows) Release() {
	r.DriverRows.Release()
	if r.scope.begun {
		r.scope.abandon(r.err)
	}
	r.cancel()
}

func (r *scopedRows) Close() {
	r.Release()
	r.DriverRows.Close()
}
