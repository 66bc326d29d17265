package column

import (
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

const (
	clockAlphabet = digits + ":.+-"
	isoAlphabet   = clockAlphabet + " BCinfty"
)

// The dates, the timestamps and the times of day.
var (
	Date      = define(Type{OID: 1082, Name: "date", Class: DateTime, Needs: DateStyle, appendText: appendDate, alphabet: isoAlphabet})
	Timestamp = define(Type{
		OID: 1114, Name: "timestamp", Class: DateTime, Needs: DateStyle, appendText: appendTimestamp, alphabet: isoAlphabet,
		aliases: []string{"timestamp without time zone", "datetime"},
	})
	TimestampTZ = define(Type{
		OID: 1184, Name: "timestamptz", Class: DateTime, Needs: DateStyle | TimeZone, appendText: appendTimestampTZ, alphabet: isoAlphabet,
		aliases: []string{"timestamp with time zone"},
	})
	Time   = define(Type{OID: 1083, Name: "time", appendText: appendTime, alphabet: clockAlphabet, aliases: []string{"time without time zone"}})
	TimeTZ = define(Type{OID: 1266, Name: "timetz", appendText: appendTimeTZ, alphabet: clockAlphabet, aliases: []string{"time with time zone"}})
)

// appendDate mirrors the server's date_out. The value counts days from 2000-01-01.
func appendDate(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, e.wrongLength(raw)
	}
	return e.Style.AppendDate(dst, int32(be.Uint32(raw))), nil
}

// appendTimestamp mirrors timestamp_out. The value counts microseconds from the start of 2000.
func appendTimestamp(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, e.wrongLength(raw)
	}
	return e.Style.AppendTimestamp(dst, int64(be.Uint64(raw))), nil
}

var errNoZone = errors.New("pgtext: a timestamptz came in binary, and the session's time zone rules are not known")

// appendTimestampTZ mirrors timestamptz_out. The value counts microseconds from the start of 2000 in UTC, and is
// printed in the session's zone.
func appendTimestampTZ(e *Encoder, dst, raw []byte) ([]byte, error) {
	switch {
	case len(raw) != 8:
		return dst, e.wrongLength(raw)
	case e.Zone == nil:
		return dst, errNoZone
	}
	return e.Style.AppendTimestampTZ(dst, int64(be.Uint64(raw)), e.Zone), nil
}

func appendTime(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendTimeMicros(dst, int64(be.Uint64(raw))), nil
}

func appendTimeTZ(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 12 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendTimeTZMicros(dst, int64(be.Uint64(raw)), int32(be.Uint32(raw[8:]))), nil
}
