package column

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
)

// This file is for formats that store a value itself, and not its text. They take its binary form.

// IsTyped reports whether such a format takes values of t, or the elements of t, in binary.
func (t *Type) IsTyped() bool { return t.Scalar().parse != nil }

// Scalar returns the type of the innermost elements of an array, and any other type itself.
func (t *Type) Scalar() *Type {
	for t.Class == Array {
		t = t.Elem
	}
	return t
}

// SetPrecisionScale sets the modifier from what a driver tells of a decimal. For a numeric without a precision, pgx and
// lib/pq tell one that none can have.
func (c *Column) SetPrecisionScale(precision, scale int64, ok bool) {
	if ok && c.Type.Scalar() == Numeric && 1 <= precision && precision <= 1000 {
		c.Modifier = int32(precision<<16|scale&0x7ff) + 4
	}
}

// ToBinary returns the binary form of a value that is not NULL, whose type IsTyped and is no array. If it has come as
// text, the result is in s. The text of a date or a timestamp must be in the ISO style.
func (e *Encoder) ToBinary(s *Scratch, raw []byte) ([]byte, error) {
	if e.Binary {
		return raw, nil
	}
	grown, ok := e.Type.parse(s.Buffer(), raw)
	switch {
	case ok:
		return s.Keep(grown), nil
	case e.Type.Class == DateTime:
		return nil, fmt.Errorf("the text %.40q is no %s in the ISO DateStyle", raw, e.Type)
	}
	return nil, fmt.Errorf("the text %.40q is no %s", raw, e.Type)
}

// A parser appends the binary form of a type's text.
type parser func(dst, text []byte) (_ []byte, ok bool)

func parseBool(dst, text []byte) ([]byte, bool) {
	v, err := strconv.ParseBool(string(text))
	if v {
		return append(dst, 1), true
	}
	return append(dst, 0), err == nil
}

// parseInteger returns the parser for an integer of this many bytes.
func parseInteger(size int, signed bool) parser {
	least := int64(0)
	most := int64(1)<<(8*size) - 1
	if signed {
		least = -1 << (8*size - 1)
		most = ^least
	}
	return func(dst, text []byte) ([]byte, bool) {
		v, err := strconv.ParseInt(string(text), 10, 64)
		return be.AppendUint64(dst, uint64(v)<<(64-8*size))[:len(dst)+size], err == nil && least <= v && v <= most
	}
}

func parseFloat4(dst, text []byte) ([]byte, bool) {
	v, err := strconv.ParseFloat(string(text), 32)
	return be.AppendUint32(dst, math.Float32bits(float32(v))), err == nil
}

func parseFloat8(dst, text []byte) ([]byte, bool) {
	v, err := strconv.ParseFloat(string(text), 64)
	return be.AppendUint64(dst, math.Float64bits(v)), err == nil
}

func parseUUID(dst, text []byte) ([]byte, bool) {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return dst, false
	}
	var err error
	for _, group := range [][]byte{text[:8], text[9:13], text[14:18], text[19:23], text[24:]} {
		dst, err = hex.AppendDecode(dst, group)
		if err != nil {
			break
		}
	}
	return dst, err == nil
}

func parseBytea(dst, text []byte) ([]byte, bool) {
	dst, err := appendByteaBytes(dst, text)
	return dst, err == nil
}
