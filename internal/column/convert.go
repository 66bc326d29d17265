package column

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

// This file and the others named convert make wire values of the Go values that a program gives for a column. The
// result prints as the server would print that value, had it been sent as an argument of the column's type.

// A Converter makes wire values for one column.
type Converter struct {
	// Encoder has the column's type, and the session's style and zone.
	Encoder
	Modifier int32
	// Location, if set, is the zone in which a timestamptz is printed if there is no Zone.
	Location *time.Location
	// Pad says that a character(n) is filled up with spaces.
	Pad bool
}

// A Made says what a Converter has made of a value.
type Made uint8

// What a value can become.
const (
	MadeNull   Made = iota
	MadeBinary      // the binary form of the column's type
	MadeText        // the text of the column's type
	MadeString      // text that makes no claim to be of the column's type
)

// maxIndirections stops a pointer that leads to itself.
const maxIndirections = 32

// Append appends the wire value of v. It may use dst's spare capacity, but never keeps v.
func (c *Converter) Append(dst []byte, v any) ([]byte, Made, error) {
	for range maxIndirections {
		// The commonest types need no reflection.
		switch x := v.(type) {
		case nil:
			return dst, MadeNull, nil
		case string:
			return c.finishText(append(dst, x...), len(dst), MadeString)
		case int:
			return c.appendInt(dst, int64(x))
		case int32:
			return c.appendInt(dst, int64(x))
		case int64:
			return c.appendInt(dst, x)
		case float64:
			return c.appendFloat(dst, x, 64)
		case bool:
			return c.appendBool(dst, x)
		case time.Time:
			return c.appendTime(dst, x)
		case []byte:
			return c.appendBytes(dst, x)
		}
		value := reflect.ValueOf(v)
		if isNil(value) {
			return dst, MadeNull, nil
		}
		if !c.follows(value) {
			return c.appendOther(dst, value)
		}
		v = value.Elem().Interface()
	}
	return dst, MadeNull, errors.New("the value is a pointer that leads to itself")
}

func isNil(v reflect.Value) bool {
	kind := v.Kind()
	if kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map {
		return false
	}
	// As in database/sql, a nil slice or map may have a Value method that says what it stands for.
	return v.IsNil() && (kind == reflect.Pointer || !v.Type().Implements(valuerType))
}

var valuerType = reflect.TypeFor[driver.Valuer]()

// follows reports whether v is a pointer that stands for nothing but what it points to.
func (c *Converter) follows(v reflect.Value) bool {
	if v.Kind() != reflect.Pointer {
		return false
	}
	switch v.Interface().(type) {
	case *time.Time, *json.RawMessage:
		return true
	case driver.Valuer, encoding.TextMarshaler:
		return false
	case json.Marshaler:
		return !c.Type.isJSON
	}
	return true
}

// An embeddedTime is a struct that embeds a time.Time, as types do that want another layout in JSON.
type embeddedTime interface {
	In(*time.Location) time.Time
	Location() *time.Location
}

// appendOther is for a value that is neither nil nor of one of the commonest types.
func (c *Converter) appendOther(dst []byte, v reflect.Value) ([]byte, Made, error) {
	switch x := v.Interface().(type) {
	case driver.Valuer:
		return c.appendValuer(dst, x)
	case json.Number:
		return c.appendInput(dst, []byte(x))
	case json.RawMessage: // package json would take out its spaces
		return c.appendBytes(dst, x)
	case time.Duration:
		if c.Type == Interval {
			return c.appendDuration(dst, x)
		}
	case embeddedTime:
		if c.Type.Class == DateTime || c.Type == Time || c.Type == TimeTZ {
			return c.appendTime(dst, x.In(x.Location()))
		}
	}
	if _, ok := reflect.TypeAssert[json.Marshaler](v); ok && c.Type.isJSON {
		return c.appendMarshalled(dst, v.Interface())
	}
	// An enumeration may have both a number and a name, and then the column says which is meant.
	marshaler, hasText := reflect.TypeAssert[encoding.TextMarshaler](v)
	isNumber := v.CanInt() || v.CanUint() || v.CanFloat()
	if hasText && !c.Type.isJSON && (!isNumber || !c.Type.IsNumber()) {
		text, err := marshaler.MarshalText()
		if err != nil {
			return dst, MadeNull, err
		}
		return c.appendInput(dst, text)
	}
	return c.appendByKind(dst, v)
}

