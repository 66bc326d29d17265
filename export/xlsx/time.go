package xlsx

import (
	"bytes"
	"math"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// A cell's time is a count of days, and these are in seconds since 1970.
const (
	day           = 24 * 60 * 60
	excelEpoch    = -25569 * day // 30 December 1899
	postgresEpoch = 10957 * day  // 1 January 2000
	// Excel takes 1900 for a leap year, so programs disagree on the days before 1 March.
	firstTime = excelEpoch + 61*day
	endOfTime = excelEpoch + 2958466*day // 1 January 10000
)

// addDateTime adds a date, or the clock time of a timestamp, and returns its width: 0 if a cell cannot hold it.
func (e *encoder) addDateTime(c *column.Encoder, text []byte) (width int) {
	seconds, micros, zone, ok := parseDateTime(c, text)
	if !ok || seconds < firstTime || seconds >= endOfTime {
		return 0
	}
	s, width := timestampStyle, len(timestampFormat+".000") // later rows may have a fraction
	switch {
	case c.Type == column.Date:
		s, width = dateStyle, len(time.DateOnly)
	case len(zone) > 0: // or two instants in the hour that a zone repeats would look the same
		if s, ok = e.zoneStyles[string(zone)]; !ok {
			if s, ok = e.format.styles.withZone(zone); !ok {
				return 0
			}
			e.zoneStyles[string(zone)] = s
		}
		width += len(zone)
	}
	e.addDays(s, seconds-excelEpoch, micros)
	return width
}

// parseDateTime returns the clock time in text, in seconds since 1970, and the zone that follows it.
func parseDateTime(c *column.Encoder, text []byte) (seconds, micros int64, zone []byte, ok bool) {
	if !c.FromGoValue && c.Style == textcodec.ISO && len(text) >= len(time.DateOnly) && text[4] == '-' {
		midnight := time.Date(number(text[:4]), time.Month(number(text[5:7])), number(text[8:10]), 0, 0, 0, 0, time.UTC)
		if ok = len(text) == len(time.DateOnly); !ok {
			seconds, micros, zone, ok = parseClock(text[len(time.DateOnly)+1:])
		}
		return midnight.Unix() + seconds, micros, zone, ok && !bytes.HasSuffix(text, []byte(" BC"))
	}

	// Other text is printed again and compared. It may not be in the column's style, and a guess could swap day and month.
	wall, ok := column.ParseWallTime(string(text), c.Style)
	printed := c.Style.AppendTimestamp(make([]byte, 0, 48), (wall.Local-postgresEpoch)*1e6+wall.Micros)
	if c.Type == column.Date {
		printed = c.Style.AppendDate(printed[:0], int32((wall.Local-postgresEpoch)/day))
	}
	const maxZone = 16 // it goes into a number format, which is short
	zone, same := bytes.CutPrefix(text, printed)
	hasZone := (wall.HasOffset || c.Style != textcodec.ISO && wall.Abbreviation != "") && len(zone) <= maxZone &&
		!bytes.ContainsFunc(zone, func(r rune) bool { return r < ' ' || r > '~' })
	return wall.Local, wall.Micros, zone, ok && same && (len(zone) == 0 || hasZone)
}

// parseClock reads a time of day before 24:00:00, which a cell would show as 00:00:00.
func parseClock(text []byte) (seconds, micros int64, rest []byte, ok bool) {
	if len(text) < len(time.TimeOnly) || text[2] != ':' || text[5] != ':' {
		return 0, 0, nil, false
	}
	hour, minute, second := number(text[:2]), number(text[3:5]), number(text[6:8])
	if rest = text[8:]; len(rest) > 1 && rest[0] == '.' {
		var fraction []byte
		fraction, rest = cutDigits(rest[1:])
		fraction = fraction[:min(6, len(fraction))]
		micros = int64(number(fraction)) * int64(math.Pow10(6-len(fraction)))
	}
	return int64(hour*3600 + minute*60 + second), micros, rest, hour < 24 && minute < 60 && second < 60
}

// number reads a few digits. For anything else it returns more than any field of a time can be.
func number(digits []byte) (n int) {
	for _, c := range digits {
		if c-'0' > 9 {
			return 99999
		}
		n = n*10 + int(c-'0')
	}
	return n
}

// addTime adds a time of day, and returns its width: 0 if a cell cannot hold it.
func (b *block) addTime(text []byte) (width int) {
	seconds, micros, rest, ok := parseClock(text)
	if !ok || len(rest) > 0 {
		return 0
	}
	b.addDays(timeStyle, seconds, micros)
	return len("hh:mm:ss.000")
}

// addDays adds a time as days, in the style s or in the one after it that shows milliseconds.
// It cuts the time to those, since rounding could show it in the next day, or the next year.
func (b *block) addDays(s style, seconds, micros int64) {
	millis := micros / 1000
	b.startCell(s+style(min(millis, 1)), startValue)
	b.xml = textcodec.AppendInt(b.xml, seconds/day)
	if millis += seconds % day * 1000; millis > 0 {
		// That makes 15 digits in our centuries. It rounds up, as LibreOffice shows a time just under a second as the one before.
		one := int64(1e10)
		if seconds < day {
			one = 1e15
		}
		point := len(b.xml)
		b.xml = textcodec.AppendInt(b.xml, one+(millis*(one/1e5)+863)/864) // a day has 864e5 milliseconds
		b.xml[point] = '.'
	}
	b.xml = append(b.xml, endValue...)
}
