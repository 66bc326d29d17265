package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// lib/pq parses the server's text into Go values, which is slow and loses the session's spelling. So an export puts its
// statement inside a SELECT of timestamptz_send(c) and its like, whose results are byteas that lib/pq leaves alone.

func (s *pqSession) Export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	r := &exportRows{Plan: source.Plan{Query: q}, args: call.Args, session: s, finished: true}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.stopCutting = source.CutAfterGrace(r.ctx, s.Cut)
	var err error
	if !q.Bare {
		err = r.plan()
	}
	if err = cmp.Or(err, ctx.Err()); err == nil { // lib/pq would send the statement all the same
		err = r.start()
	}
	if err != nil {
		r.Close()
		return nil, r.Failed(err)
	}
	return r, nil
}

// plan begins the export's own transaction if it needs one, and decides what SQL to run.
func (r *exportRows) plan() error {
	var fields []source.Field
	// With a context that can end, lib/pq would start a goroutine only to cancel what is over at once.
	err := r.AskSettings(context.WithoutCancel(r.ctx), func(ctx context.Context, sql string) (values []string, _ error) {
		inTransaction, err := r.session.inTransaction(ctx)
		if err != nil {
			return nil, err
		} else if r.ReadOnly = !inTransaction; !r.ReadOnly {
			return r.session.Ask(ctx, sql)
		}
		sql = source.Begin + "; " + sql
		if values, fields, err = r.askAndDescribe(sql); values != nil || err != nil {
			return values, err
		}
		return r.session.Ask(ctx, sql)
	})
	statement, canNest := r.Statement()
	// The server describes only a single statement, but lib/pq runs several if they have no arguments.
	needsTypes := r.Query.Typed != nil || (r.Query.Describe || r.Query.JSON) && !sqlscan.HasSeveralStatements(r.Query.SQL)
	if err != nil || !canNest && len(r.args) == 0 && !needsTypes {
		return err
	}
	if fields == nil {
		if fields, err = r.describe(); err != nil || fields == nil {
			return err
		}
	}
	// A rule can keep a statement that writes out of a WITH, so such a one is not nested for speed alone.
	if err := r.Choose(r.ctx, r.session, &r.session.zones, fields, canNest && !statement.Writes); err != nil || !canNest {
		return err
	}
	// lib/pq takes results in binary only for a query that has arguments, or is prepared. A prepared one would wait for
	// ever on a stalled network once it is cancelled, so the query is given an argument.
	always, args := "true", r.args
	if len(args) == 0 {
		always, args = "$1", []driver.NamedValue{{Ordinal: 1, Value: true}}
	}
	if r.nested = r.Nest(statement, always, func(c *column.Column, sql string) string {
		switch t := c.Type; {
		case t == column.UUID || t.Class == column.Integer && !isInt(t):
			c.Binary = false // lib/pq gives their text
		case c.Binary && (isInt(t) || t == column.Bytea):
			return "(" + sql + ")" // lib/pq takes them in binary, but only from a statement with an argument
		case c.Binary:
			return "pg_catalog." + t.SendFunction() + "(" + sql + ")"
		case isParsed(t) && (!statement.Writes || !r.canReprint(t)):
			return sql + "::pg_catalog.text"
		case isParsed(t):
			c.Binary, r.Watched = t == column.Bytea, r.Watched|t.Needs&^column.TimeZone
		}
		return sql
	}); r.nested {
		r.args = args
	}
	return nil
}

func (r *exportRows) start() (err error) {
	r.inner, err = backend.Query(r.ctx, r.session.conn, backend.Call{SQL: r.Query.SQL, Args: r.args})
	if errors.Is(err, driver.ErrBadConn) && !r.Query.Bare {
		// database/sql would run the statement again. A connection that was dead already has failed in plan.
		return errLostConnection
	} else if err != nil {
		return err
	}
	r.finished, r.row = false, make([]driver.Value, len(r.inner.Columns()))
	if err := r.SetColumns(fieldsOf(r.inner)); err != nil || r.nested {
		return err
	}
	return r.checkParsed()
}

// checkParsed is for a statement that is not nested, whose values are printed from what lib/pq has made of them.
func (r *exportRows) checkParsed() error {
	for i := range r.Columns {
		if c := &r.Columns[i]; isParsed(c.Type) {
			c.Binary = c.Type == column.Bytea
			if r.Query.Bare {
				continue
			}
			if r.Watched |= c.Type.Needs &^ column.TimeZone; !r.canReprint(c.Type) {
				return fmt.Errorf("export: lib/pq loses the text of column %q under this session's %s, and the statement cannot be put "+
					"inside a SELECT: cast the column to text, or use pgx", c.Name, session.NamesOf(c.Type.Needs &^ column.TimeZone)[0])
			}
		}
	}
	return nil
}

func isInt(t *column.Type) bool { return t == column.Int2 || t == column.Int4 || t == column.Int8 }

// isParsed reports whether lib/pq makes a Go value of the type, in which the session's spelling is lost.
func isParsed(t *column.Type) bool {
	return t.Class == column.DateTime || t.Class == column.Float || t == column.Time || t == column.TimeTZ || t == column.Bytea
}

// canReprint reports whether the client prints such a Go value as the server did. A time keeps its offset.
func (r *exportRows) canReprint(t *column.Type) bool {
	return t.Needs&^(r.Followed.Known|column.TimeZone) == 0 && (t.Class != column.DateTime || r.Followed.Style == textcodec.ISO)
}
