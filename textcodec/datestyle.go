package textcodec

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A DateStyle is a way to print dates: an output style, with the field order where that matters.
type DateStyle uint8

// The styles, each with its text for 3 February 2021.
const (
	ISO         DateStyle = iota // 2021-02-03 04:05:06+01
	SQLMDY                       // 02/03/2021 04:05:06 CET
	SQLDMY                       // 03/02/2021 04:05:06 CET
	PostgresMDY                  // Wed Feb 03 04:05:06 2021 CET
	PostgresDMY                  // Wed 03 Feb 04:05:06 2021 CET
	German                       // 03.02.2021 04:05:06 CET
)

// ParseDateStyle reads a DateStyle setting as the server reports it, such as "ISO, MDY".
// The order may be left out for ISO and German, whose output does not depend on it.
func ParseDateStyle(setting string) (DateStyle, error) {
	style, order, hasOrder := strings.Cut(setting, ",")
	is := func(field, word string) bool { return strings.EqualFold(strings.TrimSpace(field), word) }
	dayFirst := is(order, "DMY")
	knownOrder := dayFirst || is(order, "MDY") || is(order, "YMD")
	switch {
	case hasOrder && !knownOrder:
	case is(style, "ISO"):
		return ISO, nil
	case is(style, "German"):
		return German, nil
	case is(style, "SQL") && dayFirst:
		return SQLDMY, nil
	case is(style, "SQL") && hasOrder:
		return SQLMDY, nil
	case is(style, "Postgres") && dayFirst:
		return PostgresDMY, nil
	case is(style, "Postgres") && hasOrder:
		return PostgresMDY, nil
	}
	return ISO, errors.New("DateStyle " + strconv.Quote(setting) +
		": want ISO, SQL, Postgres or German, a comma, and MDY, DMY or YMD")
}

// AppendDate appends a date given as days since 2000-01-01. The least and greatest int32 are the infinities.
func (s DateStyle) AppendDate(dst []byte, days int32) []byte {
	switch {
	case days == math.MinInt32 || days == math.MaxInt32:
		return appendInfinity(dst, days < 0)
	case s == ISO:
		return appendISODate(dst, int64(days)+postgresDay)
	}
	return s.appendDay(dst, int64(days)+postgresDay)
}

// AppendTimestamp appends a timestamp given as microseconds since 2000-01-01 00:00:00.
// The least and greatest int64 are the infinities.
func (s DateStyle) AppendTimestamp(dst []byte, micros int64) []byte {
	if micros == math.MinInt64 || micros == math.MaxInt64 {
		return appendInfinity(dst, micros < 0)
	}
	seconds, rest := floorDiv(micros, 1e6)
	if s == ISO {
		return appendISO(dst, seconds+postgresEpoch, uint32(rest), 0, 0)
	}
	return s.appendStamp(dst, stamp{unix: seconds + postgresEpoch, micros: uint32(rest)})
}

// AppendTimestampTZ appends a timestamptz, given as microseconds since 2000-01-01 00:00:00 UTC, in the zone z.
// The least and greatest int64 are the infinities.
func (s DateStyle) AppendTimestampTZ(dst []byte, micros int64, z *Zone) []byte {
	// The quick way is for the years that the zone's index covers. It counts from a whole second before the first of
	// them, so that it can divide without a sign. Any earlier value wraps around to a time far beyond the index.
	const lead = 1 << 32 // seconds
	if s == ISO && z != nil && z.table != nil {
		shifted := uint64(micros) + lead*1e6
		unix := int64(shifted/1e6) - lead + postgresEpoch
		if i, ok := z.table.Indexed(unix); ok {
			return appendISO(dst, unix, uint32(shifted%1e6), z.periods[i].offset, z.periods[i].suffix)
		}
	}
	return s.appendTimestampTZPlainly(dst, micros, z)
}

func (s DateStyle) appendTimestampTZPlainly(dst []byte, micros int64, z *Zone) []byte {
	if micros == math.MinInt64 || micros == math.MaxInt64 {
		return appendInfinity(dst, micros < 0)
	}
	seconds, rest := floorDiv(micros, 1e6)
	unix := seconds + postgresEpoch
	p := z.at(unix)
	if s == ISO {
		return appendISO(dst, unix, uint32(rest), p.offset, p.suffix)
	}
	return s.appendStamp(dst, stamp{unix: unix, micros: uint32(rest), offset: p.offset, abbrev: p.abbrev, zoned: true})
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, "-infinity"...)
	}
	return append(dst, "infinity"...)
}
