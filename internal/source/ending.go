package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
)

// Outside a transaction a statement would commit by itself, and rows that it deletes would be lost if the output then
// failed. So an export begins a read-only transaction of its own there. It ends with a rollback, since the server lets
// even such a transaction change a temporary table.

// Begin starts the transaction of a Plan that is ReadOnly.
const Begin = "BEGIN READ ONLY"

// LiftIdleTimeout follows Begin where the Ending is sent only after the rows have been read. The transaction is then
// idle while the last of them are written, however slowly that goes.
const LiftIdleTimeout = "SET LOCAL idle_in_transaction_session_timeout = 0"

var errWrites = errors.New("export: outside a transaction an export is read-only, since a failed output would lose the rows: " +
	"run the statement in a Tx, and commit that once the output is whole, as after WriteFile has returned")

// inOwnTransaction reports whether the statement runs in a read-only transaction that the Plan or Run has begun.
func (p *Plan) inOwnTransaction() bool { return p.ReadOnly || p.Query.ownTransaction }

// Ending returns the statements that must follow the query. Their answer is for Finish.
func (p *Plan) Ending() (statements []string) {
	if p.Watched != 0 {
		statements = append(statements, session.SQL(session.NamesOf(p.Watched)))
	}
	if p.ReadOnly {
		statements = append(statements, "ROLLBACK")
	}
	return statements
}

// Finish is given the values that the statements of Ending returned, and returns nil if the result was right.
func (p *Plan) Finish(values []string) error {
	if p.inOwnTransaction() {
		if statement, _ := p.Statement(); statement.Writes {
			return errWrites // to a temporary table
		}
	}
	for i, name := range session.NamesOf(p.Watched) {
		if i >= len(values) || !session.PrintAlike(name, values[i], p.settings[name]) {
			return fmt.Errorf("export: %s changed while the query ran, so its rows may be printed wrongly: set it before the export", name)
		}
	}
	return nil
}

// End runs the statements of Ending, and calls Finish.
func (p *Plan) End(ctx context.Context, conn session.Conn) error {
	statements := p.Ending()
	if statements == nil {
		return p.Finish(nil)
	}
	values, err := conn.Ask(ctx, strings.Join(statements, "; "))
	if err != nil {
		return err
	}
	return p.Finish(values)
}

// Failed adds an explanation to the server's error, if pgtext's transaction or SELECT may be its cause.
func (p *Plan) Failed(err error) error {
	const (
		readOnlyTransaction = "25006"
		syntaxError         = "42601"
		undefinedColumn     = "42703"
		notSupported        = "0A000"
	)
	// The server has accepted the statement by itself, so what it refuses before the columns is the SELECT around it.
	nestingRefused := p.nested != nil && p.result.Columns == nil
	switch state := servererror.Code(err); {
	case p.inOwnTransaction() && state == readOnlyTransaction:
		return fmt.Errorf("%w: %w", errWrites, err)
	case nestingRefused && (state == syntaxError || state == undefinedColumn):
		return fmt.Errorf("%w (perhaps %s)", err, nest.Changed)
	case nestingRefused && state == notSupported: // as for a write to a table that has rules
		return fmt.Errorf("%w (pgtext put the statement inside a SELECT for a column's JSON: write to_json(…) around that column)", err)
	}
	return err
}
