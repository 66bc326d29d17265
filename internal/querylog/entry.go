package querylog

import (
	"context"
	"log/slog"
	"slices"
	"time"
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
	// The time that the application spends between rows is left out of driver_duration.
	pausedAt time.Duration // when the application last got control, counted from start; 0 while the driver has it
	paused   time.Duration // the sum of the pauses that have ended

	sent       Sent
	replayable bool // sent says all that the statement does
	hidesError bool // an error may quote a secret that is not among the arguments

	rows firstRows

	// These are worked out for a record that is written.
	statement *statement
	hidden    []string // the arguments and literals that are not shown, with the bytes of each bytea in them
}

// NeedsArgs reports whether the record has a use for what is sent.
func (e *Entry) NeedsArgs() bool {
	if e == nil {
		return false
	}
	opts := e.conn.opts
	return opts.MayNeedArgs() || opts.Rows > 0 && opts.Secrets.Sensitive(e.sql)
}

// Sending returns the event for the caller to fill in. The entry must need arguments.
func (e *Entry) Sending() *Sent {
	e.sent = Sent{SQL: e.sql, Args: e.sent.Args[:0]}
	e.replayable = true
	return &e.sent
}

// CorrectSQL is for a statement that has turned out to be another than the one that the entry began with.
// The record then has no arguments, since they were encoded for that other statement.
func (e *Entry) CorrectSQL(sql string) {
	if e == nil {
		return
	}
	e.sql = sql
	e.sent = Sent{}
	e.replayable = false
	e.hidesError = true
}

// MayQuoteOthers notes that an error may be about values that are not the entry's arguments: the rows of a COPY, or
// the values of other statements that were sent with it. RedactArg cannot be asked about those.
func (e *Entry) MayQuoteOthers(statements ...string) {
	if e == nil {
		return
	}
	opts := e.conn.opts
	if opts.RedactArg != nil || slices.ContainsFunc(statements, opts.Secrets.Sensitive) {
		e.hidesError = true
	}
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

// resume is apart from Resume so that the check, which runs for each row, is inlined.
func (e *Entry) resume() {
	pause := clock() - e.start - e.pausedAt
	e.paused += max(pause, 1) // never 0, which would mean that there was none
	e.pausedAt = 0
}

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
	now := time.Now()
	elapsed := now.Sub(epoch) - e.start
	if level, write := e.conn.opts.levelFor(e.ctx, elapsed, end.Err != nil); write {
		if e.caller == 0 {
			e.caller = e.conn.caller(e.ctx)
		}
		record := slog.NewRecord(now, level, "statement", e.caller)
		e.addAttrs(&record, end, elapsed)
		e.conn.opts.write(e.ctx, &record)
	}
	e.Discard()
}

// mostKeptArgs is the longest list of arguments whose memory serves the next entry.
const mostKeptArgs = 128

// Discard ends the entry without a record.
func (e *Entry) Discard() {
	if e == nil {
		return
	}
	e.conn.spare = e
	args := e.sent.Args
	*e = Entry{}
	if cap(args) <= mostKeptArgs {
		clear(args) // they point into the application's memory
		e.sent.Args = args[:0]
	}
}
