package pgtext

import (
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/source"
)

var (
	_ driver.ConnBeginTx        = (*conn)(nil)
	_ driver.ConnPrepareContext = (*conn)(nil)
	_ driver.ExecerContext      = (*conn)(nil)
	_ driver.QueryerContext     = (*conn)(nil)
	_ driver.NamedValueChecker  = (*conn)(nil)
	_ driver.Pinger             = (*conn)(nil)
)

// Unwrap returns the driver's own connection, for use inside [database/sql.Conn.Raw].
// It returns a connection that pgtext does not wrap as it is.
func Unwrap(driverConn any) any {
	if w, ok := driverConn.(wrapped); ok {
		return w.wrapper().inner
	}
	return driverConn
}

// A conn wraps one connection of the driver.
type conn struct {
	config
	inner   driver.Conn
	session backend.Session
	handle  *source.Handle
	log     *querylog.Conn // nil if nothing is logged

	inTx   bool
	txDone <-chan struct{} // the Done of the open transaction's context
}

type wrapped interface{ wrapper() *conn }

func (c *conn) wrapper() *conn { return c }

// database/sql keeps a connection after a cancelled transaction only if it has both ResetSession and IsValid,
// so the wrapper has only those that the driver has. The exception is pgx, whose session adds IsValid: see tx.Rollback.
// The other optional methods can act as if they were absent.
type (
	resetterConn struct {
		*conn
		driver.SessionResetter
	}
	validatorConn struct {
		*conn
		driver.Validator
	}
	resetterValidatorConn struct {
		*conn
		driver.SessionResetter
		driver.Validator
	}
)

// wrapConn returns the wrapper for a new connection. If it fails, it closes the connection.
func wrapConn(ctx context.Context, inner driver.Conn, opts []Option) (driver.Conn, error) {
	c := &conn{inner: inner}
	if w, ok := inner.(wrapped); ok {
		*c = *w.wrapper() // wrapping twice only adds options
	}
	c.config = c.with(opts)
	err := c.check()
	if err == nil && c.session == nil {
		c.session, err = backend.Open(ctx, inner)
	}
	if err != nil {
		_ = inner.Close() // err is the one to report
		return nil, err
	}
	c.log = nil
	if c.logOptions != nil {
		c.log = querylog.NewConn(c.logOptions, c.session.PID())
	}
	c.handle = c.newHandle()

	resets := c.handle.Resetter != nil
	validates := len(c.handle.Validators) > 0
	switch {
	case resets && validates:
		return resetterValidatorConn{c, c.handle, c.handle}, nil
	case resets:
		return resetterConn{c, c.handle}, nil
	case validates:
		return validatorConn{c, c.handle}, nil
	}
	return c, nil
}

// newHandle collects what the driver and the session can do beyond their required methods.
func (c *conn) newHandle() *source.Handle {
	h := &source.Handle{Mock: backend.IsMock(c.inner)}
	h.Resetter, _ = c.inner.(driver.SessionResetter)
	h.Stopper, _ = c.session.(source.Stopper)
	if validator, ok := c.inner.(driver.Validator); ok {
		h.Validators = append(h.Validators, validator)
	}
	if validator, ok := c.session.(driver.Validator); ok {
		h.Validators = append(h.Validators, validator)
	}
	if s, ok := c.session.(interface{ Pipelines() bool }); ok {
		h.Pipelines = s.Pipelines() && c.log == nil // the log has a record for each statement
	}
	return h
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, backend.Call{SQL: query, Args: args})
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.exec(ctx, backend.Call{SQL: query, Args: args})
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	w := c.watch(ctx, query, nil)
	inner, err := backend.Prepare(ctx, c.inner, query)
	if err != nil {
		setTags(requestOf(ctx).tags, "")
		w.finish("", 0, err)
		return nil, err
	}
	w.entry.Discard() // only a Prepare that fails is logged
	return wrapStmt(ctx, c, inner, query), nil
}

func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	if !backend.RunsDirectly(c.inner) {
		return nil // the call will be skipped, and the arguments converted for a prepared statement
	}
	return c.checkArg(arg)
}

func (c *conn) checkArg(arg *driver.NamedValue) error {
	if checker, ok := c.inner.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(arg)
	}
	return driver.ErrSkip
}

func (c *conn) Ping(ctx context.Context) error {
	if pinger, ok := c.inner.(driver.Pinger); ok {
		return pinger.Ping(ctx)
	}
	return nil
}

func (c *conn) Close() error { return c.inner.Close() }
