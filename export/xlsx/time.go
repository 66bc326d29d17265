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

// timestampWidth leaves room for a fraction, which later rows may have.
const timestampWidth = len(timestampFormat + ".000")

// addDateTime adds a date, or the clock time of a timestamp, and returns its width: 0 if a cell cannot stand for it.
func (e *encoder) addDateTime(c *column.Column, text []byte) (width int, dropped bool) {
	clock, label, ok := parseDateTime(&c.Encoder, text)
	seconds := clock.Unix()
	if !ok || seconds < firstTime || seconds >= endOfTime {
		return 0, false
	}
	if c.Type == column.Date {
		return len(time.DateOnly), e.addDays(dateStyle, seconds-excelEpoch, 0)
	}
	if len(label) > 0 {
		e.format.zone.setName(c.ZoneName)
		if !e.format.zone.isPlain(seconds, label) {
			return 0, false
		}
	}
	return timestampWidth, e.addDays(timestampStyle, seconds-excelEpoch, clock.Nanosecond())
}

// The layouts of a date and of a timestamp in each DateStyle but ISO. A year BC or of five digits does not fit them.
var layouts = [...]struct{ date, timestamp string }{
	textcodec.SQLMDY:      {"01/02/2006", "01/02/2006 15:04:05"},
	textcodec.SQLDMY:      {"02/01/2006", "02/01/2006 15:04:05"},
	textcodec.PostgresMDY: {"01-02-2006", "Mon Jan 02 15:04:05 2006"},
	textcodec.PostgresDMY: {"02-01-2006", "Mon 02 Jan 15:04:05 2006"},
	textcodec.German:      {"02.01.2006", "02.01.2006 15:04:05"},
}

// parseDateTime returns the clock time in text, as if in UTC, and the offset or abbreviation that follows it.
// Text in another style than the column's is not ok, since a guess could swap the day and the month.
func parseDateTime(c *column.Encoder, text []byte) (clock time.Time, label []byte, ok bool) {
	const (
		abbrevBytes = "+-:0123456789 ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		maxLabel    = 16
	)
	if c.Style == textcodec.ISO {
		clock, label, ok = parseISO(text, c.Type != column.Date)
		return clock, label, ok && isOffset(label)
	}
	layout, end := layouts[c.Style].timestamp, len(text)
	switch c.Type {
	case column.Date:
		layout = layouts[c.Style].date
	case column.TimestampTZ:
		end = max(0, bytes.LastIndexByte(text, ' '))
	}
	clock, err := time.Parse(layout, string(text[:end]))
	label = text[end:]
	return clock, label, err == nil && len(label) <= maxLabel && len(bytes.TrimLeft(label, abbrevBytes)) == 0
}

// isOffset reports whether label is empty, or is an offset such as -05, +05:30 or -04:56:02.
func isOffset(label []byte) bool {
	if len(label) == 0 {
		return true
	}
	isSigned := label[0] == '+' || label[0] == '-'
	return isSigned && len(label)%3 == 0 && hasShape(label[1:], "00:00:00"[:min(len(label)-1, 8)])
}

// hasShape reports whether text is like shape, in which 0 stands for any digit.
func hasShape(text []byte, shape string) bool {
	if len(text) != len(shape) {
		return false
	}
	for i, c := range text {
		if c != shape[i] && (shape[i] != '0' || !isDigit(c)) {
			return false
		}
	}
	return true
}

// parseISO reads a date, and then perhaps a time, and returns the rest of the text. It is several times as quick as
// time.Parse.
func parseISO(text []byte, hasTime bool) (clock time.Time, rest []byte, ok bool) {
	shape := "0000-00-00"
	if hasTime {
		shape = "0000-00-00 00:00:00"
	}
	if len(text) < len(shape) || !hasShape(text[:len(shape)], shape) {
		return clock, nil, false
	}
	rest = text[len(shape):]
	pair := func(i int) int { return 10*int(text[i]-'0') + int(text[i+1]-'0') }
	month, dayOfMonth := time.Month(pair(5)), pair(8)
	date := time.Date(100*pair(0)+pair(2), month, dayOfMonth, 0, 0, 0, 0, time.UTC)
	alwaysExists := 1 <= month && month <= 12 && 1 <= dayOfMonth && dayOfMonth <= 28
	if !alwaysExists && date.Month() != month { // time.Date makes March of the 30th of February
		return clock, nil, false
	}
	if !hasTime {
		return date, rest, len(rest) == 0
	}

	nanos := 0
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		var fraction []byte
		fraction, rest = cutDigits(rest[1:])
		for i := range 9 {
			nanos *= 10
			if i < len(fraction) {
				nanos += int(fraction[i] - '0')
			}
		}
	}
	hour, minute, second := pair(11), pair(14), pair(17)
	clock = time.Unix(date.Unix()+int64(hour*3600+minute*60+second), int64(nanos))
	return clock, rest, hour < 24 && minute < 60 && second < 60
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
		dropped = micros%1e3 > 0
		micros -= micros % 1e3
	}
	b.startCell(s+style(min(nanos, 1)), startValue)
	b.xml = textcodec.AppendInt(b.xml, days)
	if micros > 0 {
		// one is a day in units of the last decimal. Adding it keeps the fraction's leading zeros, and the point takes the
		// place of its 1. Rounding is up, as LibreOffice shows a time just under a second as the one before.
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
