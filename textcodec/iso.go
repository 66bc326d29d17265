package textcodec

// A suffix is an offset's text in the top bytes, and its length in the lowest. The zero suffix is no text.
type suffix uint64

const (
	utcSuffix suffix = 3 | '+'<<40 | '0'<<48 | '0'<<56
	// longSuffix stands for the rare offsets that have seconds or over two digits of hours.
	longSuffix suffix = 0xff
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
		return suffix(3 | sign<<40 | pair(hours)<<48)
	}
	return suffix(6 | sign<<16 | pair(hours)<<24 | ':'<<40 | pair(minutes)<<48)
}

// appendISO appends a timestamp in the ISO style. offset is added to the Unix time, and zone is its text.
// It is the quick way to what appendStamp writes, from March 1900 to February 2100 and for a dst with room to spare.
func appendISO(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	start, zoneLength := len(dst), int(uint8(zone))
	local := uint64(unix + offset + (unixDay-firstUsualDay)*secondsPerDay)
	if local >= usualDays*secondsPerDay || zoneLength > 6 || uint(start+32) > uint(cap(dst)) {
		return appendISOPlainly(dst, unix, micros, offset, zone)
	}
	b := (*[32]byte)(dst[start : start+32])

	// The zone and the fraction are stored to end in their places, and later stores cover what that spoils before them.
	text, length := fraction(micros)
	le.PutUint64(b[11+length+zoneLength:], uint64(zone))
	le.PutUint64(b[11+length:], text*toTop[length])
	dst = dst[:start+19+length+zoneLength]
	day, _ := divide(local>>7, secondsPerDay>>7) // both lose a factor of 128, to be within divide's bound
	// As in clock, the high half is the minute of the day, and the low half its fraction.
	minutes := uint64(uint32(local)-uint32(day)*secondsPerDay) * (1<<32/60 + 1)
	minute, second := minutes>>32, uint64(uint32(minutes))*60>>32
	year, monthDay := plainDate(1900, day)
	le.PutUint32(b[:], year)
	le.PutUint64(b[4:], monthDay)
	le.PutUint64(b[11:], minutesOfDay[minute%2048])
	le.PutUint16(b[17:], pairs[uint8(second)])
	return dst
}

// toTop moves that many low bytes of a word to its top. On amd64, multiplying is shorter than shifting by a variable.
var toTop = [8]uint64{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8}

// appendISOPlainly is a function of its own to keep appendISO's frame small.
//
//go:noinline
func appendISOPlainly(dst []byte, unix int64, micros uint32, offset int64, zone suffix) []byte {
	// Stand-ins such as 9999-12-31 are common. They get the same time on 1970-01-01, and then their own date over that.
	if day, second := floorDiv(unix+offset, secondsPerDay); day != 0 && uint64(day+unixDay-firstPlainDay) < plainDays {
		all := appendISO(dst, second-offset, micros, offset, zone)
		appendISODate(all[:len(dst)], day+unixDay)
		return all
	}
	return ISO.appendStamp(dst, stamp{unix: unix, micros: micros, offset: offset, zoned: zone != 0})
}

// appendISODate is the quick way to what appendDay writes, for the years 1 to 9999.
func appendISODate(dst []byte, day int64) []byte {
	if uint64(day-firstPlainDay) >= plainDays {
		return ISO.appendDay(dst, day)
	}
	year, monthDay := plainDate(0, uint64(day)+uint64(skippedLeapDays(uint32(day))))
	dst, b := extend(dst, 10)
	le.PutUint64(b[2:], monthDay<<16)
	le.PutUint32(b, year)
	return dst
}
