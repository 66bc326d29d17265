package pgxtext

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// A scanPlan says which types come in binary for Scan, and how to print them.
type scanPlan struct {
	column.Settings
	formats pgx.QueryResultFormatsByOID
	// textTimes says that times may come as text where the bare driver would get binary.
	textTimes bool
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

func (s *session) plan(ctx context.Context, call backend.Call, opts options) (p scanPlan, err error) {
	switch {
	case call.Native:
		return s.nativePlan(ctx, call.LogsRows, call.LogsRows && opts.described && s.idle())
	case !opts.described:
		return scanPlan{formats: noBinary}, nil
	}
	// Inside a transaction a query of pgtext's own could fail, or take the transaction's snapshot too soon.
	mayAsk := s.idle()
	p = scanPlan{formats: noTimes, textTimes: true}
	if p.Settings, err = s.wire.DateStyle(ctx, mayAsk); err != nil || call.ServerText {
		p.formats = onlyBytea
		return p, err
	}
	err = s.wire.AddZone(ctx, &p.Settings, mayAsk)
	switch {
	case p.Known&column.TimeZone != 0:
		p.formats = likeStdlib
	case p.Known&column.DateStyle != 0:
		p.formats = localTimes
	}
	return p, err
}
