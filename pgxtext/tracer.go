package pgxtext

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

var (
	_ pgx.QueryTracer    = (*Tracer)(nil)
	_ pgx.BatchTracer    = (*Tracer)(nil)
	_ pgx.CopyFromTracer = (*Tracer)(nil)
	_ pgx.ConnectTracer  = (*Tracer)(nil)
	_ pgx.PrepareTracer  = (*Tracer)(nil)
)

// A Tracer writes the log of [pgtext.WithLogger] for a program that uses pgx or pgxpool without database/sql.
// It sends no SQL of its own, and may serve any number of connections.
type Tracer struct {
	opts *querylog.Options
	key  string // of its state in a connection's CustomData
}

// NewTracer returns a tracer to set as a [pgx.ConnConfig]'s Tracer. To keep another one, join the two with pgx's
// multitracer. A nil l logs nothing.
//
// pgx shows a tracer no rows. So [pgtext.LogRows] and [pgtext.LogRedactColumns] have no effect, and the records have no
// driver_duration. To log a [database/sql/driver.Valuer], the tracer calls it again when the statement has finished.
func NewTracer(l *slog.Logger, opts ...pgtext.LogOption) *Tracer {
	if l == nil {
		l = slog.New(slog.DiscardHandler)
	}
	t := &Tracer{opts: querylog.NewOptions(l, opts)}
	t.opts.Rows = 0
	t.key = fmt.Sprintf("pgtext tracer %p", t)
	return t
}

// A trace is the context of a call that is logged. pgx hands it back with each later event of that call.
type trace struct {
	context.Context
	tracer *Tracer
	conn   *tracedConn

	query     tracedQuery   // of a Query, Exec or CopyFrom
	isCopy    bool          // it is a CopyFrom
	batch     []tracedQuery // those of a batch that have no result yet
	batchSQL  []string      // of all the statements of a batch, if errors' texts are logged
	anyResult bool          // the batch has had a result
	failed    bool          // the batch's failure has its record
}

// Value returns the trace itself if the key is its tracer. That saves the allocation of a context.WithValue.
func (tr *trace) Value(key any) any {
	if key == tr.tracer {
		return tr
	}
	return tr.Context.Value(key)
}

// traceOf returns nil if the call on conn is not logged.
func (t *Tracer) traceOf(ctx context.Context, conn *pgx.Conn) *trace {
	if tr, ok := ctx.Value(t).(*trace); ok && tr.conn.Conn == conn {
		return tr
	}
	return nil
}

// TraceQueryStart implements [pgx.QueryTracer].
func (t *Tracer) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	c := t.stateOf(conn)
	c.inCall = true
	c.followTx(ctx)
	query := c.start(ctx, data.SQL, data.Args)
	if query.entry == nil {
		return ctx
	}
	return &trace{Context: ctx, tracer: t, conn: c, query: query}
}

// TraceQueryEnd implements [pgx.QueryTracer].
func (t *Tracer) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	t.stateOf(conn).inCall = false
	if tr := t.traceOf(ctx, conn); tr != nil {
		tr.conn.finish(&tr.query, data.CommandTag, data.Err)
	}
}

// TraceCopyFromStart implements [pgx.CopyFromTracer].
func (t *Tracer) TraceCopyFromStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceCopyFromStartData) context.Context {
	c := t.stateOf(conn)
	c.inCall = true
	c.followTx(ctx)
	if !t.opts.MayWrite(ctx) {
		return ctx
	}
	columns := make([]string, len(data.ColumnNames))
	for i, name := range data.ColumnNames {
		columns[i] = sqlscan.QuoteName(name)
	}
	entry := c.log.Start(ctx, "COPY "+data.TableName.Sanitize()+" ("+strings.Join(columns, ", ")+") FROM STDIN")
	entry.MayQuoteOthers()
	return &trace{Context: ctx, tracer: t, conn: c, query: tracedQuery{entry: entry}, isCopy: true}
}

// TraceCopyFromEnd implements [pgx.CopyFromTracer].
func (t *Tracer) TraceCopyFromEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceCopyFromEndData) {
	t.TraceQueryEnd(ctx, conn, pgx.TraceQueryEndData(data))
}

type connectKey struct{ tracer *Tracer }

// TraceConnectStart implements [pgx.ConnectTracer].
func (t *Tracer) TraceConnectStart(ctx context.Context, _ pgx.TraceConnectStartData) context.Context {
	return context.WithValue(ctx, connectKey{t}, time.Now())
}

// TraceConnectEnd implements [pgx.ConnectTracer]. Only a failure is logged.
func (t *Tracer) TraceConnectEnd(ctx context.Context, data pgx.TraceConnectEndData) {
	if start, ok := ctx.Value(connectKey{t}).(time.Time); ok && data.Err != nil {
		t.opts.ConnectFailed(ctx, start, data.Err)
	}
}
