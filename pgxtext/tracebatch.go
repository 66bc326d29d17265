package pgxtext

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/servererror"
)

// TraceBatchStart implements [pgx.BatchTracer].
func (t *Tracer) TraceBatchStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	c := t.stateOf(conn)
	c.followTx(ctx)
	if !t.opts.MayWrite(ctx) {
		return ctx
	}
	tr := &trace{Context: ctx, tracer: t, conn: c, batch: make([]tracedQuery, data.Batch.Len())}
	for i, queued := range data.Batch.QueuedQueries {
		tr.batch[i] = c.start(ctx, queued.SQL, queued.Arguments)
		if t.opts.ErrorMessages {
			tr.batchSQL = append(tr.batchSQL, cmp.Or(c.named[queued.SQL], queued.SQL))
		}
	}
	return tr
}

// TraceBatchQuery implements [pgx.BatchTracer]. A statement's duration runs from the result before it.
func (t *Tracer) TraceBatchQuery(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchQueryData) {
	tr := t.traceOf(ctx, conn)
	if tr == nil || tr.failed || len(tr.batch) == 0 {
		return
	}
	if tr.batch[0].isQuietBegin && data.Err != nil {
		return // TraceBatchEnd gives the failure to the first statement
	}
	tr.finishInBatch(&tr.batch[0], data.CommandTag, data.Err)
	tr.anyResult = true
	tr.failed = data.Err != nil
	tr.batch = tr.batch[1:]
	if len(tr.batch) > 0 {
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
	culprit := findCulprit(tr.batch, data.Err)

	// After a result, an error of neither the server nor the network is that of the application's callback.
	fromDatabase := servererror.Code(data.Err) != "" || conn.IsClosed()
	switch {
	case culprit != nil && (fromDatabase || !tr.anyResult):
		tr.finishInBatch(culprit, pgconn.CommandTag{}, data.Err)
	case fromDatabase: // the batch's implicit transaction, as for a deferred constraint
		commit := tracedQuery{entry: tr.conn.log.Start(tr.Context, "COMMIT")}
		commit.entry.MayQuoteOthers(tr.batchSQL...)
		tr.conn.finish(&commit, pgconn.CommandTag{}, data.Err)
	}
}

// finishInBatch writes the record of one of a batch's statements. A failure before any result may be that of another
// statement, since pgx encodes them all first, and the server may parse them all first.
func (tr *trace) finishInBatch(q *tracedQuery, tag pgconn.CommandTag, err error) {
	if err != nil && !tr.anyResult && len(tr.batchSQL) > 1 {
		q.entry.MayQuoteOthers(tr.batchSQL...)
	}
	tr.conn.finish(q, tag, err)
}

// findCulprit returns the statement that err names, or else the first that has no result yet, or else nil.
func findCulprit(batch []tracedQuery, err error) *tracedQuery {
	if early, ok := errors.AsType[pgx.ErrPreprocessingBatch](err); ok {
		for i, q := range batch {
			if early.SQL() != "" && (q.sql == early.SQL() || q.name == early.SQL()) {
				return &batch[i]
			}
		}
	}
	for i, q := range batch {
		if !q.isQuietBegin {
			return &batch[i]
		}
	}
	return nil
}
