package pgxtext

import (
	"context"
	"database/sql/driver"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/session/memo"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

// A tracedConn is what a Tracer knows of one connection.
type tracedConn struct {
	*pgx.Conn
	log    *querylog.Conn
	mode   pgx.QueryExecMode
	params params
	named  memo.Map[string, string] // the SQL of the statements that the application has prepared, by name

	inCall       bool // a Query, Exec or CopyFrom is running, so a call of Prepare is pgx's own
	inOwnPrepare bool // the call of Prepare is the tracer's own
	preparing    pgx.TracePrepareStartData
	prepareEntry *querylog.Entry // of the application's call of Prepare
}

// stateOf returns what the tracer knows of a connection.
func (t *Tracer) stateOf(conn *pgx.Conn) *tracedConn {
	data := conn.PgConn().CustomData()
	if c, ok := data[t.key].(*tracedConn); ok {
		return c
	}
	c := &tracedConn{
		Conn:   conn,
		log:    querylog.NewConn(t.opts, conn.PgConn().PID()),
		mode:   conn.Config().DefaultQueryExecMode,
		params: params{types: conn.TypeMap()},
	}
	if data != nil {
		data[t.key] = c
	}
	return c
}

// followTx comes at the start of each call. A transaction can begin or end in ways that start does not see, so it
// goes by the status that the server last reported.
func (c *tracedConn) followTx(ctx context.Context) {
	pg := c.PgConn()
	switch {
	case pg.IsBusy(): // the status is from before the call that is still running
	case pg.TxStatus() == 'I':
		c.log.EndTx()
	case !c.log.InTx():
		c.log.BeginTx(ctx)
	}
}

// A tracedQuery is a statement that is running.
type tracedQuery struct {
	entry        *querylog.Entry // nil if it is not logged
	name         string          // if it is run by the name of a prepared statement
	sql          string          // as pgx sends it
	args         []any           // without pgx's options
	mode         pgx.QueryExecMode
	isCommit     bool
	isQuietBegin bool // it is a BEGIN, and those are not logged
}

// start begins the entry of a statement, or of a transaction's BEGIN, COMMIT or ROLLBACK.
func (c *tracedConn) start(ctx context.Context, sql string, args []any) tracedQuery {
	if text, ok := c.named[sql]; ok {
		q := c.startStatement(ctx, text, args, pgx.QueryExecModeCacheStatement)
		q.name = sql
		return q
	}
	switch {
	case c.log.InTx() && strings.EqualFold(sql, "commit"):
		defer c.log.EndTx()
		return tracedQuery{entry: c.log.StartCommand(ctx, "COMMIT"), isCommit: true}
	case c.log.InTx() && strings.EqualFold(sql, "rollback"):
		defer c.log.EndTx()
		return tracedQuery{entry: c.log.StartCommand(ctx, "ROLLBACK")}
	case !c.log.InTx() && isBegin(sql):
		if !c.log.BeginTx(ctx) {
			return tracedQuery{isQuietBegin: true}
		}
		return tracedQuery{entry: c.log.StartCommand(ctx, strings.ToUpper(sql))}
	}
	return c.startStatement(ctx, sql, args, c.mode)
}

// isBegin knows a BEGIN as pgx writes it. Any other is logged as an ordinary statement, and followTx sees its effect.
func isBegin(sql string) bool {
	return strings.EqualFold(sql, "begin") || strings.HasPrefix(sql, "begin ") && !strings.Contains(sql, ";")
}

func (c *tracedConn) startStatement(ctx context.Context, sql string, args []any, mode pgx.QueryExecMode) tracedQuery {
	q := tracedQuery{entry: c.log.Start(ctx, sql), sql: sql, args: args}
	if !q.entry.NeedsArgs() {
		q.entry.Hold()
		return q
	}
	opts := pgxwire.Options{Mode: mode}
	for len(q.args) > 0 && opts.Take(q.args[0]) {
		q.args = q.args[1:]
	}
	switch {
	case opts.Rewriter == nil:
	case !isPgxRewriter(opts.Rewriter): // it may not be safe to run twice
		q.sql, q.args = "{no replay}", []any{opts.Rewriter}
	default:
		rewritten, args, err := opts.Rewrite(ctx, c.Conn, sql, q.args)
		if err == nil { // or else pgx reports it
			q.sql, q.args = rewritten, args
		}
	}
	q.mode = opts.Mode
	c.send(&q)
	return q
}

// isPgxRewriter reports whether a rewriter comes with pgx, as NamedArgs does.
func isPgxRewriter(rewriter pgx.QueryRewriter) bool {
	return reflect.TypeOf(rewriter).PkgPath() == reflect.TypeFor[pgx.NamedArgs]().PkgPath()
}

// send tells the log what pgx is about to send. It is called again if pgx then learns the parameters' types.
func (c *tracedConn) send(q *tracedQuery) {
	sent := q.entry.Sending()
	sent.SQL = q.sql
	sent.Backslashes = backslashEscapes(c.Conn, q.sql)
	for i, arg := range q.args {
		sent.AddArg(arg)
		if !querylog.IsPlain(arg) {
			holdValuer(&sent.Args[i])
		}
	}
	if strings.Contains(q.sql, "$") { // without one it has no parameters, or is a prepared statement's name
		sent.Encoder = &c.params
		opts := pgxwire.Options{Mode: q.mode}
		if opts.Describes() {
			oids, _ := c.params.find(q.sql)
			c.params.setTypes(sent, oids)
		}
	}
	q.entry.Hold()
}

// holdValuer puts off the encoding of a Valuer until pgx has called it, since it may answer differently a second time.
func holdValuer(arg *querylog.Arg) {
	switch arg.Value.(type) {
	case driver.Valuer:
		arg.Late = true
		if v := reflect.ValueOf(arg.Value); v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Type().Implements(valuerType) {
			copied := reflect.New(v.Elem().Type()) // Scan may write to the original
			copied.Elem().Set(v.Elem())
			arg.Value = copied.Interface()
		}
	default:
		arg.Late = isValuerSlice(reflect.ValueOf(arg.Value))
	}
}

// finish writes a statement's record, the first time that it is called.
func (c *tracedConn) finish(q *tracedQuery, tag pgconn.CommandTag, err error) {
	entry := q.entry
	end := querylog.End{Tag: tag.String(), Err: err}
	if q.isCommit && end.Tag == "ROLLBACK" {
		end.Err = pgx.ErrTxCommitRollback // which pgx is about to return
	}
	if end.Err != nil {
		end.Tag = ""
		if q.name != "" && c.wasDeallocated(q.name, end.Err) {
			delete(c.named, q.name)
			entry.CorrectSQL(q.name)
		}
		if q.mode == pgx.QueryExecModeCacheDescribe || q.mode == pgx.QueryExecModeDescribeExec {
			c.params.forget(q.sql) // in the other modes, the tracer sees pgx prepare it again
		}
	}
	*q = tracedQuery{}
	entry.Finish(end)
}
