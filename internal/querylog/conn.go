package querylog

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"
)

// Connections and transactions are numbered from 1 across the whole process.
var lastConnID, lastTxID atomic.Int64

// A Conn is the log of one connection. A nil Conn logs nothing.
// It needs no lock, since a connection and its rows serve one call at a time.
type Conn struct {
	opts *Options
	id   int64
	pid  uint32

	txID     int64 // 0 outside a transaction
	txStart  time.Time
	txCaller uintptr // the line that began it

	statements map[string]*statement
	callers    *callerFinder
	spare      *Entry // the last finished entry, whose memory serves the next
}

// NewConn returns the log of a new connection. pid is that of the server's process, or 0 if it is not known.
func NewConn(opts *Options, pid uint32) *Conn {
	return &Conn{
		opts:       opts,
		id:         lastConnID.Add(1),
		pid:        pid,
		statements: map[string]*statement{},
		callers:    newCallerFinder(opts),
	}
}

// LogsRows reports whether records may have rows, for which the driver must then have text.
func (c *Conn) LogsRows() bool { return c != nil && c.opts.Rows > 0 }

// Start begins the entry for a statement that is about to run. It returns nil if no record can come of it.
func (c *Conn) Start(ctx context.Context, query string) *Entry {
	if c == nil || !c.opts.MayWrite(ctx) || !c.opts.keeps(ctx, query) {
		return nil
	}
	e := c.spare
	c.spare = nil
	if e == nil {
		e = new(Entry)
	}
	e.conn = c
	e.ctx = ctx
	e.sql = query
	e.txID = c.txID
	e.start = clock()
	return e
}

// caller returns the application's line that is running a statement, or 0 if none is known.
func (c *Conn) caller(ctx context.Context) uintptr {
	return cmp.Or(c.callers.find(ctx), c.txCaller) // database/sql rolls back a cancelled transaction on a goroutine of its own
}

// InTx reports whether a transaction has begun and not ended.
func (c *Conn) InTx() bool { return c.txID != 0 }

// BeginTx notes that a transaction is about to begin, and reports whether its BEGIN is logged.
// If the transaction does not begin after all, the caller must call EndTx.
func (c *Conn) BeginTx(ctx context.Context) bool {
	if c == nil {
		return false
	}
	c.txID = lastTxID.Add(1)
	c.txStart = time.Now()
	c.txCaller = 0
	if !c.opts.MayWrite(ctx) {
		return false
	}
	c.txCaller = c.caller(ctx)
	return c.opts.Begin
}

// StartCommand is Start for the BEGIN, COMMIT or ROLLBACK of a transaction.
func (c *Conn) StartCommand(ctx context.Context, command string) *Entry {
	e := c.Start(ctx, command)
	if e == nil {
		return nil
	}
	if c.opts.Begin {
		e.sent.SQL = command
		e.replayable = true
	}
	if command == "COMMIT" || command == "ROLLBACK" {
		e.txStart = c.txStart
	}
	return e
}

// EndTx notes that the transaction is over.
func (c *Conn) EndTx() {
	if c != nil {
		c.txID = 0
		c.txCaller = 0
	}
}
