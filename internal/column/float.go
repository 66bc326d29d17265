package column

import (
	"math"

	"github.com/pgtext/pgtext/textcodec"
)

const numberAlphabet = digits + "-+.eNaInfity"

// The float types.
var (
	Float4 = define(float(700, "float4", 1021, appendFloat4, parseFloat4, "real"))
	Float8 = define(float(701, "float8", 1022, appendFloat8, parseFloat8, "float", "double", "double precision"))
)

func float(oid uint32, name string, arrayOID uint32, appendText AppendFunc, parse parser, aliases ...string) Type {
	return Type{
		OID: oid, Name: name, arrayOID: arrayOID, aliases: aliases, Class: Float, Needs: FloatDigits, parse: parse,
		appendText: appendText, alphabet: numberAlphabet, binaryToJSON: asJSONNumber(appendText), textToJSON: numberTextToJSON,
	}
}

// appendFloat4 mirrors float4out.
func appendFloat4(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, wrongLength("float4", raw)
	}
	return textcodec.AppendFloat4(dst, math.Float32frombits(be.Uint32(raw))), nil
}

// appendFloat8 mirrors float8out.
func appendFloat8(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, wrongLength("float8", raw)
	}
	return textcodec.AppendFloat8(dst, math.Float64frombits(be.Uint64(raw))), nil
}
