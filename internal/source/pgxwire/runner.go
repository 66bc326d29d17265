package pgxwire

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

var _ source.Runner = (*runner)(nil)

// A route is the way in which a statement is sent and its rows are read.
type route int

const (
	throughPgx route = iota // by pgx's Query
	inBatch                 // by pgx's SendBatch, in one message of the simple protocol with its own transaction
	onSocket                // without pgx
)

// A runner runs the statements of one export.
type runner struct {
	conn  *Conn
	opts  Options
	route route
}

// Query runs q, whose arguments are as pgx takes them. An error is pgconn.SafeToRetry only if q has not been sent.
func (c *Conn) Query(ctx context.Context, q source.Query) (source.DriverRows, error) {
	r := &runner{conn: c, opts: Options{Mode: c.Mode}}
	args := q.Args
	for len(args) > 0 && r.opts.Take(args[0]) {
		args = args[1:]
	}
	r.route = r.chooseRoute(ctx, &q)
	if c.tracer == nil || r.route == throughPgx {
		return r.query(ctx, q, args)
	}

	// pgx calls the application's query tracer only from its own Query.
	ctx = c.tracer.TraceQueryStart(ctx, c.conn, pgx.TraceQueryStartData{SQL: q.SQL, Args: q.Args})
	rows, err := r.query(ctx, q, args)
	if err != nil {
		c.tracer.TraceQueryEnd(ctx, c.conn, pgx.TraceQueryEndData{Err: err})
		return nil, err
	}
	return &tracedRows{DriverRows: rows, ctx: ctx, conn: c, err: source.ErrClosedEarly}, nil
}

func (r *runner) chooseRoute(ctx context.Context, q *source.Query) route {
	c := r.conn
	if mayBeStatementName(q.SQL) {
		return throughPgx
	}
	if r.opts.Mode == pgx.QueryExecModeSimpleProtocol {
		if c.Mode == r.opts.Mode && !q.Bare && !q.NeedsTransaction() && c.Idle() {
			return inBatch
		}
		return throughPgx
	}
	_, _ = c.takeSocket(ctx) // it may find that the socket cannot be read; an error comes again at the next step
	if c.mayReadSocket {
		return onSocket
	}
	return throughPgx
}

// query runs q with args, which are its arguments without pgx's options.
func (r *runner) query(ctx context.Context, q source.Query, args []any) (_ source.DriverRows, err error) {
	q.SQL, q.Args, err = r.opts.Rewrite(ctx, r.conn.conn, q.SQL, args)
	if err != nil {
		return nil, err
	}
	return source.Run(ctx, r, q)
}

// Exec implements source.Runner. The arguments are parameters in every mode. Since the statements go in one message,
// a pooler gives them all to one server.
func (r *runner) Exec(ctx context.Context, statements []session.Statement) ([]string, error) {
	var batch pgconn.Batch
	for _, statement := range statements {
		args := make([][]byte, len(statement.Args))
		for i, arg := range statement.Args {
			args[i] = []byte(arg)
		}
		batch.ExecParams(statement.SQL, args, nil, nil, nil)
	}
	return readTexts(r.conn.pg.ExecBatch(ctx, &batch))
}

// InTransaction implements source.Runner. It has pgconn's error for a connection that cannot be used.
func (r *runner) InTransaction(ctx context.Context) (bool, error) {
	return !r.conn.Idle(), r.conn.checkFree(ctx)
}

// Drop implements source.Runner.
func (r *runner) Drop() { r.conn.close() }

// tracedRows tell the application's tracer when they end.
type tracedRows struct {
	source.DriverRows
	ctx   context.Context
	conn  *Conn
	err   error // what to report
	ended bool
}

func (r *tracedRows) Next() (*column.Batch, error) {
	batch, err := r.DriverRows.Next()
	if err != nil {
		r.err = err
		r.Release()
	}
	return batch, err
}

func (r *tracedRows) Release() {
	r.DriverRows.Release()
	if r.ended {
		return
	}
	r.ended = true
	var data pgx.TraceQueryEndData
	if source.AtEnd(r.err) {
		data.CommandTag = pgconn.NewCommandTag(r.Result().Tag)
	} else {
		data.Err = source.WithContextError(r.ctx, r.err)
	}
	r.conn.tracer.TraceQueryEnd(r.ctx, r.conn.conn, data)
}

func (r *tracedRows) Close() {
	r.Release()
	r.DriverRows.Close()
}