func (c *Converter) appendByKind(dst []byte, v reflect.Value) ([]byte, Made, error) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return c.Append(dst, v.String())
	case kind == reflect.Slice && isBytes(v.Type()):
		// The bytes of a net.HardwareAddr, for one, are not its text.
		if named, ok := reflect.TypeAssert[fmt.Stringer](v); ok && c.Type != Bytea && !c.Type.isJSON {
			return c.appendInput(dst, []byte(named.String()))
		}
		return c.appendBytes(dst, v.Bytes())
	case c.Type.isJSON:
		return c.appendMarshalled(dst, v.Interface())
	case kind == reflect.Bool:
		return c.appendBool(dst, v.Bool())
	case v.CanInt():
		return c.appendInt(dst, v.Int())
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return c.appendInt(dst, int64(v.Uint()))
	case v.CanUint() && c.Type.IsNumber():
		return c.appendInput(dst, strconv.AppendUint(nil, v.Uint(), 10))
	case v.CanFloat():
		return c.appendFloat(dst, v.Float(), v.Type().Bits())
	case kind == reflect.Array && isBytes(v.Type()) && (c.Type == Bytea || c.Type == UUID && v.Len() == 16):
		for i := range v.Len() {
			dst = append(dst, byte(v.Index(i).Uint()))
		}
		return dst, MadeBinary, nil
	case isList(v.Type()) && c.Type.Class == Array:
		return c.appendArray(dst, v)
	case kind == reflect.Struct && v.CanConvert(reflect.TypeFor[time.Time]()):
		return c.Append(dst, v.Convert(reflect.TypeFor[time.Time]()).Interface())
	}
	return c.unsuited(dst, v.Type().String())
}

// isBytes reports whether a slice or an array holds bytes, and not some enumeration that fits in one.
func isBytes(t reflect.Type) bool { return t.Elem() == reflect.TypeFor[byte]() }

func (c *Converter) appendBytes(dst, b []byte) ([]byte, Made, error) {
	switch {
	case b == nil:
		return dst, MadeNull, nil
	case c.Type == Bytea:
		return append(dst, b...), MadeBinary, nil
	case c.Type.isJSON:
		return c.appendJSON(dst, b)
	}
	return c.finishText(append(dst, b...), len(dst), MadeString)
}

func (c *Converter) appendBool(dst []byte, v bool) ([]byte, Made, error) {
	switch {
	case c.Type.isJSON:
		return c.appendMarshalled(dst, v)
	case c.Type != Bool:
		return c.unsuited(dst, "bool")
	case v:
		return append(dst, 1), MadeBinary, nil
	}
	return append(dst, 0), MadeBinary, nil
}

// finishText refuses the text in dst[start:] if no database could hold it, and otherwise pads it if it must.
func (c *Converter) finishText(dst []byte, start int, made Made) ([]byte, Made, error) {
	if !IsText(dst[start:]) {
		return dst[:start], MadeNull, errors.New("the text is not UTF-8, or has a zero byte")
	}
	if c.Pad && c.Type == bpchar {
		for n := utf8.RuneCount(dst[start:]); n < int(c.Modifier-headerInModifier); n++ {
			dst = append(dst, ' ')
		}
	}
	return dst, made, nil
}

// The errors quote no value, since it may be one that the program has just decrypted.

func (c *Converter) unsuited(dst []byte, goType string) ([]byte, Made, error) {
	if c.Type == Other {
		return dst, MadeNull, fmt.Errorf("a Go %s does not suit a type that pgtext does not know: give a string", goType)
	}
	return dst, MadeNull, fmt.Errorf("a Go %s does not suit the type %s: give a value of that type, or a string", goType, c.typeName())
}

func (c *Converter) outOfRange(dst []byte) ([]byte, Made, error) {
	return dst, MadeNull, fmt.Errorf("the value is out of range for the type %s", c.typeName())
}

func (c *Converter) misspelt(dst []byte) ([]byte, Made, error) {
	return dst, MadeNull, fmt.Errorf("the value's text is not that of the type %s", c.typeName())
}

func (c *Converter) typeName() string { return SQLName(c.Type, c.Modifier) }
