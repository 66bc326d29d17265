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
	key         uint64                       // see sizeKey
}

// Run implements source.Runner.
func (r *runner) Run(ctx context.Context, q source.Query) (source.DriverRows, error) {
	c := r.conn
	p := &plan{conn: c, opts: r.opts}
	p.Query = q
	p.ReadOnly = !q.Bare && c.Idle()

	// Describing costs a round trip. It gains nothing for pgtext's own query if there is no type or format to choose.
	// pgx sends a string as it is, whatever the parameter's type.
	if q.ServerText && allStrings(q.Args) && (q.OwnSelect || q.Bare) && p.opts.Describes() {
		p.opts.Mode = pgx.QueryExecModeExec
	}
	p.key = p.sizeKey()
	if c.small[p.key] {
		p.opts.Mode = pgx.QueryExecModeExec
	}

	err := p.decide(ctx)
	direct := false
	if err == nil && r.route == onSocket {
		direct, err = c.takeSocket(ctx)
	}
	if err == nil && !direct && q.Several {
		err = source.ErrOneAtATime
	}
	if err != nil {
		p.release()
		return nil, err
	}
	p.ApplyLimit()
	if direct {
		return p.readDirectly(ctx)
	}
	return p.readThroughPgx(ctx, r.route == inBatch)
}

func allStrings(args []any) bool {
	for _, arg := range args {
		if _, ok := arg.(string); !ok {
			return false
		}
	}
	return true
}

// release is the last step of a query. It ends the export's own transaction if a failure has left that open, and waits
// for any cancel request.
func (p *plan) release() {
	c := p.conn
	switch {
	case c.pg.IsClosed():
		c.close()
	case p.ReadOnly && !c.Idle():
		ctx, cancel := context.WithTimeout(context.Background(), source.Grace)
		defer cancel()
		if c.pg.Exec(ctx, "ROLLBACK").Close() != nil {
			c.closeWithin(ctx)
		}
	}
}

// decide learns the session's settings and, if that gains anything, the statement's columns.
func (p *plan) decide(ctx context.Context) error {
	c := p.conn
	needsTypes := p.opts.Describes() || p.Query.JSON || p.Query.Describe
	switch {
	case needsTypes && !mayBeStatementName(p.Query.SQL):
		if err := p.AskSettings(ctx, p.describe); err != nil {
			return err
		}
		if err := p.Choose(ctx, c, &c.Zones, fieldsOf(p.description.Fields), p.opts.Describes()); err != nil {
			return err
		}
		return p.NestForJSON()
	case p.Query.Describe:
		return p.AskSettings(ctx, c.Ask)
	}

	// All values will come as text, so the settings that the server reports by itself are enough.
	reported := session.Settings{}
	for _, name := range []string{"client_encoding", "standard_conforming_strings"} {
		reported[name] = c.pg.ParameterStatus(name)
	}
	err := p.SetSettings(reported)
	if err == nil {
		p.Followed, err = c.DateStyle(ctx, true)
	}
	return err
}

// formats returns the format in which each column is to come. None means text for all.
func (p *plan) formats() []int16 {
	formats := make([]int16, len(p.Columns))
	for i := range p.Columns {
		if p.Columns[i].Binary {
			formats[i] = pgx.BinaryFormatCode
		}
	}
	return formats
}

// describe runs a query of pgtext's own, and in the same round trip asks for the statement's columns and parameters.
// The statement is parsed again when it runs, so a pooler may send that elsewhere.
func (p *plan) describe(ctx context.Context, sql string) (values []string, err error) {
	pipeline := p.conn.pg.StartPipeline(ctx)
	pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	pipeline.SendPrepare("", p.Query.SQL, nil)
	err = pipeline.Sync()
	for err == nil && p.description == nil {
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
