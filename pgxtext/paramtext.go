package pgxtext

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// appendParam appends text that the server reads as the same value as a binary parameter, under any settings.
func appendParam(dst []byte, types *pgtype.Map, oid uint32, raw []byte) (_ []byte, ok bool) {
	if t := column.TypeOfOID(oid); t.HasBinary() && t.Class != column.Array {
		e := column.Encoder{Type: t, Binary: true, Zone: new(textcodec.Zone)}
		text, err := e.Append(nil, raw)
		if t == column.Interval {
			text = signFields(text)
		}
		return append(dst, text...), err == nil
	}
	switch oid { // decoding JSON would lose its spaces and its long numbers
	case pgtype.JSONOID:
		return append(dst, raw...), true
	case pgtype.JSONBOID:
		text, ok := bytes.CutPrefix(raw, []byte{1}) // the format's version
		return append(dst, text...), ok
	}
	t, ok := types.TypeForOID(oid)
	if !ok {
		return dst, false
	}
	if array, ok := t.Codec.(*pgtype.ArrayCodec); ok {
		return appendArray(dst, types, array.ElementType.OID, raw)
	}

	// pgx's own text will do if pgx reads it back as the same bytes.
	text, ok := recode(types, t, raw, pgx.BinaryFormatCode, pgx.TextFormatCode)
	if !ok {
		return dst, false
	}
	again, ok := recode(types, t, text, pgx.TextFormatCode, pgx.BinaryFormatCode)
	return append(dst, text...), ok && bytes.Equal(again, raw)
}

func recode(types *pgtype.Map, t *pgtype.Type, raw []byte, from, to int16) ([]byte, bool) {
	value, err := t.Codec.DecodeValue(types, t.OID, from, raw)
	if err != nil {
		return nil, false
	}
	recoded, err := types.Encode(t.OID, to, value, []byte{})
	return recoded, err == nil && recoded != nil
}

// signFields gives a sign to each field of an interval that starts with a minus.
// With IntervalStyle = sql_standard, a lone leading minus would apply to them all.
func signFields(text []byte) []byte {
	if len(text) == 0 || text[0] != '-' {
		return text
	}
	var signed []byte
	for i, c := range text {
		if i > 0 && text[i-1] == ' ' && c-'0' <= 9 {
			signed = append(signed, '+')
		}
		signed = append(signed, c)
	}
	return signed
}

// An arrayReader walks a binary array: its dimensions, a flag, the element type, each dimension's length and lower
// bound, and then each element after its length.
type arrayReader struct {
	types   *pgtype.Map
	element uint32
	rest    []byte
	ok      bool
}

func appendArray(dst []byte, types *pgtype.Map, element uint32, raw []byte) ([]byte, bool) {
	a := arrayReader{types, element, raw, true}
	dimensions, _, _ := a.int(), a.int(), a.int()
	var lengths []int
	var bounds []byte
	shifted := false
	for ; dimensions > 0 && a.ok; dimensions-- {
		length, lower := a.int(), a.int()
		if length == 0 {
			return append(dst, "{}"...), a.ok
		}
		lengths, shifted = append(lengths, length), shifted || lower != 1
		bounds = fmt.Appendf(bounds, "[%d:%d]", lower, lower+length-1)
	}
	if len(lengths) == 0 {
		return append(dst, "{}"...), a.ok
	}
	if shifted {
		dst = append(append(dst, bounds...), '=')
	}
	dst = a.appendLevel(dst, lengths)
	return dst, a.ok
}

func (a *arrayReader) take(n int) []byte {
	if a.ok = a.ok && 0 <= n && n <= len(a.rest); !a.ok {
		return make([]byte, 4)
	}
	taken := a.rest[:n]
	a.rest = a.rest[n:]
	return taken
}

func (a *arrayReader) int() int { return int(int32(binary.BigEndian.Uint32(a.take(4)))) }

func (a *arrayReader) appendLevel(dst []byte, lengths []int) []byte {
	if len(lengths) == 0 {
		return a.appendElement(dst)
	}
	separator := byte(',')
	if a.element == pgtype.BoxOID {
		separator = ';'
	}
	dst = append(dst, '{')
	for i := 0; i < lengths[0] && a.ok; i++ {
		if i > 0 {
			dst = append(dst, separator)
		}
		dst = a.appendLevel(dst, lengths[1:])
	}
	return append(dst, '}')
}

func (a *arrayReader) appendElement(dst []byte) []byte {
	length := a.int()
	if length == -1 {
		return append(dst, "NULL"...)
	}
	text, ok := appendParam(nil, a.types, a.element, a.take(length))
	a.ok = a.ok && ok
	if len(text) > 0 && !bytes.ContainsAny(text, "{},;\"\\ \t\n\r\v\f") && !bytes.EqualFold(text, []byte("NULL")) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
