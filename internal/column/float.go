package column

import (
	"math"

	"github.com/pgtext/pgtext/textcodec"
)

const numberAlphabet = digits + "-+.eNaInfity"

// The float types.
var (
	Float4 = define(Type{
		OID: 700, Name: "float4", Class: Float, Needs: FloatDigits, appendText: appendFloat4, alphabet: numberAlphabet,
		aliases: []string{"real"},
	})
	Float8 = define(Type{
		OID: 701, Name: "float8", Class: Float, Needs: FloatDigits, appendText: appendFloat8, alphabet: numberAlphabet,
		aliases: []string{"float", "double", "double precision"},
	})
)

func appendFloat4(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendFloat4(dst, math.Float32frombits(be.Uint32(raw))), nil
}

func appendFloat8(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendFloat8(dst, math.Float64frombits(be.Uint64(raw))), nil
}
