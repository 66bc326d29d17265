package querylog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
)

// Connections and transactions are numbered from 1 across the whole process.
var lastConnID, lastTxID atomic.Int64

// A Conn is the log of one connection. A nil Conn logs nothing.
// It needs no lock, since database/sql makes one call at a time on a connection and its rows.
type Conn struct {
	opts    *Options
	session backend.LogSession
	id      int64
	pid     uint32

	txID     int64   // 0 outside a transaction
	txCaller uintptr // the line that began it

	statements statements
	callers    callerFinder // nil if the handler shows no source lines
	spare      *Entry       // the last finished entry, whose memory serves the next
}

// NewConn returns the log of a new connection.
func NewConn(opts *Options, session backend.LogSession) *Conn {
	c := &Conn{opts: opts, session: session, id: lastConnID.Add(1), pid: session.PID()}
	if mayShowSource(opts.Handler) {
		c.callers = callerFinder{}
	}
	return c
}

// LogsRows reports whether records may have rows, for which the driver must then have text.
func (c *Conn) LogsRows() bool { return c != nil && c.opts.Rows > 0 }

// Start begins the entry for a statement that is about to run. It returns nil if no record can come of it.
func (c *Conn) Start(ctx context.Context, query string) *Entry {
	if c == nil || !c.opts.mayWrite(ctx) {
		return nil
	}
	e := c.spare
	if c.spare = nil; e == nil {
		e = new(Entry)
	}
	e.conn, e.ctx, e.sql, e.txID, e.start = c, ctx, query, c.txID, time.Now()
	return e
}

// caller returns the application's line that is running a statement, or 0 if none is known.
func (c *Conn) caller(ctx context.Context) uintptr {
	if c.callers == nil {
		return 0
	}
	if pc := c.callers.find(); pc != 0 {
		return pc
	}
	if pc := callerOf(ctx); pc != 0 {
		return pc
	}
	return c.txCaller // database/sql rolls back a cancelled transaction on a goroutine of its own
}

// Begin notes that a transaction is about to begin, and returns the entry for its BEGIN if that is logged.
// If the transaction does not begin after all, the caller must call EndTx.
func (c *Conn) Begin(ctx context.Context, opts driver.TxOptions) *Entry {
	if c == nil {
		return nil
	}
	c.txID, c.txCaller = lastTxID.Add(1), 0
	if !c.opts.mayWrite(ctx) {
		return nil
	}
	c.txCaller = c.caller(ctx)
	if !c.opts.Begin {
		return nil
	}
	return c.StartCommand(ctx, beginSQL(opts))
}

// StartCommand is Start for the BEGIN, COMMIT or ROLLBACK of a database/sql transaction.
func (c *Conn) StartCommand(ctx context.Context, command string) *Entry {
	e := c.Start(ctx, command)
	if e != nil && c.opts.Begin {
		e.sent, e.replayable, e.isCommand = command, true, true
	}
	return e
}

// EndTx notes that the transaction is over.
func (c *Conn) EndTx() {
	if c != nil {
		c.txID, c.txCaller = 0, 0
	}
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
