package pgxtext

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/servererror"
)

// TracePrepareStart implements [pgx.PrepareTracer].
func (t *Tracer) TracePrepareStart(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareStartData) context.Context {
	c := t.stateOf(conn)
	if c.inOwnPrepare {
		return ctx
	}
	c.preparing = data
	if !c.inCall {
		c.followTx(ctx)
		c.prepareEntry = c.log.Start(ctx, data.SQL)
	}
	return ctx
}

// TracePrepareEnd implements [pgx.PrepareTracer]. It logs a failure, and otherwise learns the parameters' types.
func (t *Tracer) TracePrepareEnd(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareEndData) {
	c := t.stateOf(conn)
	if c.inOwnPrepare {
		return
	}
	name, sql := c.preparing.Name, c.preparing.SQL
	entry := c.prepareEntry
	c.preparing = pgx.TracePrepareStartData{}
	c.prepareEntry = nil
	tr := t.traceOf(ctx, conn)

	if data.Err != nil {
		entry.Finish(querylog.End{Err: data.Err})
		// The call that needed the statement is over too. pgx reports no end if that was a CopyFrom.
		c.inCall = false
		if tr != nil && tr.isCopy {
			c.finish(&tr.query, pgconn.CommandTag{}, data.Err)
		}
		return
	}
	entry.Discard()
	delete(c.named, name)
	if name != "" && name != sql && !c.inCall { // the many names in pgx's cache would crowd out the application's
		c.named.Put(name, sql)
	}
	if !t.opts.MayNeedArgs() {
		return
	}

	// pgx hands over a named statement's description at no cost. An unnamed one takes a round trip, which is worth it
	// only for a query that is waiting to log its arguments.
	queryWaits := tr != nil && tr.query.mode != 0 && len(tr.query.args) > 0
	_, known := c.params.find(sql)
	if known && data.AlreadyPrepared || name == "" && (known || !queryWaits) {
		return
	}
	c.inOwnPrepare = true
	_, err := c.params.describe(ctx, conn, name, sql)
	c.inOwnPrepare = false
	if err == nil && queryWaits {
		c.send(&tr.query)
	}
}

// wasDeallocated reports whether a statement has failed with err because its name is no longer prepared.
//
// pgx tells a tracer nothing of Deallocate, and afterwards takes the name for SQL. The server refuses that as a syntax
// error, unless pgx has already refused the arguments.
func (c *tracedConn) wasDeallocated(name string, err error) bool {
	const syntaxError = "42601"
	if code := servererror.Code(err); code != "" && code != syntaxError {
		return false
	}
	sql, ok := c.named[name]
	if !ok {
		return true
	}
	// Prepare succeeds at once if pgx still has the statement. Otherwise the context keeps it from sending anything.
	cancelled, cancel := context.WithCancel(context.Background())
	cancel()
	c.inOwnPrepare = true
	_, err = c.Prepare(cancelled, name, sql)
	c.inOwnPrepare = false
	return err != nil
}
