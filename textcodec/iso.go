package textcodec

// A suffix is an offset's text in the top bytes, and its length in the lowest. The zero suffix is no text.
type suffix uint64

const (
	utcSuffix suffix = 3 | '+'<<40 | '0'<<48 | '0'<<56
	// longSuffix stands for the rare offsets that have seconds or over two digits of hours.
	longSuffix suffix = 0xff
)

func suffixOf(secondsEast int64) suffix {
	sign := uint64('+')
	size := uint64(secondsEast)
	if secondsEast < 0 {
		sign = '-'
		size = -size
	}
	if size >= 100*3600 || size%60 != 0 {
		return longSuffix
	}
	hours := uint32(size) / 3600
	minutes := uint32(size) / 60 % 60
	if minutes == 0 {
		return suffix(3 | sign<<40 | pair(hours)<<48)
	}
	return suffix(6 | sign<<16 | pair(hours)<<24 | ':'<<40 | pair(minutes)<<48)
}

// appendISO appends a timestamp in the ISO style. offset is added to the Unix time, and zone is its text.
// It is the quick way to what appendStamp writes, for the usual days and a dst with room to spare.
func appendISO(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	start := len(dst)
	seconds := usualSeconds(unix + offset)
	if seconds >= usualDays*secondsPerDay || uint8(zone) > 6 || uint(start+32) > uint(cap(dst)) {
		return appendISOPlainly(dst, unix, micros, offset, zone)
	}
	b := (*[32]byte)(dst[start : start+32])
	tables := iso
	text, length := tables.fraction(micros)
	length = tables.putEnd(b, text, length, zone)
	tables.putDate(b, tables.putClock(b, seconds))
	return dst[:start+length]
}

// appendISOPlainly is a function of its own to keep appendISO's frame small.
//
//go:noinline
func appendISOPlainly(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	return ISO.appendStamp(dst, stamp{unix: unix, micros: micros, offset: offset, zoned: zone != 0})
}

// appendISODate is the quick way to what appendDay writes, for the usual days.
func appendISODate(dst []byte, day int64) []byte {
	usual := uint64(day - firstUsualDay)
	if usual >= usualDays {
		return ISO.appendDay(dst, day)
	}
	year, monthDay := iso.date(usual)
	dst, b := extend(dst, 10)
	le.PutUint64(b[2:], monthDay<<8)
	le.PutUint32(b, year)
	return dst
}
