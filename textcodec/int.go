package textcodec

import "math/bits"

// AppendBool appends t or f.
func AppendBool(dst []byte, v bool) []byte {
	c := byte('f')
	if v {
		c = 't'
	}
	return append(dst, c)
}

// AppendInt appends v in decimal.
func AppendInt(dst []byte, v int64) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return AppendUint(dst, uint64(v))
}

// AppendUint appends v in decimal.
func AppendUint(dst []byte, v uint64) []byte {
	// Each class of lengths is written by a fixed number of stores that overlap, so none passes the end of the text.
	switch {
	case v < 10:
		return append(dst, '0'+byte(v))
	case v < 1e3:
		high := uint32(v) / 100
		low := pairs[uint8(uint32(v)-high*100)]
		if high == 0 {
			return le.AppendUint16(dst, low)
		}
		return append(dst, '0'+byte(high), byte(low), byte(low>>8))
	case v < 1e8:
		word := digits8(uint32(v))
		skip := leadingZeroBits(word)
		word |= zeros
		dst, b := extend(dst, 8-skip/8)
		le.PutUint32(b, uint32(word>>skip))
		le.PutUint32(b[len(b)-4:], uint32(word>>32))
		return dst
	case v < 1e16:
		high := digits8(uint32(v / 1e8))
		skip := leadingZeroBits(high)
		dst, b := extend(dst, 16-skip/8)
		le.PutUint64(b, (high|zeros)>>skip)
		le.PutUint64(b[len(b)-8:], digits8(uint32(v%1e8))|zeros)
		return dst
	}
	high := digits8(uint32(v / 1e16))
	skip := leadingZeroBits(high)
	dst, b := extend(dst, 24-skip/8)
	le.PutUint64(b, (high|zeros)>>skip)
	le.PutUint64(b[len(b)-16:], digits8(uint32(v/1e8%1e8))|zeros)
	le.PutUint64(b[len(b)-8:], digits8(uint32(v%1e8))|zeros)
	return dst
}

// leadingZeroBits returns how far to shift a nonzero result of digits8 to drop its leading zeros.
func leadingZeroBits(word uint64) int { return bits.TrailingZeros64(word) & 56 }
