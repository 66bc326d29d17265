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

// digits8 spreads v < 1e8 over eight bytes, one decimal digit each, with leading zeros.
//
// It halves the number three times, in all lanes at once. Each step replaces a lane x by the pair x/d, x%d, which is
// (x<<w) - (x/d)*(d<<w - 1). Multiplying and shifting divides exactly in the range used: by 100 below 10,000
// (10486 >> 20), and by 10 below 100 (103 >> 10). No product outgrows its lane.
func digits8(v uint32) uint64 {
	x := uint64(v)<<32 - uint64(v/1e4)*(1e4<<32-1)
	x = x<<16 - (x*10486>>20&0x0000007f0000007f)*(100<<16-1)
	return x<<8 - (x*103>>10&0x000f000f000f000f)*(10<<8-1)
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
