package pgxtext

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/textcodec"
)

func (s *session) PID() uint32 { return s.conn.PgConn().PID() }

// Sending learns the parameters' types while the connection can still be asked, and puts stand-ins in place of
// Valuers. pgx still encodes what it sends, so nothing here can change that.
func (s *session) Sending(ctx context.Context, call backend.Call, sent *querylog.Sent) (backend.Call, error) {
	if s.conn.IsClosed() {
		return call, driver.ErrBadConn
	}
	var err error
	opts := s.optionsOf(call)
	if opts.Rewriter != nil {
		call, err = s.rewrite(ctx, call, opts)
		opts = s.optionsOf(call)
	}
	sent.SQL = call.SQL
	sent.Backslashes = backslashEscapes(s.conn, call.SQL)
	sent.AddArgs(call.Args[opts.count:])
	if err != nil || len(sent.Args) == 0 || !strings.Contains(call.SQL, "$") { // it may be the name of a prepared statement
		return call, err
	}
	sent.Encoder = &s.params
	if opts.described {
		// pgx keeps its own cache to itself, so the first use of a statement on a connection costs a round trip.
		oids, known := s.params.find(call.SQL)
		if call.Stmt != nil {
			oids, err = s.params.describe(ctx, s.conn, call.SQL, call.SQL) // the name that stdlib gives it
		} else if !known {
			oids, err = s.params.describe(ctx, s.conn, "", call.SQL)
		}
		s.params.setTypes(sent, oids)
		// Normally the statement runs anyway, so that pgx and its tracer meet the error themselves. But if the error
		// has ended the transaction or the connection, a second try would only report that.
		if err != nil && (s.conn.IsClosed() || !s.idle()) {
			return call, s.failed(call, err)
		}
		if len(oids) != len(sent.Args) {
			return call, nil
		}
	}
	call.Args = s.withStandIns(call.Args, sent)
	return call, nil
}

// withStandIns puts a stand-in in place of each Valuer, in sent and in the arguments that it returns.
// It leaves args as they are, since a wrapper around pgtext may still use them.
func (s *session) withStandIns(args []driver.NamedValue, sent *querylog.Sent) []driver.NamedValue {
	options := len(args) - len(sent.Args) // pgx's options come first
	cloned := false
	for i := range sent.Args {
		arg := &sent.Args[i]
		value, ok := standIn(s.conn.TypeMap(), arg.OID, arg.Value)
		if !ok {
			continue
		}
		if !cloned {
			args = slices.Clone(args)
			cloned = true
		}
		arg.Value = value
		args[options+i].Value = value
	}
	return args
}

// backslashEscapes reports whether sql has a backslash, and standard_conforming_strings is off.
func backslashEscapes(conn *pgx.Conn, sql string) bool {
	return strings.Contains(sql, `\`) && conn.PgConn().ParameterStatus("standard_conforming_strings") == "off"
}

// nativePlan asks for the formats that stdlib does, so that logging rows cannot change what Scan gets. If the zone's
// rules are not known the log prints times in UTC, which gives the right instant where a guess at the offset might not.
func (s *session) nativePlan(ctx context.Context, logsRows, mayAsk bool) (p scanPlan, err error) {
	p.formats = likeStdlib
	if !logsRows {
		return p, nil
	}
	p.Settings, err = s.wire.DateStyle(ctx, mayAsk)
	if err == nil {
		err = s.wire.AddZone(ctx, &p.Settings, mayAsk)
	}
	if p.Zone == nil {
		p.Zone = new(textcodec.Zone)
	}
	return p, err
}
