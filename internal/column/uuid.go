package column

import "encoding/binary"

// UUID prints as five groups of hex digits.
var UUID = define(Type{OID: 2950, Name: "uuid", arrayOID: 2951, appendText: appendUUID, alphabet: digits + "-abcdef"})

// appendUUID mirrors uuid_out.
func appendUUID(_ *Encoder, dst, u []byte) ([]byte, error) {
	if len(u) != 16 {
		return dst, wrongLength("uuid", u)
	}
	le := binary.LittleEndian
	second, third := hex8(le.Uint32(u[4:])), hex8(le.Uint32(u[8:]))
	dst = append(le.AppendUint64(dst, hex8(le.Uint32(u[0:]))), '-')
	dst = append(le.AppendUint32(dst, uint32(second)), '-')
	dst = append(le.AppendUint32(dst, uint32(second>>32)), '-')
	dst = append(le.AppendUint32(dst, uint32(third)), '-')
	dst = le.AppendUint32(dst, uint32(third>>32))
	return le.AppendUint64(dst, hex8(le.Uint32(u[12:]))), nil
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
