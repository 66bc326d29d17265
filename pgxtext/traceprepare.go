package pgxtext

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/querylog"
)

// TracePrepareStart implements [pgx.PrepareTracer].
func (t *Tracer) TracePrepareStart(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareStartData) context.Context {
	c, ok := conn.PgConn().CustomData()[t.key].(*tracedConn)
	if ok && c.describing {
		return ctx
	}
	if tr := t.traceOf(ctx, conn); tr != nil {
		tr.conn.preparing = data
		return ctx
	}
	c = t.connOf(ctx, conn)
	c.preparing, c.prepare = data, c.log.Start(ctx, data.SQL)
	return ctx
}

// TracePrepareEnd implements [pgx.PrepareTracer]. It logs a failure, and otherwise learns the parameters' types.
func (t *Tracer) TracePrepareEnd(ctx context.Context, conn *pgx.Conn, data pgx.TracePrepareEndData) {
	c, ok := conn.PgConn().CustomData()[t.key].(*tracedConn)
	if !ok || c.describing {
		return
	}
	tr, entry, name, sql := t.traceOf(ctx, conn), c.prepare, c.preparing.Name, c.preparing.SQL
	c.prepare, c.preparing = nil, pgx.TracePrepareStartData{}
	if data.Err != nil {
		entry.Finish(querylog.End{Err: data.Err})
		if tr != nil && tr.isCopy { // pgx reports no end of a CopyFrom whose table it cannot describe
			c.finish(&tr.query, pgconn.CommandTag{}, data.Err)
		}
		return
	}
	entry.Discard()
	if name != "" && name != sql && !strings.HasPrefix(name, "stmtcache_") { // pgx's cache has names of that form
		c.named.Put(name, sql)
	}
	// pgx hands over a named statement's description at no cost. An unnamed one takes a round trip, which cannot
	// well fail where pgx's has just succeeded.
	wanted := tr != nil && tr.query.mode != 0 && len(tr.query.args) > 0
	if _, known := c.params.find(sql); !t.opts.MayNeedArgs() || data.AlreadyPrepared && known || name == "" && (known || !wanted) {
		return
	}
	c.describing = true
	_, err := c.params.describe(ctx, conn, name, sql)
	if c.describing = false; err == nil && wanted {
		c.send(&tr.query)
	}
}
