package pgxtext

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// A wireSet is a set of column types.
type wireSet uint32

const (
	integerTypes wireSet = 1<<column.Bool | 1<<column.Int2 | 1<<column.Int4 | 1<<column.Int8 | 1<<column.Uint4
	floatTypes   wireSet = 1<<column.Float4 | 1<<column.Float8
	byteaType    wireSet = 1 << column.Bytea
	localTypes   wireSet = 1<<column.Date | 1<<column.Timestamp
	zonedType    wireSet = 1 << column.TimestampTZ
	intervalType wireSet = 1 << column.Interval

	// stdlibTypes are those that pgx's stdlib takes in binary. Scan asks for no others.
	stdlibTypes = integerTypes | floatTypes | byteaType | localTypes | zonedType
	// exportTypes pay in binary too when the server is the bottleneck, and depend on no setting.
	// numeric does not pay: it is decimal already, so its text costs the server no more than its binary form.
	exportTypes wireSet = 1<<column.UUID | 1<<column.Time | 1<<column.TimeTZ
)

func (w wireSet) has(t column.Type) bool { return w&(1<<t) != 0 }

// A plan says which types come in binary, and how to print them. A type comes as text whenever that is in doubt.
type plan struct {
	binary wireSet
	style  textcodec.DateStyle
	zone   *textcodec.Zone
	// textTimes says that times may come as text where the bare driver would get binary.
	textTimes bool
}

func (s *session) plan(ctx context.Context, call backend.Call, opts options) (p plan, err error) {
	switch {
	case call.Native:
		return plan{binary: stdlibTypes}, nil
	case !opts.described || call.ServerText && call.Export != nil:
		return plan{}, nil
	case call.ServerText:
		// Scan gives a bytea's bytes, not its text.
		p.style, _, err = s.dateStyle(ctx, s.idle())
		return plan{binary: byteaType, style: p.style, textTimes: true}, err
	case call.Export == nil:
		p, err = s.planTimes(ctx, s.idle())
		p.binary |= integerTypes | floatTypes | byteaType
		return p, err
	}
	if p, err = s.planTimes(ctx, true); err != nil {
		return p, err
	}
	p.binary |= integerTypes | exportTypes
	if s.printsIntervalsAsWeDo() {
		p.binary |= intervalType
	}
	if !s.skipsProbe[call.SQL] {
		var types wireSet
		types, err = s.typesWithDefaultOutput(ctx)
		p.binary |= types
	}
	return p, err
}

// planTimes plans for dates and timestamps. mayAsk allows queries of our own.
func (s *session) planTimes(ctx context.Context, mayAsk bool) (plan, error) {
	style, known, err := s.dateStyle(ctx, mayAsk)
	p := plan{style: style, textTimes: true}
	if !known {
		return p, err
	}
	p.binary = localTypes
	if p.zone, err = s.zone(ctx, style, mayAsk); p.zone != nil {
		p.binary |= zonedType
	}
	return p, err
}

// styleSetting remembers how the reported DateStyle was read.
type styleSetting struct {
	reported string
	style    textcodec.DateStyle
	known    bool
}

func (s *session) dateStyle(ctx context.Context, mayAsk bool) (_ textcodec.DateStyle, known bool, _ error) {
	reported := s.conn.PgConn().ParameterStatus("DateStyle")
	if reported == s.style.reported {
		return s.style.style, s.style.known, nil
	}
	style, err := textcodec.ParseDateStyle(reported)
	if err != nil {
		// A pooler reports a startup parameter as the client spelled it, perhaps without the order.
		if !mayAsk {
			return style, false, nil
		}
		shown, askErr := s.ask(ctx, "SHOW DateStyle")
		if askErr != nil {
			return style, false, askErr
		}
		style, err = textcodec.ParseDateStyle(shown[0])
	}
	s.style = styleSetting{reported, style, err == nil}
	return style, err == nil, nil
}

// printsIntervalsAsWeDo needs PostgreSQL 17, which gave two finite values the meaning of infinity.
func (s *session) printsIntervalsAsWeDo() bool {
	pg := s.conn.PgConn()
	major, _, _ := strings.Cut(pg.ParameterStatus("server_version"), ".")
	version, err := strconv.Atoi(major)
	return err == nil && version >= 17 && pg.ParameterStatus("IntervalStyle") == "postgres"
}

func (s *session) resultFormats(binary wireSet) pgx.QueryResultFormatsByOID {
	formats, ok := s.formats[binary]
	if ok {
		return formats
	}
	formats = pgx.QueryResultFormatsByOID{}
	for t := column.Type(0); binary>>t != 0; t++ {
		if binary.has(t) {
			for _, oid := range t.OIDs() {
				formats[oid] = pgx.BinaryFormatCode
			}
		}
	}
	s.formats.put(binary, formats)
	return formats
}
