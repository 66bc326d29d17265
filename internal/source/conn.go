package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// A Conn is a connection that an export holds for many statements. When its context ends, every call on it, and on its
// transaction, returns within Grace.
type Conn struct {
	*sql.Conn
	ctx    context.Context
	db     *sql.DB
	handle *Handle

	graceOver   chan struct{} // closed Grace after the end of ctx
	stopCutting func()
	answered    bool // the server has answered on this connection
}

// Hold takes a connection from a database that pgtext wraps, until Close.
func Hold(ctx context.Context, db *sql.DB) (*Conn, error) {
	// The request tells Connect that the connection is for an export.
	conn, err := db.Conn(context.WithValue(ctx, requestKey{}, &Request{query: Query{SQL: probeSQL}}))
	if err != nil {
		return nil, err
	}
	handle, err := probe(ctx, conn)
	if err == nil && handle.Mock {
		err = errors.New("export: a table's export needs a PostgreSQL server: on a mock, export a SELECT with Query")
	}
	if err != nil {
		_ = conn.Close() // err is the one to report
		return nil, err
	}

	c := &Conn{Conn: conn, ctx: ctx, db: db, handle: handle}
	if handle.Stopper == nil {
		c.stopCutting = func() {}
		c.answered = true // another driver gets no statements but the export's
		return c, nil
	}
	graceOver := make(chan struct{})
	c.graceOver = graceOver
	c.stopCutting = CutAfterGrace(ctx, func() {
		handle.Stopper.Cut()
		close(graceOver)
	})
	return c, nil
}

// ready comes before each statement. Before the first it replaces a connection that the server closed while it lay in
// the pool, which database/sql does not do for a sql.Conn.
//
// When a transaction's context ends, database/sql rolls it back on a goroutine of its own, and may close the Conn.
// A call on the Conn at that very moment would panic in database/sql. So none starts once the context has ended.
func (c *Conn) ready() error {
	for tries := c.db.Stats().OpenConnections; !c.answered && c.ctx.Err() == nil; tries-- {
		err := c.PingContext(c.ctx)
		c.answered = err == nil
		if tries <= 0 || !errors.Is(err, driver.ErrBadConn) {
			return err
		}
		other, err := Hold(c.ctx, c.db)
		if err != nil {
			return err
		}
		c.Close()
		*c = *other
	}
	return c.ctx.Err()
}

// Close gives the connection back. It must be called once, after the Rollback or Commit of any transaction.
// If the context has ended by then, the connection is not used again, and Close waits for the driver's cancel request.
func (c *Conn) Close() {
	defer c.stopCutting()
	ended := c.ctx.Err() != nil
	if ended {
		c.handle.dropped.Store(true)
	}
	_ = c.Conn.Close() // it waits for any rollback, and may be closed already

	// From here on the driver's connection may be another goroutine's, and must not be touched.
	if sent := c.handle.cancelling.Load(); ended && sent != nil {
		select {
		case <-*sent:
		case <-c.graceOver:
		}
	}
}

// BeginTx is that of sql.Conn.
func (c *Conn) BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error) {
	if err := c.ready(); err != nil {
		return nil, err
	}
	return c.Conn.BeginTx(ctx, opts)
}

// QueryContext is that of sql.Conn.
func (c *Conn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := c.ready(); err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, query, args...)
}
