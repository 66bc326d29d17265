package textcodec

import "math/bits"

// The usual days are those from March 1900 to February 2100, in which every fourth year has a leap day.
const (
	firstUsualDay = -25508
	usualDays     = 73049
	leapCycle     = 4*365 + 1 // from 1 March, so that the leap day comes last
)

// usualSeconds counts a Unix time from the first usual day. An earlier one wraps around to far beyond the last.
func usualSeconds(unix int64) uint64 { return uint64(unix - firstUsualDay*secondsPerDay) }

// isoTables holds the pieces of a timestamp's text. In one struct they need only one address between them.
// Spare entries let a masked index go without a bounds check, and each method is small enough to be inlined.
type isoTables struct {
	years     [256]uint32  // "1900" and on
	monthDays [2048]uint64 // for each day of a leapCycle, a byte that counts the New Years so far, and "-MM-DD "
	minutes   [2048]uint64 // "HH:MM:00" for each minute of a day
	seconds   [256]uint16  // "SS", by 256ths of a minute

	// fractions holds the milliseconds and the microseconds of ".ffffff", each in its place. In the top byte, the bit
	// is set whose number is the length that those digits need. So the highest bit of both together gives the length.
	fractions [2][1024]uint64
	// toTop moves that many low bytes of a word to its top. On amd64, multiplying is shorter than shifting by a variable.
	toTop [8]uint64
}

var iso = newISOTables()

func newISOTables() *isoTables {
	t := &isoTables{years: [256]uint32(quads[1900:])}
	for i := range int64(leapCycle) {
		d := dateOf(firstUsualDay + i)
		t.monthDays[i] = (d.year - 1900) | '-'<<8 | pair(d.month)<<16 | '-'<<32 | pair(d.day)<<40 | ' '<<56
	}
	for i := range uint32(24 * 60) {
		t.minutes[i] = clock(60 * i)
	}
	for i := range t.seconds {
		t.seconds[i] = pairs[(60*i+128)/256] // the nearest second
	}
	for half := range t.fractions {
		for i, quad := range quads[:1000] {
			text := uint64(quad>>8) << (8 + 24*half)
			length := (bits.Len64(text&0x0f0f0f0f0f0f0f) + 7) / 8 // the low half of a digit's byte is its value
			t.fractions[half][i] = '.' | text | 1<<(56+length)
		}
	}
	for i := range t.toTop {
		t.toTop[i] = 1 << (64 - 8*i)
	}
	return t
}

// fraction returns ".ffffff" for micros < 1e6, and its length without trailing zeros: 0 if nothing is left.
// The eighth byte of the text is spoilt.
func (t *isoTables) fraction(micros uint32) (text uint64, length int) {
	millis := micros / 1e3
	text = t.fractions[0][millis%1024] | t.fractions[1][(micros-1e3*millis)%1024]
	return text, (bits.Len64(text|1) - 1) & 7
}

// putEnd stores a fraction and a zone after a timestamp's seconds, and returns the timestamp's length.
// Each is stored to end in its place, so putClock must then cover what that spoils before them.
func (t *isoTables) putEnd(b *[32]byte, fraction uint64, length int, zone suffix) int {
	both := length + int(zone&7)
	le.PutUint64(b[11+both:], uint64(zone))
	le.PutUint64(b[11+length:], fraction*t.toTop[length])
	return 19 + both
}

// putClock stores the time of day of some usualSeconds, and returns their day.
func (t *isoTables) putClock(b *[32]byte, seconds uint64) (day uint64) {
	day, _ = divide(seconds>>7, secondsPerDay>>7) // both lose a factor of 128, to be within divide's bound
	// As in clock, the high half is the minute of the day, and the low half its fraction.
	minutes := uint64(uint32(seconds)-uint32(day)*secondsPerDay) * (1<<32/60 + 1)
	le.PutUint64(b[11:], t.minutes[minutes>>32%2048])
	le.PutUint16(b[17:], t.seconds[uint32(minutes)>>24])
	return day
}

// putDate stores "YYYY-MM-DD " for a day that counts from the first usual one.
func (t *isoTables) putDate(b *[32]byte, day uint64) {
	year, monthDay := t.date(day)
	le.PutUint64(b[3:], monthDay)
	le.PutUint32(b[:], year)
}

// date returns such a day's "YYYY", and its entry in monthDays.
func (t *isoTables) date(day uint64) (year uint32, monthDay uint64) {
	cycles, rest := divide(day, leapCycle)
	monthDay = t.monthDays[rest%2048]
	return t.years[uint8(4*cycles+monthDay)], monthDay
}
