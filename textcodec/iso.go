package textcodec

// A suffix is an offset's text in the low bytes, and its length in the top byte. The zero suffix is no text.
type suffix uint64

const (
	utcSuffix suffix = '+' | '0'<<8 | '0'<<16 | 3<<56
	// longSuffix stands for the rare offsets that have seconds or over two digits of hours.
	longSuffix suffix = 0xff << 56
)

func suffixOf(secondsEast int64) suffix {
	sign, size := uint64('+'), uint64(secondsEast)
	if secondsEast < 0 {
		sign, size = '-', -size
	}
	if size >= 100*3600 || size%60 != 0 {
		return longSuffix
	}
	hours, minutes := uint32(size)/3600, uint32(size)/60%60
	if minutes == 0 {
		return suffix(sign | pair(hours)<<8 | 3<<56)
	}
	return suffix(sign | pair(hours)<<8 | ':'<<24 | pair(minutes)<<32 | 6<<56)
}

// appendISO appends a timestamp in the ISO style. offset is added to the Unix time, and zone is its text.
// It is the quick way to what appendStamp writes, for the years 1 to 9999 and a dst with room for any of them.
func appendISO(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	start := len(dst)
	local := uint64(unix + offset + unixDay*secondsPerDay)
	if local-firstPlainDay*secondsPerDay >= plainDays*secondsPerDay || zone == longSuffix || cap(dst)-start < 32 {
		return appendISOPlainly(dst, unix, micros, offset, zone)
	}
	b := (*[32]byte)(dst[start : start+32])
	text, length := fraction(micros)
	length &= 7 // as it is anyway; this drops the bounds checks

	// The fraction is stored to end in its place, and the stores after it cover the bytes that this spoils before it.
	le.PutUint64(b[11+length:], text<<(-8*length&63))
	if zone != 0 {
		le.PutUint16(b[19+length:], uint16(zone))
		b[21+length] = byte(zone >> 16)
		if zone >= 6<<56 {
			le.PutUint32(b[21+length:], uint32(zone>>16))
		}
	}
	dst = dst[:start+19+length+int(zone>>56)]
	day := local / secondsPerDay
	year, monthDay := plainDate(uint32(day))
	le.PutUint32(b[:], year)
	le.PutUint64(b[4:], monthDay)
	le.PutUint64(b[11:], clock(uint32(local-day*secondsPerDay)))
	return dst
}

// appendISOPlainly is a function of its own to keep appendISO's frame small.
//
//go:noinline
func appendISOPlainly(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	return ISO.appendStamp(dst, stamp{unix: unix, micros: micros, offset: offset, zoned: zone != 0})
}

// appendISODate is the quick way to what appendDay writes, for the years 1 to 9999.
func appendISODate(dst []byte, day int64) []byte {
	if uint64(day-firstPlainDay) >= plainDays {
		return ISO.appendDay(dst, day)
	}
	year, monthDay := plainDate(uint32(day))
	dst, b := extend(dst, 10)
	le.PutUint64(b[2:], monthDay<<16)
	le.PutUint32(b, year)
	return dst
}
