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
	named  memo.Map[string, string] // the SQL of statements that the application has prepared

	preparing  pgx.TracePrepareStartData
	prepare    *querylog.Entry // of the application's own call of Prepare
	describing bool            // the call of Prepare is the tracer's
}

// connOf returns a connection's state at the start of a call.
func (t *Tracer) connOf(ctx context.Context, conn *pgx.Conn) *tracedConn {
	pg := conn.PgConn()
	c, ok := pg.CustomData()[t.key].(*tracedConn)
	if !ok {
		c = &tracedConn{Conn: conn, log: querylog.NewConn(t.opts, pg.PID()), mode: conn.Config().DefaultQueryExecMode, params: params{types: conn.TypeMap()}}
		if data := pg.CustomData(); data != nil {
			data[t.key] = c
		}
	}
	// A transaction can begin or end in ways that start does not see, and the server's word counts.
	switch idle := pg.TxStatus() == 'I'; {
	case pg.IsBusy(): // its word is from before the call that is still running
	case idle:
		c.log.EndTx()
	case !c.log.InTx():
		c.log.BeginTx(ctx)
	}
	return c
}

// A tracedQuery is a statement that is running.
type tracedQuery struct {
	entry    *querylog.Entry // nil if it is not logged
	sql      string          // as pgx sends it
	args     []any           // without pgx's options
	mode     pgx.QueryExecMode
	isCommit bool
}

// start begins the entry of a statement, or of a transaction's BEGIN, COMMIT or ROLLBACK.
func (c *tracedConn) start(ctx context.Context, sql string, args []any) tracedQuery {
	is := func(command string) bool { return strings.EqualFold(sql, command) }
	switch {
	case c.log.InTx() && (is("commit") || is("rollback")):
		defer c.log.EndTx()
		if is("commit") {
			return tracedQuery{entry: c.log.StartCommand(ctx, "COMMIT"), isCommit: true}
		}
		return tracedQuery{entry: c.log.StartCommand(ctx, "ROLLBACK")}
	case !c.log.InTx() && (is("begin") || strings.HasPrefix(sql, "begin ") && !strings.Contains(sql, ";")): // as pgx writes it
		if c.log.BeginTx(ctx) {
			return tracedQuery{entry: c.log.StartCommand(ctx, strings.ToUpper(sql))}
		}
		return tracedQuery{}
	}
	opts := pgxwire.Options{Mode: c.mode}
	if text, ok := c.named[sql]; ok {
		sql, opts.Mode = text, pgx.QueryExecModeCacheStatement
	}
	q := tracedQuery{entry: c.log.Start(ctx, sql), sql: sql, args: args}
	if !q.entry.NeedsArgs() {
		q.entry.Hold()
		return q
	}
	for len(q.args) > 0 && opts.Take(q.args[0]) {
		q.args = q.args[1:]
	}
	switch {
	case opts.Rewriter == nil:
	case reflect.TypeOf(opts.Rewriter).PkgPath() != reflect.TypeFor[pgx.NamedArgs]().PkgPath():
		q.sql, q.args = "{no replay}", []any{opts.Rewriter} // only pgx's own rewriters are known to be safe to run twice
	default:
		if rewritten, args, err := opts.Rewrite(ctx, c.Conn, sql, q.args); err == nil { // or else pgx reports it
			q.sql, q.args = rewritten, args
		}
	}
	q.mode = opts.Mode
	c.send(&q)
	return q
}

// send tells the log what pgx is about to send. It is called again if pgx then learns the parameters' types.
func (c *tracedConn) send(q *tracedQuery) {
	sent := q.entry.Sending()
	sent.SQL, sent.Backslashes = q.sql, backslashEscapes(c.Conn, q.sql)
	for i, arg := range q.args {
		sent.AddArg(arg)
		if !querylog.IsPlain(arg) {
			holdValuer(&sent.Args[i])
		}
	}
	if opts := (pgxwire.Options{Mode: q.mode}); strings.Contains(q.sql, "$") { // or else it is a statement's name
		sent.Encoder = &c.params
		if opts.Describes() {
			oids, _ := c.params.find(q.sql)
			c.params.setTypes(sent, oids)
		}
	}
	q.entry.Hold()
}

// holdValuer leaves a Valuer for pgx to call first, in case it answers differently the second time.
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
	entry, end := q.entry, querylog.End{Tag: tag.String(), Err: err}
	if q.isCommit && end.Tag == "ROLLBACK" {
		end.Err = pgx.ErrTxCommitRollback // which pgx is about to return
	}
	if end.Err != nil {
		end.Tag = ""
		if q.mode == pgx.QueryExecModeCacheDescribe || q.mode == pgx.QueryExecModeDescribeExec {
			c.params.forget(q.sql) // with a name, it is described whenever pgx prepares it again
		}
	}
	*q = tracedQuery{}
	entry.Finish(end)
}
