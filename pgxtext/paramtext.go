package pgxtext

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

var (
	utc        = new(textcodec.Zone)
	errNoText  = errors.New("pgtext: the parameter has no text")
	laterField = regexp.MustCompile(` (\d)`)
)

// appendParam appends text that the server reads as the same value as a binary parameter, under any settings.
func appendParam(dst []byte, types *pgtype.Map, oid uint32, raw []byte) ([]byte, error) {
	// An array goes element by element, so that each interval in it gets its signs.
	if t := column.TypeOfOID(oid); t.HasBinary() && t.Class != column.Array {
		e := column.Encoder{Type: t, Binary: true, Zone: utc}
		text, err := e.Append(nil, raw)
		if t == column.Interval && bytes.HasPrefix(text, []byte("-")) {
			// With IntervalStyle = sql_standard, a lone leading minus would apply to all the fields.
			text = laterField.ReplaceAll(text, []byte(" +$1"))
		}
		return append(dst, text...), err
	}
	switch oid { // decoding JSON would lose its spaces and its long numbers
	case pgtype.JSONOID:
		return append(dst, raw...), nil
	case pgtype.JSONBOID:
		return append(dst, bytes.TrimPrefix(raw, []byte{1})...), nil // the format's version
	}
	t, ok := types.TypeForOID(oid)
	if !ok {
		return dst, errNoText
	}
	if array, ok := t.Codec.(*pgtype.ArrayCodec); ok {
		element := array.ElementType.OID
		delimiter := byte(',')
		if element == pgtype.BoxOID {
			delimiter = ';'
		}
		return column.AppendArray(dst, raw, delimiter, func(dst, raw []byte) ([]byte, error) { return appendParam(dst, types, element, raw) })
	}

	// pgx's own text will do if pgx reads it back as the same bytes.
	text := recode(types, t, raw, pgx.BinaryFormatCode, pgx.TextFormatCode)
	if text == nil || !bytes.Equal(recode(types, t, text, pgx.TextFormatCode, pgx.BinaryFormatCode), raw) {
		return dst, errNoText
	}
	return append(dst, text...), nil
}

// recode turns a value from one wire format into the other, through pgx's codec. It returns nil if it cannot.
func recode(types *pgtype.Map, t *pgtype.Type, raw []byte, from, to int16) []byte {
	if value, err := t.Codec.DecodeValue(types, t.OID, from, raw); err == nil {
		if recoded, err := types.Encode(t.OID, to, value, []byte{}); err == nil {
			return recoded
		}
	}
	return nil
}
