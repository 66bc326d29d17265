package pgxwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/session"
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

// A plan is a source.Plan, with what pgx needs to run it.
type plan struct {
	source.Plan
	conn        *Conn
	opts        Options
	description *pgconn.StatementDescription // nil if the statement was not described
	formats     []int16                      // of the columns; nil for all text
	key         uint64                       // see sizeKey
	traceEnd    func(error)
}

// Query runs q, whose arguments are as pgx takes them. An error is pgconn.SafeToRetry only if q has not been sent.
func (c *Conn) Query(ctx context.Context, q source.Query) (_ source.DriverRows, err error) {
	p, args := &plan{conn: c, opts: Options{Mode: c.Mode}, traceEnd: func(error) {}}, q.Args
	for len(args) > 0 && p.opts.Take(args[0]) {
		args = args[1:]
	}
	// Describing costs a round trip. It gains nothing for pgtext's own query if there is no type or format to choose.
	if q.ServerText && len(args) == 0 && (q.OwnSelect || q.Bare) && p.opts.Rewriter == nil && p.opts.Describes() {
		p.opts.Mode = pgx.QueryExecModeExec
	}
	if p.key = p.sizeKey(q); c.small[p.key] {
		p.opts.Mode = pgx.QueryExecModeExec
	}
	isQuery, simple := !mayBeStatementName(q.SQL), p.opts.Mode == pgx.QueryExecModeSimpleProtocol
	_, _ = c.takeSocket(ctx) // to learn who will read the rows; an error comes again at the next step
	direct := isQuery && !simple && c.mayReadSocket
	batched := isQuery && simple && c.Mode == p.opts.Mode && !q.Bare && c.Idle()

	// pgx calls the application's query tracer only from its own Query.
	if (direct || batched) && c.tracer != nil {
		ctx = c.tracer.TraceQueryStart(ctx, c.conn, pgx.TraceQueryStartData{SQL: q.SQL, Args: q.Args})
		p.traceEnd = func(err error) {
			data := pgx.TraceQueryEndData{Err: err}
			if err == nil {
				data.CommandTag = pgconn.NewCommandTag(p.Result().Tag)
			}
			c.tracer.TraceQueryEnd(ctx, c.conn, data)
		}
	}
	if q.SQL, q.Args, err = p.opts.Rewrite(ctx, c.conn, q.SQL, args); err == nil {
		p.Query, p.ReadOnly = q, !q.Bare && c.Idle()
		err = p.decide(ctx, isQuery)
	}
	if err == nil && direct {
		direct, err = c.takeSocket(ctx)
	}
	if err == nil && !direct && q.Several {
		err = source.ErrOneAtATime
	}
	switch {
	case err != nil:
		p.release(err)
		return nil, err
	case direct:
		return p.readDirectly(ctx)
	}
	return p.readThroughPgx(ctx, batched)
}

// release is called once, when the query is done with the connection.
func (p *plan) release(err error) {
	p.conn.leave(&p.Plan)
	p.traceEnd(err)
}

// decide learns the session's settings and, if that gains anything, the statement's columns.
func (p *plan) decide(ctx context.Context, isQuery bool) error {
	c, ask := p.conn, p.conn.Ask
	switch {
	case isQuery && (p.opts.Describes() || p.Query.JSON || p.Query.Describe):
		ask = p.describe
	case !p.Query.Describe:
		err := p.SetSettings(session.Settings{"client_encoding": c.pg.ParameterStatus("client_encoding")})
		if err == nil {
			p.Followed, err = c.DateStyle(ctx, true)
		}
		return err
	}
	if err := p.AskSettings(ctx, ask); err != nil || p.description == nil {
		return err
	}
	if err := p.Choose(ctx, c, &c.Zones, fieldsOf(p.description.Fields), p.opts.Describes()); err != nil {
		return err
	}
	if err := p.NestForJSON(); err != nil {
		return err
	}
	p.formats = make([]int16, len(p.Columns))
	for i := range p.Columns {
		if p.Columns[i].Binary {
			p.formats[i] = pgx.BinaryFormatCode
		}
	}
	return nil
}

// describe runs a query of pgtext's own, and in the same round trip asks for the statement's columns and parameters.
// The statement is parsed again when it runs, so a pooler may send that elsewhere.
func (p *plan) describe(ctx context.Context, sql string) (values []string, err error) {
	pipeline := p.conn.pg.StartPipeline(ctx)
	pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	pipeline.SendPrepare("", p.Query.SQL, nil)
	for err = pipeline.Sync(); err == nil && p.description == nil; {
		var answer any
		answer, err = pipeline.GetResults()
		switch answer := answer.(type) {
		case *pgconn.ResultReader:
			for answer.NextRow() {
				values = appendTexts(values, answer.Values())
			}
			_, err = answer.Close()
		case *pgconn.StatementDescription:
			p.description = answer
		default:
			err = cmp.Or(err, errors.New("pgtext: the server did not describe the statement"))
		}
	}
	return values, cmp.Or(err, pipeline.Close())
}

func fieldsOf(described []pgconn.FieldDescription) []source.Field {
	fields := make([]source.Field, len(described))
	for i, f := range described {
		fields[i] = source.Field{Name: f.Name, OID: f.DataTypeOID, Modifier: f.TypeModifier, Binary: f.Format == pgx.BinaryFormatCode}
	}
	return fields
}

// ColumnNames returns the names of the fields.
func ColumnNames(fields []pgconn.FieldDescription) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
