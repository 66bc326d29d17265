package column

import "github.com/pgtext/pgtext/textcodec"

const digits = "0123456789"

// The integer types, and the identifiers that print as unsigned integers.
var (
	Int2 = defineInteger(21, "int2", appendInt2, "smallint")
	Int4 = defineInteger(23, "int4", appendInt4, "int", "integer")
	Int8 = defineInteger(20, "int8", appendInt8, "bigint")
	OID  = defineInteger(26, "oid", appendUint4)
	XID  = defineInteger(28, "xid", appendUint4)
	CID  = defineInteger(29, "cid", appendUint4)
)

func defineInteger(oid uint32, name string, appendText func(*Encoder, []byte, []byte) ([]byte, error), aliases ...string) *Type {
	return define(Type{OID: oid, Name: name, Class: Integer, appendText: appendText, alphabet: digits + "-", aliases: aliases})
}

func appendInt2(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 2 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendInt(dst, int64(int16(be.Uint16(raw)))), nil
}

func appendInt4(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendInt(dst, int64(int32(be.Uint32(raw)))), nil
}

func appendInt8(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendInt(dst, int64(be.Uint64(raw))), nil
}

func appendUint4(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, e.wrongLength(raw)
	}
	return textcodec.AppendUint(dst, uint64(be.Uint32(raw))), nil
}
