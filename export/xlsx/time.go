package xlsx

import (
	"bytes"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// A cell's time is a count of days, and these are in seconds since 1970.
const (
	day        = 24 * 60 * 60
	excelEpoch = -25569 * day // 30 December 1899
	// Excel takes 1900 for a leap year, so programs disagree on the days before 1 March.
	firstTime = excelEpoch + 61*day
	endOfTime = excelEpoch + 2958466*day // 1 January 10000
)

// addDateTime adds a date, or the clock time of a timestamp, and returns its width: 0 if a cell cannot hold it.
func (e *encoder) addDateTime(c *column.Encoder, text []byte) (width int, dropped bool) {
	clock, zone, ok := parseDateTime(c, text)
	seconds := clock.Unix()
	if !ok || seconds < firstTime || seconds >= endOfTime {
		return 0, false
	}
	s, width := timestampStyle, len(timestampFormat+".000") // later rows may have a fraction
	switch {
	case c.Type == column.Date:
		s, width = dateStyle, len(time.DateOnly)
	case len(zone) > 0: // or two instants in the hour that a zone repeats would look the same
		if s, ok = e.format.styles.withZone(zone); !ok {
			return 0, false
		}
		width += len(zone)
	}
	return width, e.addDays(s, seconds-excelEpoch, clock.Nanosecond())
}

// The layouts of a date and of a timestamp in each DateStyle. A year BC or of five digits does not fit them.
var layouts = [...]struct{ date, timestamp string }{
	textcodec.ISO:         {time.DateOnly, time.DateTime},
	textcodec.SQLMDY:      {"01/02/2006", "01/02/2006 15:04:05"},
	textcodec.SQLDMY:      {"02/01/2006", "02/01/2006 15:04:05"},
	textcodec.PostgresMDY: {"01-02-2006", "Mon Jan 02 15:04:05 2006"},
	textcodec.PostgresDMY: {"02-01-2006", "Mon 02 Jan 15:04:05 2006"},
	textcodec.German:      {"02.01.2006", "02.01.2006 15:04:05"},
}

// parseDateTime returns the clock time in text, as if in UTC, and the zone that follows it.
// Text in another style than the column's is not ok, since a guess could swap the day and the month.
func parseDateTime(c *column.Encoder, text []byte) (clock time.Time, zone []byte, ok bool) {
	layout, end, alphabet := layouts[c.Style].timestamp, len(text), "+-:0123456789"
	switch sign := bytes.LastIndexAny(text, "+-"); {
	case c.Type == column.Date:
		layout = layouts[c.Style].date
	case c.Style == textcodec.ISO && sign > len(time.DateOnly):
		end = sign
	case c.Style != textcodec.ISO && c.Type == column.TimestampTZ:
		end, alphabet = max(0, bytes.LastIndexByte(text, ' ')), alphabet+" ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	}
	const maxZone = 16 // it goes into a number format, which is short
	clock, err := time.Parse(layout, string(text[:end]))
	zone = text[end:]
	return clock, zone, err == nil && len(zone) <= maxZone && len(bytes.TrimLeft(zone, alphabet)) == 0
}

// addTime adds a time of day, and returns its width: 0 for 24:00:00, which a cell would show as 00:00:00.
func (b *block) addTime(text []byte) (width int, dropped bool) {
	t, err := time.Parse(time.TimeOnly, string(text))
	if err != nil || text[2] != ':' { // Parse takes an hour of one digit too
		return 0, false
	}
	hour, minute, second := t.Clock()
	return len("hh:mm:ss.000"), b.addDays(timeStyle, int64(hour*3600+minute*60+second), t.Nanosecond())
}

// addDays adds a time as days, in the style s or in the one after it that shows milliseconds.
//
// It keeps the microseconds, unless a double is too coarse for them or showing them would round the time into the next
// day. Then it cuts the time to milliseconds, and reports whether that dropped digits.
func (b *block) addDays(s style, seconds int64, nanos int) (dropped bool) {
	const (
		fineDays  = 1 << 16       // up to June 2079, doubles are at most 0.63 µs apart
		lastShown = day*1e6 - 500 // from this microsecond on, a day's time is shown as midnight
	)
	days, micros := seconds/day, seconds%day*1e6+int64(nanos/1e3)
	if days >= fineDays || micros >= lastShown {
		micros, dropped = micros-micros%1e3, micros%1e3 > 0
	}
	b.startCell(s+style(min(nanos, 1)), startValue)
	if b.xml = textcodec.AppendInt(b.xml, days); micros > 0 {
		// one is a day in units of the last decimal. Rounding is up, as LibreOffice shows a time just under a second as the one before.
		one := int64(1e12)
		if days >= fineDays {
			one = 1e10
		}
		point := len(b.xml)
		b.xml = textcodec.AppendInt(b.xml, one+(micros*(one/1e8)+863)/864) // a day has 864e8 microseconds
		b.xml[point] = '.'
	}
	b.xml = append(b.xml, endValue...)
	return dropped
}
