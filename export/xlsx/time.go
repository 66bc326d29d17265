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
func (e *encoder) addDateTime(c *column.Encoder, text []byte) (width int) {
	clock, zone, ok := parseDateTime(c, text)
	seconds := clock.Unix()
	if !ok || seconds < firstTime || seconds >= endOfTime {
		return 0
	}
	s, width := timestampStyle, len(timestampFormat+".000") // later rows may have a fraction
	switch {
	case c.Type == column.Date:
		s, width = dateStyle, len(time.DateOnly)
	case len(zone) > 0: // or two instants in the hour that a zone repeats would look the same
		if s, ok = e.format.styles.withZone(zone); !ok {
			return 0
		}
		width += len(zone)
	}
	e.addDays(s, seconds-excelEpoch, clock.Nanosecond())
	return width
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
func (b *block) addTime(text []byte) (width int) {
	t, err := time.Parse(time.TimeOnly, string(text))
	if err != nil || text[2] != ':' { // Parse takes an hour of one digit too
		return 0
	}
	hour, minute, second := t.Clock()
	b.addDays(timeStyle, int64(hour*3600+minute*60+second), t.Nanosecond())
	return len("hh:mm:ss.000")
}

// addDays adds a time as days, in the style s or in the one after it that shows milliseconds.
// It cuts the time to those, since rounding could show it in the next day, or the next year.
func (b *block) addDays(s style, seconds int64, nanos int) {
	millis := int64(nanos / 1e6)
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
