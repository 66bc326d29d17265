package textcodec

// AppendBytea appends v in bytea's hex format, such as \x00ff.
func AppendBytea(dst, v []byte) []byte {
	dst, b := extend(dst, 2+2*len(v))
	b[0] = '\\'
	b[1] = 'x'
	b = b[2:]
	for len(v) >= 4 && len(b) >= 8 {
		le.PutUint64(b, uint64(hexPairs[v[0]])|uint64(hexPairs[v[1]])<<16|uint64(hexPairs[v[2]])<<32|uint64(hexPairs[v[3]])<<48)
		v = v[4:]
		b = b[8:]
	}
	for i, c := range v {
		le.PutUint16(b[2*i:], hexPairs[c])
	}
	return dst
}

var hexPairs = func() (t [256]uint16) {
	const digits = "0123456789abcdef"
	for i := range t {
		t[i] = uint16(digits[i>>4]) | uint16(digits[i&15])<<8
	}
	return t
}()
