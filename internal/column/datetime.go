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
	Date = define(Type{
		OID: 1082, Name: "date", arrayOID: 1182, Class: DateTime, Needs: DateStyle,
		appendText: appendDate, parse: parseDate, alphabet: isoAlphabet, binaryToJSON: dateToJSON, textToJSON: isoTextToJSON,
	})
	Timestamp = define(Type{
		OID: 1114, Name: "timestamp", arrayOID: 1115, Class: DateTime, Needs: DateStyle,
		appendText: appendTimestamp, parse: parseTimestamp, alphabet: isoAlphabet, binaryToJSON: timestampToJSON, textToJSON: isoTextToJSON,
		aliases: []string{"timestamp without time zone", "datetime"},
	})
	TimestampTZ = define(Type{
		OID: 1184, Name: "timestamptz", arrayOID: 1185, Class: DateTime, Needs: DateStyle | TimeZone,
		appendText: appendTimestampTZ, parse: parseTimestampTZ, alphabet: isoAlphabet, binaryToJSON: timestampTZToJSON, textToJSON: isoTextToJSON,
		aliases: []string{"timestamp with time zone"},
	})
	Time = define(Type{
		OID: 1083, Name: "time", arrayOID: 1183, appendText: appendTime, parse: parseTime, alphabet: clockAlphabet,
		aliases: []string{"time without time zone"},
	})
	TimeTZ = define(Type{
		OID: 1266, Name: "timetz", arrayOID: 1270, appendText: appendTimeTZ, alphabet: clockAlphabet,
		aliases: []string{"time with time zone"},
	})
)

// appendDate mirrors date_out. The value counts days from 2000-01-01.
func appendDate(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, wrongLength("date", raw)
	}
	return e.Style.AppendDate(dst, int32(be.Uint32(raw))), nil
}

// appendTimestamp mirrors timestamp_out. The value counts microseconds from the start of 2000.
func appendTimestamp(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, wrongLength("timestamp", raw)
	}
	return e.Style.AppendTimestamp(dst, int64(be.Uint64(raw))), nil
}

// appendTimestampTZ mirrors timestamptz_out. The value counts microseconds from the start of 2000 in UTC, and is
// printed in the session's zone.
func appendTimestampTZ(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 || e.Zone == nil {
		return dst, timestampTZError(raw)
	}
	return e.Style.AppendTimestampTZ(dst, int64(be.Uint64(raw)), e.Zone), nil
}

func timestampTZError(raw []byte) error {
	if len(raw) != 8 {
		return wrongLength("timestamptz", raw)
	}
	return errors.New("pgtext: a timestamptz came in binary, and the session's time zone rules are not known")
}

// appendTime mirrors time_out. The value counts microseconds from midnight.
func appendTime(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, wrongLength("time", raw)
	}
	return textcodec.AppendTimeMicros(dst, int64(be.Uint64(raw))), nil
}

// appendTimeTZ mirrors timetz_out. The value is a time, and then an offset in seconds west of UTC.
func appendTimeTZ(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 12 {
		return dst, wrongLength("timetz", raw)
	}
	return textcodec.AppendTimeTZMicros(dst, int64(be.Uint64(raw)), int32(be.Uint32(raw[8:]))), nil
}
