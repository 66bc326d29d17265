package column

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// isList reports whether t is a slice or an array of anything but bytes.
func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && !isBytes(t)
}

// An arrayBuilder lays out an array as array_send does. Its elements are all binary, or else all text.
type arrayBuilder struct {
	element Converter
	binary  bool
	start   int // of the array in the buffer
}

// startArray appends the head of an array with these dimensions.
func (c *Converter) startArray(dst []byte, lengths []int) (arrayBuilder, []byte) {
	b := arrayBuilder{element: *c, start: len(dst)}
	b.element.Type = c.Type.Elem
	b.binary = b.element.Type.parse != nil && !b.element.needsOffset()
	if slices.Contains(lengths, 0) {
		lengths = nil // the server has one empty array, which has no dimensions
	}
	dst = be.AppendUint32(dst, uint32(len(lengths)))
	dst = be.AppendUint32(dst, 0) // the flag for NULLs, which no reader here needs
	dst = be.AppendUint32(dst, b.element.Type.OID)
	for _, length := range lengths {
		dst = be.AppendUint32(dst, uint32(length))
		dst = be.AppendUint32(dst, 1)
	}
	return b, dst
}

// add appends one element. An array has one type, so a string among its elements is read as that type's text.
func (b *arrayBuilder) add(dst []byte, v any) ([]byte, error) {
	dst = be.AppendUint32(dst, nullLength)
	start := len(dst)
	dst, made, err := b.element.Append(dst, v)
	if err == nil && made == MadeString && !b.element.Type.IsString() {
		dst, made, err = b.element.appendInput(dst[:start], slices.Clone(dst[start:]))
	}
	if err == nil && made == MadeBinary && !b.binary {
		printer := b.element.Encoder
		printer.Binary = true
		dst, err = printer.Append(dst[:start], slices.Clone(dst[start:]))
	}
	if made != MadeNull {
		be.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, err
}

// finish returns a binary array as it is, and prints one whose elements are text.
func (b *arrayBuilder) finish(dst []byte) ([]byte, Made, error) {
	if b.binary {
		return dst, MadeBinary, nil
	}
	end := len(dst)
	dst, err := AppendArray(dst, dst[b.start:end:end], b.element.Type.delimiter, func(dst, text []byte) ([]byte, error) {
		return append(dst, text...), nil
	})
	return append(dst[:b.start], dst[end:]...), MadeText, err
}

// appendArray takes a slice, or slices of equal length inside one another.
func (c *Converter) appendArray(dst []byte, list reflect.Value) ([]byte, Made, error) {
	lengths := make([]int, 0, maxDimensions+1)
	for v := list; len(lengths) == 0 || c.isDimension(v); v = inside(v.Index(0)) {
		lengths = append(lengths, v.Len())
		if len(lengths) > maxDimensions {
			return dst, MadeNull, fmt.Errorf("an array has at most %d dimensions", maxDimensions)
		}
		if v.Len() == 0 {
			break
		}
	}
	b, grown := c.startArray(dst, lengths)
	grown, err := c.addDimension(&b, grown, list, lengths)
	if err != nil {
		return dst, MadeNull, err
	}
	return b.finish(grown)
}

// inside returns the value that an interface holds, and any other value itself.
func inside(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

// isDimension tells a list of elements from an element that happens to be a list.
func (c *Converter) isDimension(v reflect.Value) bool {
	if !v.IsValid() || !isList(v.Type()) || c.Type.Elem.isJSON || c.Type.Elem.Class == Array {
		return false
	}
	return !v.Type().Implements(valuerType) && !v.Type().Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

var errRagged = errors.New("the slices of an array with several dimensions must have equal lengths")

func (c *Converter) addDimension(b *arrayBuilder, dst []byte, list reflect.Value, lengths []int) (_ []byte, err error) {
	if list.Len() != lengths[0] {
		return dst, errRagged
	}
	for i := 0; i < list.Len() && err == nil; i++ {
		item := list.Index(i)
		switch isDimension := c.isDimension(inside(item)); {
		case isDimension != (len(lengths) > 1):
			err = errRagged
		case isDimension:
			dst, err = c.addDimension(b, dst, inside(item), lengths[1:])
		default:
			dst, err = b.add(dst, item.Interface())
		}
	}
	return dst, err
}

// appendArrayInput takes an array's text, which may have quotes and spellings that the server would not print.
func (c *Converter) appendArrayInput(dst, text []byte) ([]byte, Made, error) {
	list, rest, ok := c.parseList(text, maxDimensions)
	if !ok || len(rest) > 0 {
		return c.misspelt(dst)
	}
	return c.appendArray(dst, reflect.ValueOf(list))
}

// parseList reads the braces at the start of text, with at most depth pairs inside one another. An element becomes a
// string, or nil for NULL.
func (c *Converter) parseList(text []byte, depth int) (list []any, rest []byte, ok bool) {
	if !startsWith(text, '{') || depth == 0 {
		return nil, nil, false
	}
	if startsWith(text[1:], '}') {
		return nil, text[2:], true
	}
	delimiter := c.Type.Elem.delimiter
	for {
		var item any
		item, text, ok = c.parseItem(text[1:], depth)
		list = append(list, item)
		if ok && startsWith(text, '}') {
			return list, text[1:], true
		}
		if !ok || !startsWith(text, delimiter) {
			return nil, nil, false
		}
	}
}

func (c *Converter) parseItem(text []byte, depth int) (item any, rest []byte, ok bool) {
	if startsWith(text, '{') {
		return c.parseList(text, depth-1)
	}
	element, rest, escaped, err := cutElement(text, c.Type.Elem.delimiter)
	if element == nil {
		return nil, rest, err == nil
	}
	if escaped {
		element = appendUnescaped(nil, element)
	}
	return string(element), rest, true
}

// typeOfList returns the array type that a slice stands for, going by its first element that is not nil.
func typeOfList(list reflect.Value, depth int) *Type {
	for i := 0; i < list.Len() && depth < maxDimensions; i++ {
		switch item := reflect.Indirect(inside(list.Index(i))); {
		case !item.IsValid():
		case isList(item.Type()):
			return typeOfList(item, depth+1)
		case item.Kind() == reflect.Float32:
			return ArrayOf(Float4, ',')
		case TypeOfValue(item.Interface()) == Other:
			return ArrayOf(String, ',')
		default:
			return ArrayOf(TypeOfValue(item.Interface()), ',')
		}
	}
	return ArrayOf(String, ',')
}

// appendList appends the text of a slice as an array of type t, or of the type that it stands for if t is no array.
func appendList(dst []byte, list reflect.Value, t *Type) (_ []byte, ok bool) {
	if t.Class != Array {
		t = typeOfList(list, 0)
	}
	c := Converter{Encoder: Encoder{Type: t, Binary: true}, Modifier: -1}
	raw, made, err := c.appendArray(nil, list)
	if err == nil && made == MadeBinary {
		raw, err = c.Encoder.Append(nil, raw)
	}
	if err != nil {
		return dst, false
	}
	return append(dst, raw...), true
}
