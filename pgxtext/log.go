package pgxtext

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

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
	call, err := s.rewrite(ctx, call)
	opts := s.optionsOf(call)
	sent.SQL, sent.Backslashes, sent.Args = call.SQL, backslashEscapes(s.conn), sent.Args[:0]
	for _, arg := range call.Args[opts.count:] {
		sent.AddArg(arg.Value)
	}
	if err != nil || len(sent.Args) == 0 || !strings.Contains(call.SQL, "$") { // it may be the name of a prepared statement
		return call, err
	}
	if opts.described {
		oids, err := s.describe(ctx, call)
		// Normally the statement runs anyway, so that pgx and its tracer meet the error themselves. But if the error
		// has ended the transaction or the connection, a second try would only report that.
		if err != nil && (s.conn.IsClosed() || !s.idle()) {
			return call, s.failed(call, err)
		}
		if len(oids) != len(sent.Args) {
			return call, nil
		}
		for i, oid := range oids {
			sent.Args[i].OID = oid
		}
	}
	sent.Encoder = &s.params
	given := &call.Args[0]
	for i, arg := range sent.Args {
		if value, ok := standIn(s.conn.TypeMap(), arg.OID, arg.Value); ok {
			if &call.Args[0] == given { // a wrapper around pgtext may still use the slice
				call.Args = slices.Clone(call.Args)
			}
			sent.Args[i].Value, call.Args[opts.count+i].Value = value, value
		}
	}
	return call, nil
}

func backslashEscapes(conn *pgx.Conn) bool {
	return conn.PgConn().ParameterStatus("standard_conforming_strings") == "off"
}

// describe returns the types of a statement's parameters. pgx keeps its own cache to itself, so the first use of
// a statement on a connection costs a round trip. It sends no SQL but the application's, and does not execute that.
func (s *session) describe(ctx context.Context, call backend.Call) (_ []uint32, err error) {
	if oids, ok := s.params.oids[call.SQL]; ok && call.Stmt == nil {
		return oids, nil
	}
	var description *pgconn.StatementDescription
	if call.Stmt != nil {
		description, err = s.conn.Prepare(ctx, call.SQL, call.SQL) // finds the one that stdlib prepared
	} else {
		description, err = s.conn.PgConn().Prepare(ctx, "", call.SQL, nil)
	}
	if err != nil {
		return nil, err
	}
	s.params.oids.Put(call.SQL, description.ParamOIDs)
	return description.ParamOIDs, nil
}

// nativePlan asks for the formats that stdlib does, so that logging rows cannot change what Scan gets. If the zone's
// rules are not known the log prints times in UTC, which gives the right instant where a guess at the offset might not.
func (s *session) nativePlan(ctx context.Context, logsRows, mayAsk bool) (p scanPlan, err error) {
	if p.formats = likeStdlib; !logsRows {
		return p, nil
	}
	if p.Settings, err = s.wire.DateStyle(ctx, mayAsk); err == nil {
		err = s.wire.AddZone(ctx, &p.Settings, mayAsk)
	}
	if p.Zone == nil {
		p.Zone = new(textcodec.Zone)
	}
	return p, err
}
