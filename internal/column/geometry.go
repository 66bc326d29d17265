package column

import (
	"math"

	"github.com/pgtext/pgtext/textcodec"
)

// The geometric types are float8s with punctuation between them. Each function mirrors the type's own, such as point_out.
// A path or a polygon can be of any length, which a scalar that the client prints must not be.
func init() {
	define(geometric(600, "point", 1017, shapeText("point", "(", ",", ")")))
	define(geometric(601, "lseg", 1018, shapeText("lseg", "[(", ",", "),(", ",", ")]")))
	define(geometric(628, "line", 629, shapeText("line", "{", ",", ",", "}")))
	define(geometric(718, "circle", 719, shapeText("circle", "<(", ",", "),", ">")))

	box := geometric(603, "box", 1020, shapeText("box", "(", ",", "),(", ",", ")"))
	box.delimiter = ';'
	define(box)
}

func geometric(oid uint32, name string, arrayOID uint32, appendText AppendFunc) Type {
	return Type{OID: oid, Name: name, arrayOID: arrayOID, Needs: FloatDigits, appendText: appendText, alphabet: numberAlphabet + ",()[]{}<>"}
}

// shapeText returns the function that prints a type with a fixed number of coordinates, one between each two pieces
// of punctuation.
func shapeText(typeName string, punctuation ...string) AppendFunc {
	return func(_ *Encoder, dst, raw []byte) ([]byte, error) {
		if len(raw) != 8*(len(punctuation)-1) {
			return dst, wrongLength(typeName, raw)
		}
		dst = append(dst, punctuation[0]...)
		for i, after := range punctuation[1:] {
			dst = textcodec.AppendFloat8(dst, math.Float64frombits(be.Uint64(raw[8*i:])))
			dst = append(dst, after...)
		}
		return dst, nil
	}
}
