package column

import (
	"bytes"
	"errors"
)

// ErrNoList is the error for an array that is more than a list of its elements.
var ErrNoList = errors.New("the array has more than one dimension, or a lower bound other than 1")

// ArrayOf returns the type of arrays that only the catalog knows: those of a domain over elem, or those of a type that
// the client does not know, with elem Other.
func ArrayOf(elem *Type, delimiter byte) *Type {
	if elem.arrayOID != 0 {
		return TypeOfOID(elem.arrayOID)
	}
	inner := *elem
	inner.delimiter = delimiter
	inner.appendText = nil // an array in an array is read from its text
	return withDefaults(arrayOf(&inner))
}

// EachElement passes each element of an array to visit, with nil for NULL, until that fails. They are in the array's
// own wire format, and lie in raw or in s. It fails with ErrNoList for an array that is none.
func (e *Encoder) EachElement(s *Scratch, raw []byte, visit func(element []byte) error) error {
	if e.Binary {
		return eachBinaryElement(raw, visit)
	}
	switch {
	case string(raw) == "{}":
		return nil
	case startsWith(raw, '[') || bytes.HasPrefix(raw, []byte("{{")):
		return ErrNoList
	case !startsWith(raw, '{') || raw[len(raw)-1] != '}':
		return errArrayText
	}
	delimiter := e.Type.Elem.delimiter
	for text := raw[1 : len(raw)-1]; ; text = text[1:] {
		element, rest, escaped, err := cutElement(text, delimiter)
		text = rest
		if err != nil || len(text) > 0 && text[0] != delimiter {
			return errArrayText
		}
		if escaped {
			element = s.Keep(appendUnescaped(s.Buffer(), element))
		}
		if err := visit(element); err != nil || len(text) == 0 {
			return err
		}
	}
}

func eachBinaryElement(raw []byte, visit func(element []byte) error) error {
	switch {
	case len(raw) == headerSize && be.Uint32(raw) == 0:
		return nil
	case len(raw) < headerSize+dimensionSize:
		return errArray
	case be.Uint32(raw) != 1 || be.Uint32(raw[headerSize+4:]) != 1:
		return ErrNoList
	}
	rest := Row(raw[headerSize+dimensionSize:]) // elements lie as a row's values do
	for range be.Uint32(raw[headerSize:]) {
		if len(rest) < 4 {
			return errArray
		}
		var element []byte
		element, rest = rest.Cut()
		if err := visit(element); err != nil {
			return err
		}
	}
	if len(rest) > 0 {
		return errArray
	}
	return nil
}
