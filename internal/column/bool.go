package column

import "github.com/pgtext/pgtext/textcodec"

// Bool prints as t or f.
var Bool = define(Type{OID: 16, Name: "bool", appendText: appendBool, alphabet: "tf", aliases: []string{"boolean"}})

func appendBool(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 1 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendBool(dst, raw[0] != 0), nil
}
