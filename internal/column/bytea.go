package column

import (
	"encoding/hex"
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

// Bytea prints in the hex format.
var Bytea = define(Type{
	OID: 17, Name: "bytea", arrayOID: 1001, Needs: ByteaOutput,
	appendText: appendBytea, parse: parseBytea, alphabet: digits + `\xabcdef`, binaryToJSON: quotedBytea(plain),
	aliases: []string{"blob", "tinyblob", "mediumblob", "longblob", "binary", "varbinary"},
})

// appendBytea mirrors byteaout.
func appendBytea(e *Encoder, dst, raw []byte) ([]byte, error) {
	if e.pieces == nil {
		return textcodec.AppendBytea(dst, raw), nil
	}
	return e.appendInPieces(append(dst, `\x`...), raw, hex.AppendEncode), nil
}

// quotedBytea prints a bytea in quotes with its backslash doubled, as both an array and a JSON string have it.
func quotedBytea(s spelling) AppendFunc {
	start := s.quote + s.backslash + s.backslash + "x"
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		return append(e.appendInPieces(append(dst, start...), raw, hex.AppendEncode), s.quote...), nil
	}
}

var errBytea = errors.New("pgtext: a bytea's text is in neither the hex nor the escape format")

// appendByteaBytes decodes a bytea's text under either bytea_output.
func appendByteaBytes(dst, text []byte) ([]byte, error) {
	if len(text) >= 2 && text[0] == '\\' && text[1] == 'x' {
		grown, err := hex.AppendDecode(dst, text[2:])
		if err != nil {
			return dst, errBytea
		}
		return grown, nil
	}
	for len(text) > 0 {
		switch {
		case text[0] != '\\':
			dst = append(dst, text[0])
			text = text[1:]
		case len(text) >= 2 && text[1] == '\\':
			dst = append(dst, '\\')
			text = text[2:]
		case len(text) >= 4 && text[1]-'0' < 4 && text[2]-'0' < 8 && text[3]-'0' < 8:
			dst = append(dst, (text[1]-'0')<<6|(text[2]-'0')<<3|(text[3]-'0'))
			text = text[4:]
		default:
			return dst, errBytea
		}
	}
	return dst, nil
}
