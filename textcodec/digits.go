package textcodec

import (
	"encoding/binary"
	"slices"
)

// Text is built in little-endian words, whatever the machine: the first character is the lowest byte.
var le = binary.LittleEndian

const zeros = 0x3030303030303030 // "00000000"

// extend lengthens dst by n bytes, and returns it and those bytes.
func extend(dst []byte, n int) (all, added []byte) {
	start := len(dst)
	if cap(dst)-start < n {
		dst = slices.Grow(dst, n)
	}
	dst = dst[:start+n]
	return dst, dst[start:]
}

// divide returns n/d and n%d for a constant d, if n×d < 2^40. Within that bound it is shorter than what the compiler
// makes of a division, which must hold for every n.
func divide(n, d uint64) (quotient, remainder uint64) {
	quotient = n * (1<<40/d + 1) >> 40
	return quotient, n - quotient*d
}

// quads holds "0000" to "9999". At 40 kB it outgrows the first-level cache, yet it beats dividing in the lanes of
// one word (SWAR), in exports too: the loads of one number do not wait for each other.
var quads = func() (t [1e4]uint32) {
	for i := range uint32(len(t)) {
		t[i] = uint32(pair(i/100) | pair(i%100)<<16)
	}
	return t
}()

// digits8 returns the eight digits of v < 1e8, with leading zeros.
func digits8(v uint32) uint64 {
	high := v / 1e4
	return uint64(quads[high]) | uint64(quads[v-1e4*high])<<32
}

// pairs holds "00" to "99". The spare entries let a uint8 index it without a bounds check.
var pairs = func() (t [256]uint16) {
	for i := range uint16(100) {
		t[i] = '0' + i/10 | ('0'+i%10)<<8
	}
	return t
}()

// pair returns the two digits of v < 100.
func pair(v uint32) uint64 { return uint64(pairs[uint8(v)]) }

func appendPair(dst []byte, v uint32) []byte {
	return le.AppendUint16(dst, pairs[uint8(v)])
}
