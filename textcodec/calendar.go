package textcodec

import "time"

const (
	secondsPerDay = 86400

	// postgresEpoch is 2000-01-01 in Unix seconds, and postgresDay in days since 1970, as all days are counted here.
	postgresEpoch = postgresDay * secondsPerDay
	postgresDay   = 10957
)

// A date is a day as PostgreSQL names it, with no year 0.
type date struct {
	year       uint64
	month, day uint32
	weekday    uint32 // from Sunday
	bc         bool
}

func dateOf(day int64) date {
	t := time.Unix(day*secondsPerDay, 0).UTC()
	year, month, monthDay := t.Date()
	d := date{year: uint64(year), month: uint32(month), day: uint32(monthDay), weekday: uint32(t.Weekday())}
	if year <= 0 {
		d.year = uint64(1 - year)
		d.bc = true
	}
	return d
}

func (d *date) appendYear(dst []byte) []byte {
	return appendPair(appendPadded2(dst, d.year/100), uint32(d.year%100))
}

func (d *date) appendEra(dst []byte) []byte {
	if d.bc {
		return append(dst, " BC"...)
	}
	return dst
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient = a / b
	remainder = a % b
	negative := remainder >> 63
	return quotient + negative, remainder + b&negative
}
