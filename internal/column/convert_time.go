package column

import (
	"errors"
	"math"
	"time"

	"github.com/pgtext/pgtext/textcodec"
)

// The server's dates and timestamps start on 24 November 4714 BC. These bounds are in seconds since 2000, and each end
// is the first second that is too late.
const (
	firstSecond  = -2451545 * secondsPerDay
	timestampEnd = 106751983 * secondsPerDay  // the year 294277
	dateEnd      = 2145031949 * secondsPerDay // the year 5874898

	secondsPerDay         = 86400
	secondsFrom1970To2000 = DaysFrom1970To2000 * secondsPerDay
)

// appendTime takes the instant for a timestamptz, and for the other types what t's clock shows in its own zone.
// As pgx does, it drops what is finer than a microsecond.
func (c *Converter) appendTime(dst []byte, t time.Time) ([]byte, Made, error) {
	seconds := t.Unix() - secondsFrom1970To2000
	fraction := int64(t.Nanosecond() / 1e3)
	if c.Type != TimestampTZ {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	switch c.Type {
	case Date:
		if seconds < firstSecond || seconds >= dateEnd {
			return c.outOfRange(dst)
		}
		days := (seconds - sinceMidnight(seconds)) / secondsPerDay
		return be.AppendUint32(dst, uint32(days)), MadeBinary, nil
	case Timestamp, TimestampTZ:
		if seconds < firstSecond || seconds >= timestampEnd {
			return c.outOfRange(dst)
		}
		return c.appendMicros(dst, seconds*1e6+fraction, t.Location())
	case Time:
		return c.appendMicros(dst, sinceMidnight(seconds)*1e6+fraction, nil)
	case TimeTZ:
		_, east := t.Zone()
		dst = be.AppendUint64(dst, uint64(c.round(sinceMidnight(seconds)*1e6+fraction)))
		return be.AppendUint32(dst, uint32(-east)), MadeBinary, nil
	case JSON, JSONB:
		return c.appendMarshalled(dst, t)
	}
	return c.unsuited(dst, "time.Time")
}

func sinceMidnight(seconds int64) int64 {
	return (seconds%secondsPerDay + secondsPerDay) % secondsPerDay
}

// appendMicros appends a time or a finite timestamp. The binary form of a timestamptz has no offset, so without the
// session's zone it is text, in the Converter's Location or else in own.
func (c *Converter) appendMicros(dst []byte, micros int64, own *time.Location) ([]byte, Made, error) {
	micros = c.round(micros)
	if !c.needsOffset() {
		return be.AppendUint64(dst, uint64(micros)), MadeBinary, nil
	}
	if c.Location != nil {
		own = c.Location
	}
	return textcodec.AppendTimestampTZ(dst, timeOfMicros(micros).In(own)), MadeText, nil
}

func (c *Converter) needsOffset() bool { return c.Type == TimestampTZ && c.Zone == nil }

func timeOfMicros(micros int64) time.Time {
	return time.Unix(micros/1e6+secondsFrom1970To2000, micros%1e6*1e3).UTC()
}

// round mirrors AdjustTimestampForTypmod and its kin. The precision is in the low half of an interval's modifier.
func (c *Converter) round(micros int64) int64 {
	precision := int(uint16(c.Modifier))
	if precision >= 6 {
		return micros
	}
	unit := int64(math.Pow10(6 - precision))
	if micros < 0 {
		return -((-micros + unit/2) / unit * unit)
	}
	return (micros + unit/2) / unit * unit
}

func (c *Converter) appendDuration(dst []byte, d time.Duration) ([]byte, Made, error) {
	dst = be.AppendUint64(dst, uint64(c.round(d.Microseconds())))
	return be.AppendUint64(dst, 0), MadeBinary, nil // no days and no months
}

// offsetIn returns the seconds east of Greenwich in the ISO text of a finite timestamptz.
func offsetIn(text []byte) int {
	r := isoReader{text: text}
	r.date()
	r.expect(' ')
	r.clock()
	return int(r.offset() / 1e6)
}

// ErrInfinite is what GoTime returns for infinity and -infinity.
var ErrInfinite = errors.New("a time.Time cannot hold an infinity")

// GoTime returns a value whose class is DateTime. A date or a timestamp is in UTC. A timestamptz has the offset with
// which it prints, and is in session if that location has the same offset then.
func (e *Encoder) GoTime(s *Scratch, raw []byte, session *time.Location) (time.Time, error) {
	binary, err := e.ToBinary(s, raw)
	if err != nil {
		return time.Time{}, err
	}
	if e.Type == Date && len(binary) == 4 {
		days := int64(int32(be.Uint32(binary)))
		if days == math.MinInt32 || days == math.MaxInt32 {
			return time.Time{}, ErrInfinite
		}
		return time.Unix(days*secondsPerDay+secondsFrom1970To2000, 0).UTC(), nil
	}
	if len(binary) != 8 {
		return time.Time{}, wrongLength(e.Type.Name, binary)
	}
	micros := int64(be.Uint64(binary))
	if isInfinite(micros) {
		return time.Time{}, ErrInfinite
	}
	t := timeOfMicros(micros)
	if e.Type != TimestampTZ {
		return t, nil
	}

	if e.Binary {
		raw = s.Keep(textcodec.ISO.AppendTimestampTZ(s.Buffer(), micros, e.Zone))
	}
	offset := offsetIn(raw)
	if session != nil {
		if _, there := t.In(session).Zone(); there == offset {
			return t.In(session), nil
		}
	}
	return t.In(time.FixedZone("", offset)), nil
}
