package querylog

import (
	"log/slog"
	"time"
)

// addAttrs fills in the record of a statement that has finished.
func (e *Entry) addAttrs(record *slog.Record, end End, elapsed time.Duration) {
	e.statement = e.findStatement()
	literals, replay := e.literalsAndReplay(end.Err) // before the error and the rows, which must not repeat what it hides

	attrs := make([]slog.Attr, 0, 12) // on the stack, for most records
	attrs = append(attrs, slog.Int64("conn_id", e.conn.id))
	if e.conn.pid != 0 {
		attrs = append(attrs, slog.Int64("pid", int64(e.conn.pid)))
	}
	attrs = append(attrs, slog.String("sql", e.statement.shown))
	if end.Tag != "" {
		attrs = append(attrs, slog.String("tag", end.Tag))
	}
	attrs = append(attrs, slog.Int64("rows", end.count()), slog.Duration("duration", elapsed))
	if e.paused != 0 {
		attrs = append(attrs, slog.Duration("driver_duration", max(elapsed-e.paused, 0)))
	}
	if !e.txStart.IsZero() {
		attrs = append(attrs, slog.Duration("tx_duration", record.Time.Sub(e.txStart)))
	}
	if end.Err != nil {
		attrs = e.conn.opts.appendError(attrs, end.Err, e.mayQuoteSecret())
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
