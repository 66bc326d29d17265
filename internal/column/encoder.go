package column

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/pgtext/pgtext/textcodec"
)

var be = binary.BigEndian

// An Encoder writes the text of one column's wire values. It is chosen once per result.
type Encoder struct {
	Type   Type
	Binary bool // values come in the binary format; otherwise they are text already
	Loose  bool // the text did not come straight from a server, so Type promises nothing about its bytes
	Style  textcodec.DateStyle
	Zone   *textcodec.Zone // nil if the session's rules are not known
}

// Append appends the text of a value that is not NULL.
func (e *Encoder) Append(dst, raw []byte) ([]byte, error) {
	if !e.Binary {
		return append(dst, raw...), nil
	}
	switch len(raw) {
	case 8:
		v := be.Uint64(raw)
		switch e.Type {
		case Int8:
			return textcodec.AppendInt(dst, int64(v)), nil
		case TimestampTZ:
			if e.Zone != nil {
				return e.Style.AppendTimestampTZ(dst, int64(v), e.Zone), nil
			}
		case Timestamp:
			return e.Style.AppendTimestamp(dst, int64(v)), nil
		case Float8:
			return textcodec.AppendFloat8(dst, math.Float64frombits(v)), nil
		case Time:
			return textcodec.AppendTimeMicros(dst, int64(v)), nil
		}
	case 4:
		v := be.Uint32(raw)
		switch e.Type {
		case Int4:
			return textcodec.AppendInt(dst, int64(int32(v))), nil
		case Date:
			return e.Style.AppendDate(dst, int32(v)), nil
		case Float4:
			return textcodec.AppendFloat4(dst, math.Float32frombits(v)), nil
		case Uint4:
			return textcodec.AppendUint(dst, uint64(v)), nil
		}
	case 1:
		if e.Type == Bool {
			return textcodec.AppendBool(dst, raw[0] != 0), nil
		}
	}
	return e.appendRarer(dst, raw)
}

// appendRarer is apart so that Append, which runs for each cell, has next to no frame to set up.
func (e *Encoder) appendRarer(dst, raw []byte) ([]byte, error) {
	switch t := e.Type; {
	case t == Int2 && len(raw) == 2:
		return textcodec.AppendInt(dst, int64(int16(be.Uint16(raw)))), nil
	case t == UUID && len(raw) == 16:
		return appendUUID(dst, (*[16]byte)(raw)), nil
	case t == Numeric && len(raw) >= 8 && len(raw) == 8+2*int(be.Uint16(raw)):
		return appendNumeric(dst, raw)
	case t == Bytea:
		return textcodec.AppendBytea(dst, raw), nil
	case t == TimeTZ && len(raw) == 12:
		return textcodec.AppendTimeTZMicros(dst, int64(be.Uint64(raw)), int32(be.Uint32(raw[8:]))), nil
	case t == Interval && len(raw) == 16:
		return appendInterval(dst, int64(be.Uint64(raw)), int32(be.Uint32(raw[8:])), int32(be.Uint32(raw[12:]))), nil
	case t == TimestampTZ && e.Zone == nil:
		return dst, errors.New("pgtext: a timestamptz came in binary, and the session's time zone rules are not known")
	case t == Other || t == Money:
		return dst, errors.New("pgtext: a value came in binary, and only the server can print its type")
	}
	return dst, fmt.Errorf("pgtext: a binary %v cannot be %d bytes long", e.Type, len(raw))
}

// Alphabet returns every byte that the column's text can hold, or "" if that could be any. Such text is never empty.
func (e *Encoder) Alphabet() string {
	const digits = "0123456789"
	switch t := e.Type; {
	case e.Loose:
		return ""
	case t == Bool:
		return "tf"
	case Int2 <= t && t <= Uint4:
		return digits + "-"
	case t.IsNumber():
		return digits + "-+.eNaInfity"
	case t == UUID:
		return digits + "-abcdef"
	case t == Time || t == TimeTZ:
		return digits + ":.+-"
	case !e.Binary: // the rest depend on settings
		return ""
	case t == Bytea:
		return digits + `\xabcdef`
	case t == Interval:
		return digits + ":.+- yearsmondifinty"
	case Date <= t && t <= TimestampTZ && e.Style == textcodec.ISO:
		return digits + ":.+- BCinfty"
	}
	return ""
}
