package pgxwire

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/source"
)

// Options are what the leading arguments of a query tell pgx.
type Options struct {
	Mode     pgx.QueryExecMode
	Rewriter pgx.QueryRewriter
}

// Take notes an argument if it is an option, and reports whether it was. Result formats are pgtext's to choose.
func (o *Options) Take(arg any) bool {
	switch option := arg.(type) {
	case pgx.QueryResultFormats, pgx.QueryResultFormatsByOID:
	case pgx.QueryExecMode:
		o.Mode = option
	case pgx.QueryRewriter:
		o.Rewriter = option
	default:
		return false
	}
	return true
}

// Describes reports whether pgx asks for a statement's types in this mode. Otherwise everything travels as text.
func (o *Options) Describes() bool {
	return o.Mode != pgx.QueryExecModeExec && o.Mode != pgx.QueryExecModeSimpleProtocol
}

// Rewrite applies the Rewriter, such as pgx.NamedArgs, as pgx would.
func (o *Options) Rewrite(ctx context.Context, conn *pgx.Conn, sql string, args []any) (string, []any, error) {
	if o.Rewriter == nil {
		return sql, args, nil
	}
	sql, args, err := o.Rewriter.RewriteQuery(ctx, conn, sql, args)
	if err != nil {
		return "", nil, fmt.Errorf("rewrite query failed: %w", err)
	}
	return sql, args, nil
}

// Query runs q, whose arguments are as pgx takes them. An error is pgconn.SafeToRetry only if q has not been sent.
func (c *Conn) Query(ctx context.Context, q source.Query) (source.DriverRows, error) {
	opts, args := Options{Mode: c.Mode}, q.Args
	for len(args) > 0 && opts.Take(args[0]) {
		args = args[1:]
	}
	// Describing costs a round trip. It gains nothing for pgtext's own query if there is no type or format to choose.
	if q.ServerText && len(args) == 0 && (q.OwnSelect || q.CheckColumns == nil) && opts.Rewriter == nil && opts.Describes() {
		opts.Mode = pgx.QueryExecModeExec
	}
	direct := c.plainWire && opts.Mode != pgx.QueryExecModeSimpleProtocol && !mayBeStatementName(q.SQL)

	// pgx calls the application's tracer only for the queries that it runs itself.
	traceEnd := func(pgconn.CommandTag, error) {}
	if direct && c.tracer != nil {
		ctx = c.tracer.TraceQueryStart(ctx, c.conn, pgx.TraceQueryStartData{SQL: q.SQL, Args: q.Args})
		traceEnd = func(tag pgconn.CommandTag, err error) {
			c.tracer.TraceQueryEnd(ctx, c.conn, pgx.TraceQueryEndData{CommandTag: tag, Err: err})
		}
	}

	var p *plan
	var err error
	if q.SQL, q.Args, err = opts.Rewrite(ctx, c.conn, q.SQL, args); err == nil {
		p, err = c.plan(ctx, q, opts)
	}
	switch {
	case err != nil:
		traceEnd(pgconn.CommandTag{}, err)
		c.AwaitCancel() // describing a statement waits for its tables' locks
		return nil, err
	case direct:
		return c.readDirectly(ctx, p, traceEnd)
	}
	return c.readThroughPgx(ctx, p)
}
