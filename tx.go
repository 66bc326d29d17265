package pgtext

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
)

// A tx logs its own end. It fills no Tag, since database/sql may roll it back on a goroutine of its own.
type tx struct {
	ctx   context.Context
	conn  *conn
	inner driver.Tx
}

func (c *conn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	var entry *querylog.Entry
	if c.log.BeginTx(ctx) {
		entry = c.log.StartCommand(ctx, beginSQL(opts))
	}
	inner, err := c.begin(ctx, opts)
	entry.Finish(c.endOf("BEGIN", err))
	if err != nil {
		c.log.EndTx()
		return nil, err
	}
	c.inTx = true
	c.txDone = ctx.Done()
	return &tx{ctx: ctx, conn: c, inner: inner}, nil
}

func (c *conn) begin(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if c.willPrintTimes(ctx) {
		if err := c.session.BeforeBegin(ctx); err != nil {
			return nil, err
		}
	}
	return backend.Begin(ctx, c.inner, opts)
}

// willPrintTimes reports whether the client will make the text of times, for Scan or else for the log.
func (c *conn) willPrintTimes(ctx context.Context) bool {
	conversion := c.conversionFor(requestOf(ctx))
	if conversion.scope != textForNone && conversion.untouched&backend.Times == 0 {
		return !c.serverText
	}
	return c.log.LogsRows()
}

func (t *tx) Commit() error { return t.end("COMMIT", t.inner.Commit) }

// Rollback also does what database/sql does by itself for a driver that has no IsValid, such as pgx: after a cancelled
// transaction it discards the connection, and closes a sql.Conn that holds it.
func (t *tx) Rollback() error {
	err := t.end("ROLLBACK", t.inner.Rollback)
	_, driverValidates := t.conn.inner.(driver.Validator)
	if err != nil && t.ctx.Err() != nil && !driverValidates && !t.conn.handle.IsValid() {
		return badConnError{err}
	}
	return err
}

// A badConnError is the driver's error, which database/sql takes for driver.ErrBadConn too.
type badConnError struct{ error }

func (e badConnError) Unwrap() []error { return []error{e.error, driver.ErrBadConn} }

func (t *tx) end(command string, end func() error) error {
	c := t.conn
	entry := c.log.StartCommand(t.ctx, command)
	err := end()
	entry.Finish(c.endOf(command, err))
	c.log.EndTx()
	c.inTx = false
	c.txDone = nil
	return err
}

// endOf returns the end of a BEGIN, COMMIT or ROLLBACK. The drivers do not hand over its tag, which is the command
// itself: they return an error when the server answers COMMIT with ROLLBACK.
func (c *conn) endOf(command string, err error) querylog.End {
	if err != nil || !c.session.HasTags() {
		command = ""
	}
	return querylog.End{Tag: command, Err: err}
}

func beginSQL(opts driver.TxOptions) string {
	command := "BEGIN"
	switch level := sql.IsolationLevel(opts.Isolation); level {
	case sql.LevelDefault:
	case sql.LevelSnapshot: // as pgx sends it
		command += " ISOLATION LEVEL REPEATABLE READ"
	default:
		command += " ISOLATION LEVEL " + strings.ToUpper(level.String())
	}
	if opts.ReadOnly {
		command += " READ ONLY"
	}
	return command
}
