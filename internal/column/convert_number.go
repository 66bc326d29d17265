package column

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

func (c *Converter) appendInt(dst []byte, v int64) ([]byte, Made, error) {
	switch t := c.Type; {
	case t == Int8:
		return be.AppendUint64(dst, uint64(v)), MadeBinary, nil
	case t == Int4 && v == int64(int32(v)):
		return be.AppendUint32(dst, uint32(v)), MadeBinary, nil
	case t == Int2 && v == int64(int16(v)):
		return be.AppendUint16(dst, uint16(v)), MadeBinary, nil
	case (t == OID || t == XID || t == CID) && v == int64(uint32(v)):
		return be.AppendUint32(dst, uint32(v)), MadeBinary, nil
	case t.Class == Integer:
		return c.outOfRange(dst)
	case t == Float4:
		return be.AppendUint32(dst, math.Float32bits(float32(v))), MadeBinary, nil
	case t == Float8:
		return be.AppendUint64(dst, math.Float64bits(float64(v))), MadeBinary, nil
	case t == Numeric:
		var buf [24]byte
		return c.appendDecimal(dst, strconv.AppendInt(buf[:0], v, 10))
	case t.isJSON:
		return strconv.AppendInt(dst, v, 10), MadeText, nil
	}
	return c.unsuited(dst, "integer")
}

// appendFloat takes a float that has this many bits in Go.
func (c *Converter) appendFloat(dst []byte, v float64, bits int) ([]byte, Made, error) {
	switch t := c.Type; {
	case t == Float8:
		return be.AppendUint64(dst, math.Float64bits(v)), MadeBinary, nil
	case t == Float4:
		narrowed := float32(v)
		if math.IsInf(float64(narrowed), 0) != math.IsInf(v, 0) || (narrowed == 0) != (v == 0) {
			return c.outOfRange(dst)
		}
		return be.AppendUint32(dst, math.Float32bits(narrowed)), MadeBinary, nil
	case t == Numeric:
		var buf [32]byte
		return c.appendDecimal(dst, strconv.AppendFloat(buf[:0], v, 'e', -1, bits))
	case t.Class == Integer && v != math.Trunc(v):
		return c.unsuited(dst, "float with a fraction")
	case t.Class == Integer && (v < math.MinInt64 || v >= -math.MinInt64):
		return c.outOfRange(dst)
	case t.Class == Integer:
		return c.appendInt(dst, int64(v))
	case t.isJSON:
		return c.appendMarshalled(dst, v)
	}
	return c.unsuited(dst, "float")
}

// The most digits that a numeric has before and after its point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

// appendDecimal mirrors numeric_in and numeric_out: it rounds to the column's scale, with a half going away from zero.
func (c *Converter) appendDecimal(dst, text []byte) ([]byte, Made, error) {
	declared := Column{Encoder: c.Encoder, Modifier: c.Modifier}
	precision, scale, limited := declared.PrecisionScale()
	d, ok := parseDecimal(text)
	if !ok {
		return c.appendNonFinite(dst, text, limited)
	}
	if !limited {
		scale = max(0, len(d.whole)+len(d.fraction)-d.point)
		precision = maxWholeDigits + scale
	}
	if scale > maxScale || d.point > maxWholeDigits+len(text) {
		return c.outOfRange(dst)
	}
	start := len(dst)
	dst = d.appendScaled(dst, scale)
	count := len(dst) - start
	if count > precision {
		return c.outOfRange(dst[:start])
	}

	for i := scale; i < 0 && count > 0; i++ {
		dst = append(dst, '0')
	}
	if missing := max(scale, 0) + 1 - (len(dst) - start); missing > 0 {
		dst = insertZeros(dst, start, missing)
	}
	if scale > 0 {
		dst = slices.Insert(dst, len(dst)-scale, '.')
	}
	if d.negative && count > 0 {
		dst = slices.Insert(dst, start, '-')
	}
	return dst, MadeText, nil
}

func insertZeros(dst []byte, at, count int) []byte {
	dst = append(dst, make([]byte, count)...)
	copy(dst[at+count:], dst[at:])
	for i := range count {
		dst[at+i] = '0'
	}
	return dst
}

// appendNonFinite takes NaN and the infinities. A numeric with a precision has no room for an infinity.
func (c *Converter) appendNonFinite(dst, text []byte, limited bool) ([]byte, Made, error) {
	var name string
	switch strings.ToLower(string(text)) {
	case "nan":
		return append(dst, "NaN"...), MadeText, nil
	case "inf", "+inf", "infinity", "+infinity":
		name = "Infinity"
	case "-inf", "-infinity":
		name = "-Infinity"
	default:
		return c.misspelt(dst)
	}
	if limited {
		return c.outOfRange(dst)
	}
	return append(dst, name...), MadeText, nil
}

// A decimalText is a finite number as it is written.
type decimalText struct {
	negative        bool
	whole, fraction []byte
	point           int // how many of those digits stand before the point, once any exponent is applied
}

func parseDecimal(text []byte) (d decimalText, ok bool) {
	d.negative = startsWith(text, '-')
	if d.negative || startsWith(text, '+') {
		text = text[1:]
	}
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(string(text[at+1:]), 10, 30)
		if err != nil {
			return d, false
		}
		d.point = int(exponent)
		text = text[:at]
	}
	d.whole, d.fraction, _ = bytes.Cut(text, []byte{'.'})
	d.point += len(d.whole)
	return d, len(d.whole)+len(d.fraction) > 0 && allDigits(d.whole) && allDigits(d.fraction)
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return !isDigit(c) })
}

// digit returns the digit at position i of those that are written, and a zero for any other position.
func (d *decimalText) digit(i int) byte {
	switch {
	case i < 0 || i >= len(d.whole)+len(d.fraction):
		return '0'
	case i < len(d.whole):
		return d.whole[i]
	}
	return d.fraction[i-len(d.whole)]
}

// appendScaled appends the number times 10^scale, rounded to an integer, with no sign and no leading zero.
// For zero it appends nothing.
func (d *decimalText) appendScaled(dst []byte, scale int) []byte {
	start := len(dst)
	end := d.point + scale
	for i := range end {
		if digit := d.digit(i); digit != '0' || len(dst) > start {
			dst = append(dst, digit)
		}
	}
	if d.digit(end) < '5' {
		return dst
	}
	for i := len(dst) - 1; i >= start; i-- {
		if dst[i] != '9' {
			dst[i]++
			return dst
		}
		dst[i] = '0'
	}
	return slices.Insert(dst, start, '1')
}
