package column

import (
	"math"

	"github.com/pgtext/pgtext/textcodec"
)

// Interval is printed on the client only in the default IntervalStyle.
var Interval = define(Type{
	OID: 1186, Name: "interval", arrayOID: 1187, Needs: IntervalStyle,
	appendText: appendInterval, alphabet: clockAlphabet + " yearsmondifinty",
})

// appendInterval mirrors interval_out.
func appendInterval(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 16 {
		return dst, wrongLength("interval", raw)
	}
	return appendIntervalFields(dst, int64(be.Uint64(raw)), int32(be.Uint32(raw[8:])), int32(be.Uint32(raw[12:]))), nil
}

// appendIntervalFields writes an interval as PostgreSQL 17 and later do with IntervalStyle = postgres.
// Earlier servers have no infinities, and print those two values as finite.
func appendIntervalFields(dst []byte, micros int64, days, months int32) []byte {
	switch {
	case micros == math.MaxInt64 && days == math.MaxInt32 && months == math.MaxInt32:
		return append(dst, "infinity"...)
	case micros == math.MinInt64 && days == math.MinInt32 && months == math.MinInt32:
		return append(dst, "-infinity"...)
	}
	var last int64 // the last field written, or 0
	separate := func(v int64) {
		if last != 0 {
			dst = append(dst, ' ')
		}
		if last < 0 && v > 0 {
			dst = append(dst, '+')
		}
		last = v
	}
	field := func(v int32, unit string) {
		if v == 0 {
			return
		}
		separate(int64(v))
		dst = append(textcodec.AppendInt(dst, int64(v)), unit...)
		if v != 1 {
			dst = append(dst, 's')
		}
	}
	field(months/12, " year")
	field(months%12, " mon")
	field(days, " day")
	if micros != 0 || last == 0 {
		separate(micros)
		dst = textcodec.AppendTimeMicros(dst, micros)
	}
	return dst
}
