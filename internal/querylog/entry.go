package querylog

import (
	"context"
	"log/slog"
	"time"

	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

var epoch = time.Now()

// clock reads the monotonic clock alone, which takes half as long as time.Now.
func clock() time.Duration { return time.Since(epoch) }

// An Entry follows one statement from its start to its record. A nil Entry does nothing.
type Entry struct {
	conn   *Conn
	ctx    context.Context
	sql    string // as the application gave it
	txID   int64
	start  time.Duration // by clock
	caller uintptr       // 0 until it is looked for

	txStart time.Time // of the transaction that this statement ends
	// While the application has a query's rows, the time at which it got them, counted from start; otherwise 0.
	pausedAt time.Duration
	paused   time.Duration // for how long it has had them before

	sent       Sent
	replayable bool // sent says all that the statement does

	rows firstRows

	// These are worked out for a record that is written.
	statement *statement
	hidden    []string // the texts of the arguments and literals that are not shown
}

// NeedsArgs reports whether the record has a use for what is sent.
func (e *Entry) NeedsArgs() bool {
	return e != nil && (e.conn.opts.MayNeedArgs() || e.conn.opts.Rows > 0 && secret.Sensitive(e.sql))
}

// Sending returns the event for the caller to fill in. The entry must need arguments.
func (e *Entry) Sending() *Sent {
	e.sent, e.replayable = Sent{SQL: e.sql, Args: e.sent.Args[:0]}, true
	return &e.sent
}

// Restart counts the statement's duration from now.
func (e *Entry) Restart() {
	if e != nil {
		e.start = clock()
	}
}

// Pause notes that the driver has handed control to the application, whose time is no part of driver_duration.
func (e *Entry) Pause() {
	if e != nil {
		e.pausedAt = max(clock()-e.start, 1)
	}
}

// Resume notes that the application waits for the driver again.
func (e *Entry) Resume() {
	if e != nil && e.pausedAt != 0 {
		e.resume()
	}
}

func (e *Entry) resume() { e.paused, e.pausedAt = max(e.paused+clock()-e.start-e.pausedAt, 1), 0 }

// KeepOpen is called when the application's call returns before the statement has finished, as a query's does.
func (e *Entry) KeepOpen() {
	e.Hold()
	e.Pause()
}

// Hold saves what may be gone when the statement finishes: the calling line, and arguments whose memory the
// application may reuse.
func (e *Entry) Hold() {
	if e == nil {
		return
	}
	e.caller = e.conn.caller(e.ctx)
	for i := range e.sent.Args {
		e.sent.hold(&e.sent.Args[i])
	}
}

// Finish writes the record, if it is wanted. The entry must not be used afterwards.
func (e *Entry) Finish(end End) {
	if e == nil {
		return
	}
	e.Resume()
	now, opts := time.Now(), e.conn.opts
	elapsed := now.Sub(epoch) - e.start
	if level, write := opts.levelFor(e.ctx, elapsed, end.Err != nil); write {
		if e.caller == 0 {
			e.caller = e.conn.caller(e.ctx)
		}
		record := slog.NewRecord(now, level, "statement", e.caller)
		e.statement = e.findStatement()
		handler := e.addLeading(&record, end)
		e.addRest(&record, end, elapsed)
		opts.write(e.ctx, handler, &record)
	}
	e.Discard()
}

// Discard ends the entry without a record.
func (e *Entry) Discard() {
	if e == nil {
		return
	}
	conn, args := e.conn, e.sent.Args
	if *e = (Entry{}); cap(args) <= 128 { // an unusually long list is dropped
		clear(args) // the application's memory
		e.sent.Args = args[:0]
	}
	conn.spare = e
}
