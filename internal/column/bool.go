package column

import "github.com/pgtext/pgtext/textcodec"

// Bool prints as t or f.
var Bool = define(Type{
	OID: 16, Name: "bool", arrayOID: 1000, aliases: []string{"boolean"},
	appendText: appendBool, parse: parseBool, alphabet: "tf", binaryToJSON: boolToJSON, textToJSON: boolTextToJSON,
})

// appendBool mirrors boolout.
func appendBool(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 1 {
		return dst, wrongLength("bool", raw)
	}
	return textcodec.AppendBool(dst, raw[0] != 0), nil
}

func boolToJSON(_ *Encoder, dst, raw []byte) ([]byte, error) {
	switch {
	case len(raw) != 1:
		return dst, wrongLength("bool", raw)
	case raw[0] != 0:
		return append(dst, "true"...), nil
	}
	return append(dst, "false"...), nil
}

func boolTextToJSON(_ *Encoder, dst, text []byte) ([]byte, error) {
	switch string(text) {
	case "t":
		return append(dst, "true"...), nil
	case "f":
		return append(dst, "false"...), nil
	}
	return dst, wrongText("a bool")
}
