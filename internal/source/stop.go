package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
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
	// Cancelling returns nil, or a channel that is closed once the cancel request that the driver is sending is out.
	Cancelling() <-chan struct{}
}

// A Line is the wrapper's connection, as an export can reach it past database/sql.
type Line struct {
	Stopper                     // nil for a driver that needs no help
	driver.SessionResetter      // the driver's
	Pipelines              bool // it can run a Query that is Several
	Mock                   bool
	dropped                atomic.Bool
}

// ResetSession keeps a connection that an export has given up from being used again.
func (l *Line) ResetSession(ctx context.Context) error {
	if l.dropped.Load() {
		return driver.ErrBadConn
	}
	return l.SessionResetter.ResetSession(ctx)
}

// CutAfterGrace calls cut if Grace passes after the end of ctx, and release has not been called by then.
// Once release has returned, cut is not called.
func CutAfterGrace(ctx context.Context, cut func()) (release func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	released, returned := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(returned)
		select {
		case <-released:
		case <-time.After(Grace):
			cut()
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
	db      *sql.DB
	line    *Line
	graceUp chan struct{}
	release func()
	alive   bool // the server has answered on it
}

// Hold takes a connection from a database that pgtext wraps, until Close.
func Hold(ctx context.Context, db *sql.DB) (*Conn, error) {
	conn, err := db.Conn(context.WithValue(ctx, requestKey{}, &Request{query: Query{SQL: probeSQL}})) // for Connect
	if err != nil {
		return nil, err
	}
	line, err := probe(ctx, conn)
	if err == nil && line.Mock {
		err = errors.New("export: a table's export needs a PostgreSQL server: on a mock, export a SELECT with Query")
	}
	if err != nil {
		_ = conn.Close() // err is the one to report
		return nil, err
	}
	graceUp := make(chan struct{})
	c := &Conn{Conn: conn, ctx: ctx, db: db, line: line, graceUp: graceUp, release: func() {}, alive: line.Stopper == nil}
	if line.Stopper != nil {
		c.release = CutAfterGrace(ctx, func() { line.Cut(); close(graceUp) })
	}
	return c, nil
}

// ready comes before each statement. Before the first it replaces a connection that the server closed while it lay in
// the pool, which database/sql does not do for a sql.Conn.
//
// When a transaction's context ends, database/sql rolls it back on a goroutine of its own, and may close the Conn.
// A call on the Conn at that very moment would panic in database/sql. So none starts once the context has ended.
func (c *Conn) ready() error {
	for tries := c.db.Stats().OpenConnections; !c.alive && c.ctx.Err() == nil; tries-- {
		err := c.PingContext(c.ctx)
		if c.alive = err == nil; tries <= 0 || !errors.Is(err, driver.ErrBadConn) {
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
// If the context has ended by then, the connection is not used again.
func (c *Conn) Close() {
	ended := c.ctx.Err() != nil
	c.line.dropped.Store(ended)
	_ = c.Conn.Close() // it waits for any rollback, and may be closed already
	if ended && c.line.Stopper != nil {
		if out := c.line.Cancelling(); out != nil {
			select {
			case <-out:
			case <-c.graceUp:
			}
		}
	}
	c.release()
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

// Connect is how the wrapper connects. For an export it gives up when ctx ends, which lib/pq does not do once it has
// dialled. The attempt goes on in the background, and its connection is closed.
func Connect(ctx context.Context, connector driver.Connector) (driver.Conn, error) {
	if ctx.Done() == nil || RequestIn(ctx) == nil {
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
