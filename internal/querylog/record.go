package querylog

import (
	"log/slog"
	"slices"
	"time"
)

// A leader is a handler that has a record's leading attributes formatted already, for one outcome of a statement.
type leader struct {
	handler slog.Handler
	tag     string
	rows    int64
}

func (l *leader) matches(end End) bool { return l.tag == end.Tag && l.rows == end.Rows }

// addLeading adds the attributes that are mostly the same each time that a statement runs on a connection, and
// returns the handler for the record. Formatting them is a quarter of a record's cost, so where it can it returns a
// handler that has them, and adds none.
func (e *Entry) addLeading(record *slog.Record, end End) slog.Handler {
	s, opts := e.statement, e.conn.opts
	if l := &s.leader; l.handler != nil && l.matches(end) {
		return l.handler
	}
	attrs := append(make([]slog.Attr, 0, 5), slog.Int64("conn_id", e.conn.id))
	if e.conn.pid != 0 {
		attrs = append(attrs, slog.Int64("pid", int64(e.conn.pid)))
	}
	attrs = append(attrs, slog.String("sql", s.shown))
	if end.Tag != "" {
		attrs = append(attrs, slog.String("tag", end.Tag))
	}
	attrs = append(attrs, slog.Int64("rows", end.count()))
	if s.leader.handler == nil && opts.handlerTraits.preformats {
		if end.Err == nil && s.hasRun && s.leader.matches(end) { // the same twice in a row
			s.leader.handler = opts.Handler.WithAttrs(slices.Clone(attrs))
		}
		s.hasRun, s.leader.tag, s.leader.rows = true, end.Tag, end.Rows
	}
	record.AddAttrs(attrs...)
	return opts.Handler
}

func (e *Entry) addRest(record *slog.Record, end End, elapsed time.Duration) {
	opts := e.conn.opts
	literals, replay := e.literalsAndReplay(end.Err) // first, since it finds the values that are hidden

	attrs := append(make([]slog.Attr, 0, 6), slog.Duration("duration", elapsed))
	if e.paused != 0 {
		attrs = append(attrs, slog.Duration("driver_duration", max(elapsed-e.paused, 0)))
	}
	if !e.txStart.IsZero() {
		attrs = append(attrs, slog.Duration("tx_duration", record.Time.Sub(e.txStart)))
	}
	if end.Err != nil {
		attrs = opts.appendError(attrs, end.Err, e.mayQuoteSecret())
	}
	if literals != nil {
		attrs = append(attrs, slog.Any("args", literals))
	}
	if replay != "" {
		attrs = append(attrs, slog.String("replay", replay))
	}
	if e.txID != 0 {
		attrs = append(attrs, slog.Int64("tx_id", e.txID))
	}
	if len(e.rows.columns) > 0 {
		attrs = append(attrs, slog.Any("columns", e.rows.columns), slog.Any("first_rows", e.table()))
	}
	record.AddAttrs(attrs...)
}

// newLiterals returns a []string for n literals that keep so many bytes alive.
// It reuses short ones, with their boxes, if the handler keeps none.
func (c *Conn) newLiterals(n, bytes int) any {
	if !c.opts.handlerTraits.preformats || n >= len(c.literals) || bytes > 1024 {
		return make([]string, n)
	}
	if c.literals[n] == nil {
		c.literals[n] = make([]string, n)
	}
	return c.literals[n]
}
