package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"
)

// An export must return soon after its context ends, and must have ended its statement on the server by then.
// Neither driver does both: lib/pq waits for ever on a stalled network, and pgx cancels in the background.

// Grace is how long the server has to answer a cancel request, before the connection is closed without an answer.
const Grace = 2 * time.Second

// A Stopper is a driver's connection that needs help to stop.
type Stopper interface {
	// Cut ends any call that is waiting for the network. It may be called from any goroutine.
	Cut()
	// AwaitCancel returns once any cancel request that the driver is sending is out, or Grace is up.
	AwaitCancel()
}

// CutAfterGrace cuts conn if Grace passes after the end of ctx, and release has not been called by then.
// Once release has returned, conn is not touched.
func CutAfterGrace(ctx context.Context, conn Stopper) (release func()) {
	if ctx.Done() == nil || conn == nil {
		return func() {}
	}
	released, returned := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(returned)
		select {
		case <-released:
		case <-time.After(Grace):
			conn.Cut()
		}
	})
	return func() {
		if !stop() {
			close(released)
			<-returned
		}
	}
}

// A Conn is a connection that an export holds for many statements. When its context ends, every call on it, and on its
// transaction, returns within Grace.
type Conn struct {
	*sql.Conn
	ctx     context.Context
	stopper Stopper
	release func()
}

// Hold takes a connection from a database that pgtext wraps, until Close.
func Hold(ctx context.Context, db *sql.DB) (*Conn, error) {
	conn, err := db.Conn(mayAbandonConnect(ctx))
	if err != nil {
		return nil, err
	}
	var marker Marker
	if err := marker.send(ctx, conn); err != nil {
		_ = conn.Close() // err is the one to report
		return nil, err
	}
	return &Conn{conn, ctx, marker.Conn, CutAfterGrace(ctx, marker.Conn)}, nil
}

// Close gives the connection back. It must be called once, after the Rollback or Commit of any transaction.
// If the context has ended by then, the connection is closed.
func (c *Conn) Close() {
	if c.ctx.Err() != nil {
		c.discard()
		if c.stopper != nil {
			c.stopper.AwaitCancel()
		}
	}
	c.release()
	_ = c.Conn.Close() // it may be closed already
}

// When a transaction's context ends, database/sql rolls it back on a goroutine of its own, and may close the Conn.
// A call on the Conn at that very moment panics in database/sql, which finds it open and then without a connection.
// So statements do not start once the context has ended, and discard expects the panic.

// BeginTx is that of sql.Conn.
func (c *Conn) BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.Conn.BeginTx(ctx, opts)
}

// QueryContext is that of sql.Conn.
func (c *Conn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, query, args...)
}

// discard waits for any rollback, and keeps the connection out of the pool, since it may have been cut.
func (c *Conn) discard() {
	reached := false
	defer func() {
		if !reached {
			_ = recover() // database/sql has just closed the connection itself
		}
	}()
	_ = c.Raw(func(any) error { reached = true; return driver.ErrBadConn })
}

type abandonKey struct{}

func mayAbandonConnect(ctx context.Context) context.Context {
	return context.WithValue(ctx, abandonKey{}, true)
}

// Connect is how the wrapper connects. For an export it gives up when ctx ends, which lib/pq does not do once it has
// dialled. The attempt goes on in the background, and its connection is closed.
func Connect(ctx context.Context, connector driver.Connector) (driver.Conn, error) {
	if ctx.Done() == nil || ctx.Value(abandonKey{}) == nil && ctx.Value(requestKey{}) == nil {
		return connector.Connect(ctx)
	}
	type attempt struct {
		conn driver.Conn
		err  error
	}
	done := make(chan attempt)
	go func() {
		conn, err := connector.Connect(ctx)
		select {
		case done <- attempt{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case a := <-done:
		return a.conn, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
