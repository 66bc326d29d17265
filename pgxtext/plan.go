package pgxtext

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// A scanPlan says which types come in binary for Scan, and how to print them.
type scanPlan struct {
	column.Settings
	formats pgx.QueryResultFormatsByOID
	// zoneName is the session's TimeZone before the statement, if the client prints in it.
	zoneName string
	// unreadableTimes says that times may come as text that pgx cannot decode, where the bare driver would get binary.
	unreadableTimes bool
}

// Scan asks for binary only where pgx's stdlib does, so that both decode the same bytes. It asks for less if the
// client could not print a type.
var (
	noBinary   = inBinary(nil)
	onlyBytea  = inBinary(nil, column.Bytea) // Scan gives a bytea's bytes, not its text
	noTimes    = inBinary(onlyBytea, column.Bool, column.Int2, column.Int4, column.Int8, column.OID, column.XID, column.CID, column.Float4, column.Float8)
	localTimes = inBinary(noTimes, column.Date, column.Timestamp)
	likeStdlib = inBinary(localTimes, column.TimestampTZ)
)

func inBinary(base pgx.QueryResultFormatsByOID, more ...*column.Type) pgx.QueryResultFormatsByOID {
	formats := pgx.QueryResultFormatsByOID{}
	maps.Copy(formats, base)
	for _, t := range more {
		formats[t.OID] = pgx.BinaryFormatCode
	}
	return formats
}

// onlyUntouched takes the server's text for all that Scan prints, and leaves the other columns as stdlib has them.
func onlyUntouched(untouched backend.Types) pgx.QueryResultFormatsByOID {
	if untouched == 0 {
		return onlyBytea
	}
	formats := maps.Clone(likeStdlib)
	maps.DeleteFunc(formats, func(oid uint32, _ int16) bool { return !untouched.Has(column.TypeOfOID(oid)) })
	return formats
}

// plan chooses the formats of a query's result.
func (s *session) plan(ctx context.Context, call backend.Call, opts options) (scanPlan, error) {
	switch {
	case call.Native:
		return s.nativePlan(ctx, call.LogsRows, call.LogsRows && opts.described && s.idle())
	case !opts.described:
		return scanPlan{formats: noBinary}, nil
	case call.Untouched&backend.Times != 0: // Scan prints no times, so no setting matters to it
		p, err := s.nativePlan(ctx, call.LogsRows, call.LogsRows && s.idle())
		if call.ServerText {
			p.formats = onlyUntouched(call.Untouched)
		}
		return p, err
	}
	return s.planTimes(ctx, call)
}

// planTimes is for a Scan that prints times. They come in binary only if the client can follow the session's settings.
func (s *session) planTimes(ctx context.Context, call backend.Call) (scanPlan, error) {
	// Inside a transaction a query of pgtext's own could fail, or take the transaction's snapshot too soon.
	mayAsk := s.idle()
	settings, err := s.wire.DateStyle(ctx, mayAsk)
	if err != nil {
		return scanPlan{}, err
	}
	p := scanPlan{Settings: settings}
	styleUnknown := sqlscan.MentionsSetConfig(call.SQL) || p.Known&column.DateStyle == 0
	switch {
	case call.ServerText:
		p.formats = onlyUntouched(call.Untouched)
	case styleUnknown:
		p.formats = noTimes
	default:
		err = s.wire.AddZone(ctx, &p.Settings, mayAsk)
		if p.Zone != nil {
			p.formats = likeStdlib
			p.zoneName = s.conn.PgConn().ParameterStatus("TimeZone")
			return p, err
		}
		p.formats = localTimes
	}
	p.unreadableTimes = styleUnknown || p.Style != textcodec.ISO
	return p, err
}

var errSettingChanged = errors.New("pgtext: the statement has run, but DateStyle or TimeZone changed meanwhile, " +
	"so its times were printed in the earlier setting; for a statement that changes them, use WithServerText")

// checkPrinted fails if one of the settings that text was printed with is not as planned. The server reports
// a new value only after the rows, whether a function has set it or the configuration has been reloaded.
func (s *session) checkPrinted(ctx context.Context, p *scanPlan, printed column.Setting) error {
	if printed&column.DateStyle == 0 {
		return nil
	}
	now, _ := s.wire.DateStyle(ctx, false) // it cannot fail, since it may not ask
	styleChanged := now.Known == 0 || now.Style != p.Style
	zoneChanged := printed&column.TimeZone != 0 && !strings.EqualFold(s.conn.PgConn().ParameterStatus("TimeZone"), p.zoneName)
	if styleChanged || zoneChanged {
		return errSettingChanged
	}
	return nil
}
