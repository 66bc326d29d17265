package textcodec

// A stamp is a point in time, with the offset and the abbreviation that a zone has for it.
type stamp struct {
	unix   int64
	micros uint32
	offset int64
	abbrev string
	zoned  bool // print the offset or the abbreviation
}

const (
	weekdayNames = "SunMonTueWedThuFriSat"
	monthNames   = "JanFebMarAprMayJunJulAugSepOctNovDec"
	maxAbbrev    = 10 // the server cuts longer abbreviations
)

// appendStamp is the plain way to write a timestamp, for every style and year.
func (s DateStyle) appendStamp(dst []byte, t stamp) []byte {
	days, seconds := floorDiv(t.unix+t.offset, secondsPerDay)
	d := dateOf(days)
	named := s == PostgresMDY || s == PostgresDMY
	if named {
		dst = s.appendNamedDay(dst, &d)
	} else {
		dst = s.appendNumericDay(dst, &d)
	}
	dst = appendClock(append(dst, ' '), uint32(seconds), t.micros)
	if named {
		dst = d.appendYear(append(dst, ' '))
	}
	if t.zoned && s == ISO {
		dst = appendOffset(dst, t.offset)
	} else if t.zoned {
		dst = append(append(dst, ' '), t.abbrev[:min(len(t.abbrev), maxAbbrev)]...)
	}
	return d.appendEra(dst)
}

// appendDay is the plain way to write a date, for every style and year.
func (s DateStyle) appendDay(dst []byte, day int64) []byte {
	d := dateOf(day)
	return d.appendEra(s.appendNumericDay(dst, &d))
}

func (s DateStyle) appendNumericDay(dst []byte, d *date) []byte {
	first, second := d.month, d.day
	separator := byte('-')
	switch s {
	case ISO:
		return appendPair(append(appendPair(append(d.appendYear(dst), '-'), d.month), '-'), d.day)
	case SQLMDY:
		separator = '/'
	case SQLDMY:
		first, second = d.day, d.month
		separator = '/'
	case PostgresMDY:
	case PostgresDMY:
		first, second = d.day, d.month
	case German:
		first, second = d.day, d.month
		separator = '.'
	}
	dst = append(appendPair(dst, first), separator)
	dst = append(appendPair(dst, second), separator)
	return d.appendYear(dst)
}

func (s DateStyle) appendNamedDay(dst []byte, d *date) []byte {
	month := monthNames[3*(d.month-1):][:3]
	dst = append(append(dst, weekdayNames[3*d.weekday:][:3]...), ' ')
	if s == PostgresDMY {
		return append(append(appendPair(dst, d.day), ' '), month...)
	}
	return appendPair(append(append(dst, month...), ' '), d.day)
}
