package textcodec

import "time"

// AppendTimestampTZ appends t as a timestamptz in t's own zone, such as 2024-01-01 05:30:00.25+05:30.
// Like the other encoders of a time.Time, it drops what is finer than a microsecond.
func AppendTimestampTZ(dst []byte, t time.Time) []byte {
	// This is appendISO for UTC, which is spared a call and all the work on an offset.
	start := len(dst)
	seconds := usualSeconds(t.Unix())
	if t.Location() != time.UTC || seconds >= usualDays*secondsPerDay || uint(start+32) > uint(cap(dst)) {
		return appendInOwnZone(dst, t)
	}
	b := (*[32]byte)(dst[start : start+32])
	tables := iso
	text, length := tables.fraction(microsOf(t))
	length = tables.putEnd(b, text, length, utcSuffix)
	tables.putDate(b, tables.putClock(b, seconds))
	return dst[:start+length]
}

func appendInOwnZone(dst []byte, t time.Time) []byte {
	offset := offsetOf(t)
	return appendISO(dst, t.Unix(), microsOf(t), offset, suffixOf(offset))
}

// AppendTimestamp appends the date and time that t shows in its own zone, as a timestamp without time zone.
func AppendTimestamp(dst []byte, t time.Time) []byte {
	return appendISO(dst, t.Unix(), microsOf(t), offsetOf(t), 0)
}

// AppendDate appends the date that t shows in its own zone.
func AppendDate(dst []byte, t time.Time) []byte {
	days, _ := floorDiv(t.Unix()+offsetOf(t), secondsPerDay)
	return appendISODate(dst, days)
}

// AppendTime appends the time of day that t shows in its own zone. For 24:00:00 use [AppendTimeMicros].
func AppendTime(dst []byte, t time.Time) []byte {
	_, seconds := floorDiv(t.Unix()+offsetOf(t), secondsPerDay)
	return appendClock(dst, uint32(seconds), microsOf(t))
}

// AppendTimeTZ appends the time of day that t shows in its own zone, and that zone's offset.
func AppendTimeTZ(dst []byte, t time.Time) []byte {
	return appendOffset(AppendTime(dst, t), offsetOf(t))
}

func microsOf(t time.Time) uint32 { return uint32(t.Nanosecond()) / 1e3 }

func offsetOf(t time.Time) int64 {
	_, offset := t.Zone()
	return int64(offset)
}
