package textcodec

import (
	"math"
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

// AppendUint appends v in decimal.
func AppendUint(dst []byte, v uint64) []byte {
	if v > math.MaxInt64 {
		return strconv.AppendUint(dst, v, 10)
	}
	return AppendInt(dst, int64(v))
}

// AppendInt appends v in decimal.
func AppendInt(dst []byte, v int64) []byte {
	// Each of three classes of lengths is written by a fixed number of stores, since a mispredicted branch costs more
	// than spare digits. The stores overlap so that none passes the end, and later ones cover what earlier ones spoil.
	// Masking an index that is in range anyway lets the compiler drop its bounds check.
	start := len(dst)
	if uint(start+24) > uint(cap(dst)) {
		return strconv.AppendInt(dst, v, 10)
	}
	room := (*[24]byte)(dst[start : start+24])
	room[0] = '-'
	minus := v >> 63 // all ones or zero, so that a mix of signs needs no branch either
	sign, size := int(minus&1), uint64(v^minus-minus)
	b, start := (*[23]byte)(room[sign:]), start+sign
	if size < 1e3 {
		word := shortInts[size]
		last := int(word >> 30)
		b[0], b[last/2], b[last] = byte(word), byte(word>>8), byte(word>>16)
		return dst[:start+last+1]
	}
	if size < 1e7 {
		word := digits8(uint32(size))
		skip := bits.TrailingZeros64(word&0x0f0f0f0f|1<<32) & 56 // the leading zeros, in bits
		le.PutUint32(b[:], uint32(word>>skip))
		length := 8 - skip/8
		le.PutUint32(b[(length-4)&7:], uint32(word>>32))
		return dst[:start+length]
	}

	// There are up to three digits at the top, up to eight in the middle, and eight at the end.
	high := size / 1e8
	low := uint32(size - 1e8*high)
	top := uint32(high>>8) / (1e8 >> 8) // high / 1e8, in 32 bits
	word := topDigits[top%1024]
	le.PutUint32(b[:], uint32(word))
	at := word >> 61
	middle := digits8(uint32(high) - 1e8*top)
	skip := uint64(bits.TrailingZeros64(middle^zeros|at)) / 8 // its leading zeros, unless the top has digits
	le.PutUint64(b[at:], middle>>(8*skip%64))
	end := int(at+8-skip) & 15
	le.PutUint32(b[end:], quads[low/1e4])
	le.PutUint32(b[end+4:], quads[low%1e4])
	return dst[:start+end+8]
}

// shortInts holds the first, the middle and the last digit of each number, and in the top two bits the last one's index.
var shortInts = func() (t [1000]uint32) {
	for i := range t {
		text := strconv.AppendInt(make([]byte, 0, 3), int64(i), 10)
		last := len(text) - 1
		t[i] = uint32(text[0]) | uint32(text[last/2])<<8 | uint32(text[last])<<16 | uint32(last)<<30
	}
	return t
}()

// topDigits holds the digits that an int64 can have before its last 16, and in the top three bits their count.
var topDigits = func() (t [1024]uint64) {
	for i := 1; i < len(t); i++ {
		skip := bits.TrailingZeros32(quads[i]&0x0f0f0f0f) / 8
		t[i] = uint64(quads[i]>>(8*skip)) | uint64(4-skip)<<61
	}
	return t
}()
