package column

import (
	"bytes"
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

// arrayOf returns the type of arrays of elem.
func arrayOf(elem *Type) Type {
	t := container(Array, elem, "{},NULL[]:=-"+digits)
	t.OID, t.Name, t.textToJSON = elem.arrayOID, "_"+elem.Name, arrayTextToJSON(elem)
	if elem.HasBinary() {
		t.appendText = arrayText(elem, plain)
		t.binaryToJSON = func(e *Encoder, dst, raw []byte) ([]byte, error) {
			return jsonArray.append(e, dst, raw, elem.binaryToJSON)
		}
	}
	if elem.asString != nil {
		t.asString = withDefaults(arrayOf(elem.asString))
	}
	return t
}

// arraySpecials are the bytes that make array_out put an element in quotes, where the delimiter is a comma.
var arraySpecials = bytesOf("{},\"\\ \t\n\r\v\f")

// arrayText returns the function that prints a binary array with the spelling s.
func arrayText(elem *Type, s spelling) AppendFunc {
	var element AppendFunc
	switch {
	case elem.Class == Range || elem.Class == Multirange:
		element = quotedRange(elem, s)
	case elem.Name == "bytea":
		element = quotedBytea(s)
	default:
		element = (&quoting{arraySpecials, s, s.backslashed()}).scalarText(elem)
	}
	return func(e *Encoder, dst, raw []byte) ([]byte, error) { return textArray.append(e, dst, raw, element) }
}

// AppendArray appends the text of a binary array whose elements are of any type. element appends the text of one
// that is not NULL, without quotes. delimiter is the element type's: a semicolon for box, and a comma for the rest.
func AppendArray(dst, raw []byte, delimiter byte, element func(dst, raw []byte) ([]byte, error)) ([]byte, error) {
	syntax, specials := textArray, *arraySpecials
	syntax.delimiter, specials[','] = delimiter, false
	specials[delimiter] = true
	q := quoting{&specials, plain, plain.backslashed()}
	return syntax.append(new(Encoder), dst, raw, func(_ *Encoder, dst, raw []byte) ([]byte, error) {
		start := len(dst)
		dst, err := element(dst, raw)
		if err != nil {
			return dst, err
		}
		if text := dst[start:]; len(text) == 0 || bytes.EqualFold(text, []byte("NULL")) || q.hasSpecial(text) {
			dst = q.quoteFrom(dst, start)
		}
		return dst, nil
	})
}

// An arraySyntax is what stands around and between an array's elements.
type arraySyntax struct {
	open, close, delimiter byte
	null                   string
	// bounds says that an array with a lower bound other than 1 starts with its bounds, as in [0:2]={1,2,3}.
	bounds bool
}

var (
	textArray = arraySyntax{'{', '}', ',', "NULL", true}  // as in array_out
	jsonArray = arraySyntax{'[', ']', ',', "null", false} // as in array_dim_to_json
)

// maxDimensions is the server's MAXDIM.
const maxDimensions = 6

var errArray = errors.New("pgtext: a binary array's dimensions and elements do not fit its length")

// append prints an array as array_send wrote it: the number of dimensions, a flag, the element type, each dimension's
// length and lower bound, and then the elements, with the last dimension changing fastest.
func (s *arraySyntax) append(e *Encoder, dst, raw []byte, element AppendFunc) ([]byte, error) {
	const headerSize, dimensionSize = 12, 8
	if len(raw) < headerSize || be.Uint32(raw) > maxDimensions {
		return dst, errArray
	}
	end := headerSize + dimensionSize*int(be.Uint32(raw))
	if len(raw) < end {
		return dst, errArray
	}
	dimensions, elements := raw[headerSize:end], raw[end:]
	empty, shifted := len(dimensions) == 0, false
	for d := dimensions; len(d) >= dimensionSize; d = d[dimensionSize:] {
		empty, shifted = empty || be.Uint32(d) == 0, shifted || be.Uint32(d[4:]) != 1
	}

	var err error
	if empty {
		dst = append(dst, s.open, s.close)
	} else {
		if shifted && s.bounds {
			dst = appendBounds(dst, dimensions)
		}
		dst, elements, err = s.appendDimension(e, dst, dimensions, elements, element)
	}
	if err == nil && len(elements) > 0 {
		err = errArray
	}
	return dst, err
}

func appendBounds(dst, dimensions []byte) []byte {
	for d := dimensions; len(d) > 0; d = d[8:] {
		length, lower := int64(be.Uint32(d)), int64(int32(be.Uint32(d[4:])))
		dst = textcodec.AppendInt(append(dst, '['), lower)
		dst = append(textcodec.AppendInt(append(dst, ':'), lower+length-1), ']')
	}
	return append(dst, '=')
}

// appendDimension prints the first of dimensions with all that is inside it, and returns the elements that are left.
func (s *arraySyntax) appendDimension(e *Encoder, dst, dimensions, elements []byte, element AppendFunc) (_, rest []byte, err error) {
	before, inner := s.open, dimensions[8:]
	for left := be.Uint32(dimensions); left > 0 && err == nil; left-- {
		dst, before = append(e.pieces.spill(dst), before), s.delimiter
		if len(inner) > 0 {
			dst, elements, err = s.appendDimension(e, dst, inner, elements, element)
			continue
		}
		value, rest, ok := cutValue(elements)
		switch elements = rest; {
		case !ok:
			err = errArray
		case value == nil:
			dst = append(dst, s.null...)
		default:
			dst, err = element(e, dst, value)
		}
	}
	return append(dst, s.close), elements, err
}
