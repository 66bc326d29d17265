package column

import "github.com/pgtext/pgtext/textcodec"

const digits = "0123456789"

func isDigit(c byte) bool { return c-'0' <= 9 }

// The integer types, and the identifiers that print as unsigned integers. In JSON the identifiers are strings.
var (
	Int2 = define(integer(21, "int2", 1005, 2, appendInt2, "smallint"))
	Int4 = define(integer(23, "int4", 1007, 4, appendInt4, "int", "integer"))
	Int8 = define(withAsString(integer(20, "int8", 1016, 8, appendInt8, "bigint")))
	OID  = define(identifier(26, "oid", 1028, parseInteger(4, false)))
	XID  = define(identifier(28, "xid", 1011, nil))
	CID  = define(identifier(29, "cid", 1012, nil))
)

func integer(oid uint32, name string, arrayOID uint32, size int, appendText AppendFunc, aliases ...string) Type {
	return Type{
		OID: oid, Name: name, arrayOID: arrayOID, aliases: aliases, Class: Integer, parse: parseInteger(size, true),
		appendText: appendText, alphabet: digits + "-", binaryToJSON: appendText, textToJSON: numberTextToJSON,
	}
}

func identifier(oid uint32, name string, arrayOID uint32, parse parser) Type {
	return Type{OID: oid, Name: name, arrayOID: arrayOID, Class: Integer, appendText: appendUint4, parse: parse, alphabet: digits}
}

// appendInt2 mirrors int2out.
func appendInt2(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 2 {
		return dst, wrongLength("int2", raw)
	}
	return textcodec.AppendInt(dst, int64(int16(be.Uint16(raw)))), nil
}

// appendInt4 mirrors int4out.
func appendInt4(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, wrongLength("int4", raw)
	}
	return textcodec.AppendInt(dst, int64(int32(be.Uint32(raw)))), nil
}

// appendInt8 mirrors int8out.
func appendInt8(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, wrongLength("int8", raw)
	}
	return textcodec.AppendInt(dst, int64(be.Uint64(raw))), nil
}

// appendUint4 mirrors oidout, xidout and cidout.
func appendUint4(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, wrongLength("oid, xid or cid", raw)
	}
	return textcodec.AppendUint(dst, uint64(be.Uint32(raw))), nil
}
