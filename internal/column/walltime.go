package column

import (
	"strconv"
	"strings"
	"time"

	"github.com/pgtext/pgtext/textcodec"
)

// A WallTime is what a date or timestamp's text says.
type WallTime struct {
	// Local counts seconds since 1970 on the wall clock, and Micros is the fraction.
	Local, Micros int64
	// Offset is in seconds east of Greenwich. Only a timestamptz in the ISO style has one.
	Offset         int64
	HasOffset, ISO bool
	// Abbreviation is what the other styles have in its place.
	Abbreviation string
}

// ParseWallTime reads any DateStyle. The text shows which it is, but for the order of day and month.
func ParseWallTime(text string, style textcodec.DateStyle) (w WallTime, ok bool) {
	text, bc := strings.CutSuffix(text, " BC")
	ok = true
	number := func(s string) int {
		n, err := strconv.ParseUint(s, 10, 24)
		ok = ok && err == nil
		return int(n)
	}
	next := func(separators string) (field string) {
		i := strings.IndexAny(text, separators)
		if i < 0 {
			field, text = text, ""
		} else {
			field, text = text[:i], text[i+1:]
		}
		return field
	}

	var year, month, dayOfMonth int
	var clock string
	if text != "" && text[0] > '9' { // Wed Feb 03 04:05:06 2021
		_, name, digits := next(" "), next(" "), next(" ")
		if name < digits {
			name, digits = digits, name
		}
		month = strings.Index(" JanFebMarAprMayJunJulAugSepOctNovDec", name)/3 + 1
		dayOfMonth, clock, year = number(digits), next(" "), number(next(" "))
	} else {
		first := strings.IndexAny(text, "-/.")
		dayFirst := first > 0 && text[first] == '.' || style == textcodec.SQLDMY || style == textcodec.PostgresDMY
		month, dayOfMonth, year = number(next("-/.")), number(next("-/.")), number(next(" "))
		if w.ISO = first > 2; w.ISO {
			year, month, dayOfMonth = month, dayOfMonth, year
		} else if dayFirst {
			month, dayOfMonth = dayOfMonth, month
		}
		clock = next(" ")
	}
	w.Abbreviation = text
	if bc {
		year = 1 - year
	}

	seconds := func(hms string) (total int64) {
		text = hms
		for unit := int64(3600); text != "" && unit > 0; unit /= 60 {
			total += unit * int64(number(next(":")))
		}
		return total
	}
	if i := strings.IndexAny(clock, "+-"); i >= 0 {
		w.Offset, w.HasOffset = seconds(clock[i+1:]), true
		if clock[i] == '-' {
			w.Offset = -w.Offset
		}
		clock = clock[:i]
	}
	clock, fraction, _ := strings.Cut(clock, ".")
	w.Micros = int64(number((fraction + "000000")[:6]))
	w.Local = time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() + seconds(clock)
	return w, ok
}
