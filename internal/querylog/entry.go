package querylog

import (
	"context"
	"log/slog"
	"time"
)

// An Entry follows one statement from its start to its record. A nil Entry does nothing.
type Entry struct {
	conn   *Conn
	ctx    context.Context
	sql    string // as the application gave it
	txID   int64
	start  time.Time
	caller uintptr // 0 until it is looked for

	sent       Sent
	replayable bool // sent says all that the statement does

	rows firstRows

	// These are worked out for a record that is written.
	statement *statement
	hidden    []string // the texts of the arguments and literals that are not shown
}

// Sending returns the event for the caller to fill in, or nil if the record has no use for it.
func (e *Entry) Sending() *Sent {
	if e == nil || !e.conn.opts.needsArgs(e.sql) {
		return nil
	}
	e.sent.SQL, e.replayable = e.sql, true
	return &e.sent
}

// KeepOpen is called when the application's call returns before the statement has finished, as a query's does.
// It saves what will be gone by then: the calling line, and arguments whose memory the application may reuse.
func (e *Entry) KeepOpen() {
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
	now, opts := time.Now(), e.conn.opts
	elapsed := now.Sub(e.start)
	if level, write := opts.levelFor(e.ctx, elapsed, end.Err != nil); write {
		if e.caller == 0 {
			e.caller = e.conn.caller(e.ctx)
		}
		record := slog.NewRecord(now, level, "statement", e.caller)
		var attrs [16]slog.Attr
		record.AddAttrs(e.appendAttrs(attrs[:0], end, elapsed)...)
		_ = opts.Handler.Handle(opts.HandlerContext(e.ctx), record) // a slog.Logger drops this error too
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

func (e *Entry) appendAttrs(attrs []slog.Attr, end End, elapsed time.Duration) []slog.Attr {
	opts := e.conn.opts
	e.statement = e.findStatement()
	literals := make([]string, len(e.sent.Args))
	for i := range literals {
		literals[i] = e.literal(i + 1)
	}

	attrs = append(attrs, slog.String("sql", e.statement.shown))
	if end.Tag != "" {
		attrs = append(attrs, slog.String("tag", end.Tag))
	}
	attrs = append(attrs, slog.Int64("rows", end.Rows), slog.Duration("duration", elapsed))
	if end.Err != nil {
		attrs = e.appendError(attrs, end.Err)
	}
	if opts.Args {
		if len(literals) > 0 {
			attrs = append(attrs, slog.Any("args", literals))
		}
		if replay := e.replay(literals, end.Err); replay != "" {
			attrs = append(attrs, slog.String("replay", replay))
		}
	}
	attrs = append(attrs, slog.Int64("conn_id", e.conn.id))
	if e.txID != 0 {
		attrs = append(attrs, slog.Int64("tx_id", e.txID))
	}
	if e.conn.pid != 0 {
		attrs = append(attrs, slog.Int64("pid", int64(e.conn.pid)))
	}
	if len(e.rows.columns) > 0 {
		attrs = append(attrs, slog.Any("columns", e.rows.columns), slog.Any("first_rows", e.table()))
	}
	return attrs
}
