package textcodec

// AppendTimeMicros appends a time given as in PostgreSQL's binary format: microseconds since midnight, up to and
// including 24:00:00. The result for a value outside that range is its duration, with a sign and as many hours as
// it takes.
func AppendTimeMicros(dst []byte, micros int64) []byte {
	size := uint64(micros)
	if micros < 0 {
		dst = append(dst, '-')
		size = -size
	}
	seconds := size / 1e6
	if seconds >= 100*3600 {
		dst = AppendUint(dst, seconds/(100*3600))
		seconds %= 100 * 3600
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

func appendClock(dst []byte, seconds, micros uint32) []byte {
	text, length := iso.fraction(micros)
	dst, b := extend(dst, 8+length)
	// The fraction is stored to end where the text ends. The clock then covers the bytes before it.
	le.PutUint64(b[length:], text<<(64-8*length))
	le.PutUint64(b, clock(seconds))
	return dst
}

// appendOffset appends +HH, +HH:MM or +HH:MM:SS, whichever is the shortest that is exact.
func appendOffset(dst []byte, secondsEast int64) []byte {
	sign := byte('+')
	size := uint64(secondsEast)
	if secondsEast < 0 {
		sign = '-'
		size = -size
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
