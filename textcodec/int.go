package textcodec

import (
	"math/bits"
	"strconv"
)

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
	minus := v >> 63 // all ones or zero, so that a mix of signs costs no mispredicted branch
	return appendInteger(dst, uint64(v^minus-minus), int(minus&1))
}

// AppendUint appends v in decimal.
func AppendUint(dst []byte, v uint64) []byte { return appendInteger(dst, v, 0) }

// appendInteger appends v after sign minus signs, which is 0 or 1.
//
// Each class of lengths is written by a fixed number of stores, since a mispredicted branch costs more than spare
// digits. The stores overlap so that none passes the end, and later ones cover what earlier ones spoil.
// Masking an index that is in range anyway lets the compiler drop its bounds check.
func appendInteger(dst []byte, v uint64, sign int) []byte {
	start := len(dst)
	if cap(dst)-start < 24 {
		return appendIntegerPlainly(dst, v, sign)
	}
	b := (*[24]byte)(dst[start : start+24])
	sign &= 1
	b[0] = '-'
	// The narrowest classes are split off first, which mispredicts less on mixed lengths than halving does.
	switch {
	case v < 1e3:
		word := quads[v]
		second, third := int((9-v)>>63), int((99-v)>>63) // 1 if there is such a digit
		b[sign] = byte(word >> 8)
		b[sign+third] = byte(word >> 16)
		b[sign+second+third] = byte(word >> 24)
		return dst[:start+sign+second+third+1]
	case v >= 1e16:
		high, top := v/1e8, v/1e16
		word := quads[top]
		skip := bits.TrailingZeros32(word^uint32(zeros>>32)) >> 3 & 3
		le.PutUint32(b[sign:], word>>(8*skip))
		at := (sign + 4 - skip) & 7
		le.PutUint64(b[at:], digits8(uint32(high-1e8*top)))
		le.PutUint64(b[at+8:], digits8(uint32(v-1e8*high)))
		return dst[:start+at+16]
	case v < 1e7:
		word := digits8(uint32(v))
		skip := bits.TrailingZeros64(word^zeros) >> 3 & 7
		le.PutUint32(b[sign:], uint32(word>>(8*skip)))
		le.PutUint32(b[(sign+4-skip)&7:], uint32(word>>32))
		return dst[:start+sign+8-skip]
	}
	high := v / 1e8
	word := digits8(uint32(high))
	skip := bits.TrailingZeros64(word^zeros) >> 3
	le.PutUint64(b[sign:], word>>(8*skip&63))
	le.PutUint64(b[(sign+8-skip)&15:], digits8(uint32(v-1e8*high)))
	return dst[:start+sign+16-skip]
}

// appendIntegerPlainly serves a dst that may have to grow.
func appendIntegerPlainly(dst []byte, v uint64, sign int) []byte {
	return strconv.AppendUint(append(dst, "-"[:sign]...), v, 10)
}
