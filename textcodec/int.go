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
	size := uint64(v) // a negative v is too large for the first two classes
	if uint(start+24) > uint(cap(dst)) {
		return strconv.AppendInt(dst, v, 10)
	}
	b := (*[24]byte)(dst[start : start+24])
	if size < 1e3 {
		short := &shortInts[size]
		last := int(short[3] & 3)
		b[0] = short[0]
		b[last/2] = short[1]
		b[last] = short[2]
		return dst[:start+last+1]
	}
	if size < 1e7 {
		top, low := divide(size, 1e4)
		at := putTop(b, top)
		le.PutUint32(b[at:], quads[low])
		return dst[:start+int(at)+4]
	}
	if v < 0 {
		if v == math.MinInt64 { // it has no opposite
			return strconv.AppendInt(dst, v, 10)
		}
		b[0] = '-'
		return AppendInt(dst[:start+1], -v)
	}

	// There are up to three digits at the top, up to eight in the middle, and eight at the end.
	high := size / 1e8
	low := uint32(size - 1e8*high)
	top := uint32(high>>8) / (1e8 >> 8) // high / 1e8, in 32 bits
	at := putTop(b, uint64(top))
	middle := digits8(uint32(high) - 1e8*top)
	skip := uint64(bits.TrailingZeros64(middle^zeros|at)) / 8 // its leading zeros, unless the top has digits
	le.PutUint64(b[at:], middle>>(8*skip%64))
	end := int(at+8-skip) & 15
	le.PutUint32(b[end:], quads[low/1e4])
	le.PutUint32(b[end+4:], quads[low%1e4])
	return dst[:start+end+8]
}

// putTop stores the digits of top < 1000, of which 0 has none, and returns their count. It may spoil up to four bytes.
func putTop(b *[24]byte, top uint64) (count uint64) {
	word := topDigits[top%1024]
	le.PutUint32(b[:], uint32(word))
	return word >> 61
}

// topDigits holds the digits of each number, and in the top three bits their count.
var topDigits = func() (t [1024]uint64) {
	for i := 1; i < len(t); i++ {
		skip := bits.TrailingZeros32(quads[i]&0x0f0f0f0f) / 8
		t[i] = uint64(quads[i]>>(8*skip)) | uint64(4-skip)<<61
	}
	return t
}()

// shortInts holds the first, the middle and the last digit of each number, and the last one's index.
var shortInts = func() (t [1000][4]byte) {
	for i := range t {
		text := strconv.AppendInt(make([]byte, 0, 3), int64(i), 10)
		last := len(text) - 1
		t[i] = [4]byte{text[0], text[last/2], text[last], byte(last)}
	}
	return t
}()
