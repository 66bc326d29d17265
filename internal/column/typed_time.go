package column

import (
	"bytes"
	"math"
	"time"
)

// The binary forms count from the start of 2000.
const (
	DaysFrom1970To2000 = 10957
	MicrosPerDay       = 86400e6
)

func parseDate(dst, text []byte) ([]byte, bool) {
	if sign, ok := infinity(text); ok {
		return be.AppendUint32(dst, uint32(math.MaxInt32^sign)), true
	}
	r := isoReader{text: text}
	days := r.date()
	return be.AppendUint32(dst, uint32(days)), r.done() && days < math.MaxInt32 && days > math.MinInt32
}

func parseTime(dst, text []byte) ([]byte, bool) {
	r := isoReader{text: text}
	micros := r.clock()
	return be.AppendUint64(dst, uint64(micros)), r.done()
}

func parseTimestamp(dst, text []byte) ([]byte, bool)   { return parseMoment(dst, text, false) }
func parseTimestampTZ(dst, text []byte) ([]byte, bool) { return parseMoment(dst, text, true) }

func parseMoment(dst, text []byte, hasOffset bool) ([]byte, bool) {
	if sign, ok := infinity(text); ok {
		return be.AppendUint64(dst, uint64(math.MaxInt64^sign)), true
	}
	r := isoReader{text: text}
	days := r.date()
	r.expect(' ')
	micros := r.clock()
	if hasOffset {
		micros -= r.offset()
	}
	const maxDays = math.MaxInt64/int64(MicrosPerDay) - 2 // which leaves room for the clock and the offset
	return be.AppendUint64(dst, uint64(days*MicrosPerDay+micros)), r.done() && max(days, -days) <= maxDays
}

// infinity returns 0 for infinity, which is the greatest integer, and -1 for -infinity, which is its complement.
func infinity(text []byte) (sign int64, ok bool) {
	if string(text) == "-infinity" {
		return -1, true
	}
	return 0, string(text) == "infinity"
}

// An isoReader takes the fields of a time in the ISO DateStyle from the start of text. Package time reads no year past
// 9999 or before 1.
type isoReader struct {
	text []byte
	bad  bool
}

func (r *isoReader) done() bool { return !r.bad && len(r.text) == 0 }

func (r *isoReader) skip(c byte) bool {
	found := startsWith(r.text, c)
	if found {
		r.text = r.text[1:]
	}
	return found
}

func (r *isoReader) expect(c byte) { r.bad = !r.skip(c) || r.bad }

// number reads from fewest to most digits, and returns them and their count.
func (r *isoReader) number(fewest, most int) (v, n int) {
	for ; n < most && n < len(r.text) && isDigit(r.text[n]); n++ {
		v = 10*v + int(r.text[n]-'0')
	}
	r.text = r.text[n:]
	r.bad = r.bad || n < fewest
	return v, n
}

// twoDigits reads a number of at most limit.
func (r *isoReader) twoDigits(limit int) int {
	v, _ := r.number(2, 2)
	r.bad = r.bad || v > limit
	return v
}

// date returns days since 2000. It also takes the era, from the end of the text.
func (r *isoReader) date() int64 {
	var bc bool
	r.text, bc = bytes.CutSuffix(r.text, []byte(" BC"))
	year, _ := r.number(4, 7)
	r.bad = r.bad || year == 0
	if bc {
		year = 1 - year
	}
	r.expect('-')
	month := time.Month(r.twoDigits(12))
	r.expect('-')
	date := time.Date(year, month, r.twoDigits(31), 0, 0, 0, 0, time.UTC)
	r.bad = r.bad || date.Month() != month // as after the 30th of February
	return date.Unix()/86400 - DaysFrom1970To2000
}

// clock returns microseconds since midnight.
func (r *isoReader) clock() int64 {
	hours := r.twoDigits(24)
	r.expect(':')
	minutes := r.twoDigits(59)
	r.expect(':')
	micros := int64(hours*3600+minutes*60+r.twoDigits(59)) * 1e6
	if r.skip('.') {
		fraction, n := r.number(1, 6)
		micros += int64(fraction) * int64(math.Pow10(6-n))
	}
	r.bad = r.bad || micros > MicrosPerDay
	return micros
}

// offset returns microseconds east of Greenwich.
func (r *isoReader) offset() int64 {
	unit := int64(3600e6)
	if r.skip('-') {
		unit = -unit
	} else {
		r.expect('+')
	}
	micros := int64(r.twoDigits(23)) * unit
	for i := 0; i < 2 && r.skip(':'); i++ {
		unit /= 60
		micros += int64(r.twoDigits(59)) * unit
	}
	return micros
}
