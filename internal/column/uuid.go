package column

import (
	"encoding/binary"
	"slices"
)

// UUID prints as five groups of hex digits.
var UUID = define(Type{OID: 2950, Name: "uuid", arrayOID: 2951, appendText: appendUUID, parse: parseUUID, alphabet: digits + "-abcdef"})

// appendUUID mirrors uuid_out.
func appendUUID(_ *Encoder, dst, u []byte) ([]byte, error) {
	if len(u) != 16 {
		return dst, wrongLength("uuid", u)
	}
	start := len(dst)
	dst = slices.Grow(dst, 36)[:start+36]
	le := binary.LittleEndian
	text := (*[36]byte)(dst[start:])
	second := hex8(le.Uint32(u[4:]))
	third := hex8(le.Uint32(u[8:]))
	le.PutUint64(text[0:], hex8(le.Uint32(u[0:])))
	le.PutUint32(text[9:], uint32(second))
	le.PutUint32(text[14:], uint32(second>>32))
	le.PutUint32(text[19:], uint32(third))
	le.PutUint32(text[24:], uint32(third>>32))
	le.PutUint64(text[28:], hex8(le.Uint32(u[12:])))
	text[8], text[13], text[18], text[23] = '-', '-', '-', '-'
	return dst, nil
}

// hex8 turns four bytes into eight hex digits, lowest byte first in both.
func hex8(v uint32) uint64 {
	const ones = 0x0101010101010101
	x := uint64(v)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x>>4 | x<<8) & (15 * ones)
	letters := (x + 6*ones) >> 4 & ones // adding 6 carries into bit 4 exactly from 10 on
	return x + '0'*ones + letters*('a'-'0'-10)
}
