package column

import (
	"encoding/hex"
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

// Bytea prints in the hex format.
var Bytea = define(Type{
	OID: 17, Name: "bytea", Needs: ByteaOutput, appendText: appendBytea, alphabet: digits + `\xabcdef`,
	aliases: []string{"blob", "tinyblob", "mediumblob", "longblob", "binary", "varbinary"},
})

func appendBytea(_ *Encoder, dst, raw []byte) ([]byte, error) {
	return textcodec.AppendBytea(dst, raw), nil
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
			dst, text = append(dst, text[0]), text[1:]
		case len(text) >= 2 && text[1] == '\\':
			dst, text = append(dst, '\\'), text[2:]
		case len(text) >= 4 && text[1]-'0' < 4 && text[2]-'0' < 8 && text[3]-'0' < 8:
			dst, text = append(dst, (text[1]-'0')<<6|(text[2]-'0')<<3|(text[3]-'0')), text[4:]
		default:
			return dst, errBytea
		}
	}
	return dst, nil
}
