package pgxtext

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// TraceBatchStart implements [pgx.BatchTracer].
func (t *Tracer) TraceBatchStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	c := t.connOf(ctx, conn)
	if !t.opts.MayWrite(ctx) {
		return ctx
	}
	tr := &trace{Context: ctx, tracer: t, conn: c, batch: make([]tracedQuery, data.Batch.Len())}
	for i, queued := range data.Batch.QueuedQueries {
		tr.batch[i] = c.start(ctx, queued.SQL, queued.Arguments)
	}
	return tr
}

// TraceBatchQuery implements [pgx.BatchTracer]. A statement's duration runs from the result before it.
func (t *Tracer) TraceBatchQuery(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchQueryData) {
	tr := t.traceOf(ctx, conn)
	if tr == nil || tr.failed || len(tr.batch) == 0 || tr.batch[0].entry == nil && data.Err != nil {
		return // TraceBatchEnd deals with a failure that has no entry
	}
	tr.conn.finish(&tr.batch[0], data.CommandTag, data.Err)
	tr.anyResult = true
	if tr.batch, tr.failed = tr.batch[1:], data.Err != nil; len(tr.batch) > 0 {
		tr.batch[0].entry.Restart()
	}
}

// TraceBatchEnd implements [pgx.BatchTracer]. It logs a failure that came with no statement's result.
// The statements that a failure kept from running have no records.
func (t *Tracer) TraceBatchEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchEndData) {
	tr := t.traceOf(ctx, conn)
	if tr == nil || tr.failed || data.Err == nil {
		return
	}
	tr.failed = true // pgx can report the end twice
	i := -1
	if early, ok := errors.AsType[pgx.ErrPreprocessingBatch](data.Err); ok {
		i = slices.IndexFunc(tr.batch, func(q tracedQuery) bool { return q.entry != nil && q.sql == early.SQL() })
	}
	if i < 0 {
		i = slices.IndexFunc(tr.batch, func(q tracedQuery) bool { return q.entry != nil })
	}
	// After a result, an error of neither the server nor the network is that of the application's callback.
	switch _, fromServer := errors.AsType[*pgconn.PgError](data.Err); {
	case i >= 0 && (fromServer || !tr.anyResult || conn.IsClosed()):
		tr.conn.finish(&tr.batch[i], pgconn.CommandTag{}, data.Err)
	case fromServer || conn.IsClosed(): // the batch's implicit transaction, as for a deferred constraint
		tr.conn.finish(&tracedQuery{entry: tr.conn.log.Start(tr.Context, "COMMIT")}, pgconn.CommandTag{}, data.Err)
	}
}
