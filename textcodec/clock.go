package textcodec

import "math/bits"

// AppendTimeMicros appends a time given as in PostgreSQL's binary format: microseconds since midnight, up to and
// including 24:00:00. The result for a value outside that range is its duration, with a sign and as many hours as
// it takes.
func AppendTimeMicros(dst []byte, micros int64) []byte {
	size := uint64(micros)
	if micros < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds := size / 1e6
	if seconds >= 100*3600 {
		dst, seconds = AppendUint(dst, seconds/(100*3600)), seconds%(100*3600)
	}
	return appendClock(dst, uint32(seconds), uint32(size%1e6))
}

// AppendTimeTZMicros appends a timetz given as in PostgreSQL's binary format: microseconds since midnight,
// and an offset in seconds west of UTC, which is the opposite of Go's sign.
func AppendTimeTZMicros(dst []byte, micros int64, secondsWest int32) []byte {
	return appendOffset(AppendTimeMicros(dst, micros), -int64(secondsWest))
}

// clock returns "HH:MM:SS" for less than 100 hours.
//
// Each step has a field in its high half, and the fraction of that field in its low half. Rounding 2^32/3600 up adds
// less than a second in 100 hours.
func clock(total uint32) uint64 {
	hours := uint64(total) * (1<<32/3600 + 1)
	minutes := uint64(uint32(hours)) * 60
	seconds := uint64(uint32(minutes)) * 60
	return pair(uint32(hours>>32)) | ':'<<16 | pair(uint32(minutes>>32))<<24 | ':'<<40 | pair(uint32(seconds>>32))<<48
}

// minutesOfDay holds "HH:MM:00" for each minute of a day. The spare entries let a masked index go without a bounds check.
var minutesOfDay = func() (t [2048]uint64) {
	for i := range uint32(24 * 60) {
		t[i] = clock(60 * i)
	}
	return t
}()

// fraction returns ".ffffff" for micros < 1e6, and its length without trailing zeros: 0 if nothing is left.
// The eighth byte of the text is spoilt.
func fraction(micros uint32) (text uint64, length int) {
	millis, rest := divide(uint64(micros), 1e3)
	text = fractions[0][millis%1024] | fractions[1][rest%1024]
	return text, (bits.Len64(text|1) - 1) & 7
}

// fractions holds the milliseconds and the microseconds of ".ffffff", each in its place. In the top byte, the bit
// is set whose number is the length that those digits need. So the highest bit of both together gives the length.
var fractions = func() (t [2][1024]uint64) {
	for half := range t {
		for i, quad := range quads[:1000] {
			text := uint64(quad>>8) << (8 + 24*half)
			length := (bits.Len64(text&0x0f0f0f0f0f0f0f) + 7) / 8 // the low half of a digit's byte is its value
			t[half][i] = '.' | text | 1<<(56+length)
		}
	}
	return t
}()

func appendClock(dst []byte, seconds, micros uint32) []byte {
	text, length := fraction(micros)
	dst, b := extend(dst, 8+length)
	// The fraction is stored to end where the text ends. The clock then covers the bytes before it.
	le.PutUint64(b[length:], text<<(64-8*length))
	le.PutUint64(b, clock(seconds))
	return dst
}

// appendOffset appends +HH, +HH:MM or +HH:MM:SS, whichever is the shortest that is exact.
func appendOffset(dst []byte, secondsEast int64) []byte {
	sign, size := byte('+'), uint64(secondsEast)
	if secondsEast < 0 {
		sign, size = '-', -size
	}
	dst = appendPadded2(append(dst, sign), size/3600)
	if size%3600 != 0 {
		dst = appendPair(append(dst, ':'), uint32(size/60%60))
	}
	if size%60 != 0 {
		dst = appendPair(append(dst, ':'), uint32(size%60))
	}
	return dst
}
