package pgxtext

import (
	"bytes"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

var utc = new(textcodec.Zone)

// appendParam appends text that the server reads as the same value as a binary parameter, under any settings.
func appendParam(dst []byte, types *pgtype.Map, oid uint32, raw []byte) (_ []byte, ok bool) {
	// An array goes element by element, so that each interval in it gets its signs.
	if t := column.TypeOfOID(oid); t.HasBinary() && t.Class != column.Array {
		e := column.Encoder{Type: t, Binary: true, Zone: utc}
		text, err := e.Append(dst, raw)
		if t == column.Interval && err == nil {
			text = append(dst, signFields(text[len(dst):])...)
		}
		return text, err == nil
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

// recode turns a value from one wire format into the other, through pgx's codec.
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

var errNoText = errors.New("pgtext: an array's element has no text")

// appendArray prints a binary array of any type whose elements appendParam can print.
func appendArray(dst []byte, types *pgtype.Map, element uint32, raw []byte) (_ []byte, ok bool) {
	delimiter := byte(',')
	if element == pgtype.BoxOID {
		delimiter = ';'
	}
	dst, err := column.AppendArray(dst, raw, delimiter, func(dst, raw []byte) ([]byte, error) {
		dst, ok := appendParam(dst, types, element, raw)
		if !ok {
			return dst, errNoText
		}
		return dst, nil
	})
	return dst, err == nil
}
