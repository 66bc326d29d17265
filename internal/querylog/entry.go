package querylog

import (
	"context"
	"log/slog"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// An Entry follows one statement from its start to its record. A nil Entry does nothing.
type Entry struct {
	conn  *Conn
	ctx   context.Context
	sql   string // as the application gave it
	txID  int64
	start time.Time

	caller      uintptr
	callerKnown bool

	sent        string // the SQL after the driver has rewritten it, as for pgx.NamedArgs
	backslashes bool   // standard_conforming_strings is off
	replayable  bool   // sent and args say all that the statement does
	isCommand   bool   // it is a transaction's BEGIN, COMMIT or ROLLBACK
	args        []backend.Arg

	rows firstRows

	// These are worked out for a record that is written.
	statement *statement
	hidden    []string // the texts of the arguments and literals that are not shown
	buf       []byte
}

// BeforeRun takes hold of the arguments. The call that it returns must be run in place of the one given.
func (e *Entry) BeforeRun(ctx context.Context, call backend.Call) (_ backend.Call, err error) {
	if e == nil || !e.conn.opts.needsArgs(call.SQL) {
		return call, nil
	}
	session := e.conn.session
	e.backslashes = sqlscan.DependsOnBackslashes(call.SQL) && session.BackslashEscapes(ctx)
	call, e.args, err = session.HoldArgs(ctx, call, e.args)
	e.sent, e.replayable = call.SQL, true
	return call, err
}

// KeepOpen is called when the application's call returns before the statement has finished, as a query's does.
// It saves what will be gone by then: the calling line, and arguments whose memory the application may reuse.
func (e *Entry) KeepOpen() {
	if e == nil {
		return
	}
	e.caller, e.callerKnown = e.conn.caller(e.ctx), true
	for i := range e.args {
		if arg := &e.args[i]; arg.State == backend.ArgHeld {
			var ok bool
			if arg.Value, ok = snapshot(arg.Value); !ok {
				e.conn.session.EncodeArgs(e.sent, e.backslashes, e.args[i:i+1])
			}
		}
	}
}

// Finish writes the record, if it is wanted. The entry must not be used afterwards.
func (e *Entry) Finish(tag string, rows int64, err error) {
	if e == nil {
		return
	}
	now, opts := time.Now(), e.conn.opts
	elapsed := now.Sub(e.start)
	if level, write := opts.levelFor(e.ctx, elapsed, err != nil); write {
		if !e.callerKnown {
			e.caller = e.conn.caller(e.ctx)
		}
		record := slog.NewRecord(now, level, "statement", e.caller)
		var attrs [16]slog.Attr
		record.AddAttrs(e.appendAttrs(attrs[:0], tag, rows, elapsed, err)...)
		_ = opts.Handler.Handle(opts.HandlerContext(e.ctx), record) // a slog.Logger drops this error too
	}
	e.Discard()
}

// Discard ends the entry without a record.
func (e *Entry) Discard() {
	if e == nil {
		return
	}
	conn := e.conn
	*e = Entry{args: emptied(e.args), buf: emptied(e.buf)}
	conn.spare = e
}

// emptied returns s for reuse, holding on to none of the application's memory. It drops an unusually long one.
func emptied[T any](s []T) []T {
	if cap(s) > 1024 {
		return nil
	}
	clear(s)
	return s[:0]
}

func (e *Entry) appendAttrs(attrs []slog.Attr, tag string, rows int64, elapsed time.Duration, err error) []slog.Attr {
	opts := e.conn.opts
	e.statement = e.conn.statements.find(statementKey{e.sql, e.sent, e.backslashes})
	var literals []string
	if e.replayable {
		literals = e.literals()
	}

	attrs = append(attrs, slog.String("sql", e.statement.shown))
	if tag != "" {
		attrs = append(attrs, slog.String("tag", tag))
	}
	attrs = append(attrs, slog.Int64("rows", rows), slog.Duration("duration", elapsed))
	if err != nil {
		attrs = e.appendError(attrs, err)
	}
	if opts.Args {
		if len(literals) > 0 {
			attrs = append(attrs, slog.Any("args", literals))
		}
		if replay := e.replay(literals, err); replay != "" {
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
