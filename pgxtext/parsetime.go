package pgxtext

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// binaryTime turns the server's text for a date or timestamp back into its binary value.
func (r *rows) binaryTime(t column.Type, text string) ([]byte, error) {
	var days, micros int64
	switch text {
	case "infinity":
		days, micros = math.MaxInt32, math.MaxInt64
	case "-infinity":
		days, micros = math.MinInt32, math.MinInt64
	default:
		wall, ok := parseWallTime(text, r.plan.style)
		if !ok {
			return nil, fmt.Errorf("pgtext: cannot read %q as a %v", text, t)
		}
		if !wall.iso && r.parsedUnder == "" {
			r.parsedUnder = r.session.timeSettings()
		}
		if t == column.TimestampTZ && !wall.hasOffset {
			var err error
			if wall.offset, err = r.session.offsetOf(r.ctx, wall); err != nil {
				return nil, fmt.Errorf("pgtext: cannot tell the instant of %q; set DateStyle to ISO: %w", text, err)
			}
		}
		seconds := wall.local - wall.offset - postgresEpoch
		days, micros = seconds/day, seconds*1e6+wall.micros
	}
	if t == column.Date {
		return binary.BigEndian.AppendUint32(nil, uint32(days)), nil
	}
	return binary.BigEndian.AppendUint64(nil, uint64(micros)), nil
}

func (s *session) timeSettings() string {
	return s.conn.PgConn().ParameterStatus("DateStyle") + " in " + s.conn.PgConn().ParameterStatus("TimeZone")
}

// A wallTime is what a date or timestamp's text says.
type wallTime struct {
	local, micros  int64 // local counts seconds since 1970 on the wall clock
	offset         int64
	hasOffset, iso bool
	abbreviation   string
}

// parseWallTime reads any DateStyle. The text shows which it is, but for the order of day and month.
func parseWallTime(text string, style textcodec.DateStyle) (w wallTime, ok bool) {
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
		if w.iso = first > 2; w.iso {
			year, month, dayOfMonth = month, dayOfMonth, year
		} else if dayFirst {
			month, dayOfMonth = dayOfMonth, month
		}
		clock = next(" ")
	}
	w.abbreviation = text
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
		w.offset, w.hasOffset = seconds(clock[i+1:]), true
		if clock[i] == '-' {
			w.offset = -w.offset
		}
		clock = clock[:i]
	}
	clock, fraction, _ := strings.Cut(clock, ".")
	w.micros = int64(number((fraction + "000000")[:6]))
	w.local = time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() + seconds(clock)
	return w, ok
}
