package xlsx

import (
	"math"
	"strings"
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

const (
	dateFormat  = "yyyy-mm-dd"
	clockFormat = "hh:mm:ss"
	// millisFormat follows clockFormat for a time that has a fraction.
	millisFormat = ".000"
)

// parseTime reads a date or a timestamp that a cell can hold. The callers print it again and compare, since text from
// [export.Rows] may be in another style than the column says, and a guess could swap the day and the month.
func parseTime(text string, dateStyle textcodec.DateStyle) (_ column.WallTime, ok bool) {
	wall, ok := column.ParseWallTime(text, dateStyle)
	return wall, ok && firstTime <= wall.Local && wall.Local < endOfTime
}

func dateValue(text string, dateStyle textcodec.DateStyle) (_ value, ok bool) {
	var buf [32]byte
	wall, ok := parseTime(text, dateStyle)
	if !ok || string(dateStyle.AppendDate(buf[:0], int32((wall.Local-postgresEpoch)/day))) != text {
		return value{}, false
	}
	return value{content: float64((wall.Local - excelEpoch) / day), style: style{numberFormat: dateFormat}, width: len(dateFormat)}, true
}

// timestampValue keeps the clock time, and leaves out the zone of a timestamptz.
func timestampValue(text string, dateStyle textcodec.DateStyle) (_ value, ok bool) {
	var buf [48]byte
	wall, ok := parseTime(text, dateStyle)
	if !ok {
		return value{}, false
	}
	zone, ok := strings.CutPrefix(text, string(dateStyle.AppendTimestamp(buf[:0], (wall.Local-postgresEpoch)*1e6+wall.Micros)))
	hasZone := wall.HasOffset || dateStyle != textcodec.ISO && wall.Abbreviation != ""
	if !ok || zone != "" && !hasZone {
		return value{}, false
	}
	return clockValue(wall.Local-excelEpoch, wall.Micros, dateFormat+" "+clockFormat+millisFormat), true
}

// timeValue refuses 24:00:00, which a cell would show as 00:00:00.
func timeValue(text string) (_ value, ok bool) {
	t, err := time.Parse(time.TimeOnly, text)
	if err != nil || text[2] != ':' { // Parse takes an hour of one digit too
		return value{}, false
	}
	hour, minute, second := t.Clock()
	return clockValue(int64(hour*3600+minute*60+second), int64(t.Nanosecond()/1e3), clockFormat+millisFormat), true
}

// clockValue cuts a time to milliseconds. Rounding could show it in the next day, or the next year.
func clockValue(seconds, micros int64, numberFormat string) value {
	v := value{style: style{numberFormat: numberFormat}, width: len(numberFormat)} // later rows may have a fraction
	millis := micros / 1000
	if millis == 0 {
		v.style.numberFormat = strings.TrimSuffix(numberFormat, millisFormat)
	}
	v.content = daysOf(seconds*1000 + millis)
	return v
}

// daysOf returns a count of milliseconds as days, in the 15 digits to which excelize would cut it.
//
// It rounds up, since LibreOffice shows a time just under a whole second as the second before. From the year 4637 the
// last digit is worth 0.86 ms, and it rounds down where up would come nearer to the next millisecond.
func daysOf(millis int64) float64 {
	const dayMillis = day * 1000
	days, scale := float64(millis)/dayMillis, 1e15
	for whole := millis / dayMillis; whole > 0; whole /= 10 {
		scale /= 10
	}
	if up := math.Ceil(days*scale) / scale; (up-days)*dayMillis < 0.44 {
		return up
	}
	return math.Floor(days*scale) / scale
}
