package column

import (
	"bytes"
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

// arrayOf returns the type of arrays of elem.
func arrayOf(elem *Type) Type {
	t := container(Array, elem, "{}NULL[]:=-"+digits+string(elem.delimiter))
	t.OID = elem.arrayOID
	t.Name = "_" + elem.Name
	t.textToJSON = arrayTextToJSON(elem)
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
	syntax, specials := withDelimiter(elem.delimiter)
	var element AppendFunc
	switch {
	case elem.Class == Range || elem.Class == Multirange:
		element = quotedRange(elem, s)
	case elem.Name == "bytea": // by name, since this runs while Bytea is being defined
		element = quotedBytea(s)
	default:
		element = (&quoting{specials, s, s.backslashed()}).scalarText(elem)
	}
	return func(e *Encoder, dst, raw []byte) ([]byte, error) { return syntax.append(e, dst, raw, element) }
}

// withDelimiter returns the syntax of array_out for elements with this delimiter, and the bytes that make it put an
// element in quotes.
func withDelimiter(delimiter byte) (*arraySyntax, *[256]bool) {
	if delimiter == ',' {
		return &textArray, arraySpecials
	}
	syntax := textArray
	specials := *arraySpecials
	syntax.delimiter = delimiter
	specials[','] = false
	specials[delimiter] = true
	return &syntax, &specials
}

// AppendArray appends the text of a binary array whose elements are of any type. element appends the text of one
// that is not NULL, without quotes. delimiter is the element type's: a semicolon for box, and a comma for the rest.
func AppendArray(dst, raw []byte, delimiter byte, element func(dst, raw []byte) ([]byte, error)) ([]byte, error) {
	syntax, specials := withDelimiter(delimiter)
	q := quoting{specials, plain, plain.backslashed()}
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

const (
	maxDimensions = 6 // the server's MAXDIM

	// These are of the binary format.
	headerSize    = 12
	dimensionSize = 8
)

var errArray = errors.New("pgtext: a binary array's dimensions and elements do not fit its length")

// append prints an array as array_send wrote it: the number of dimensions, a flag, the element type, each dimension's
// length and lower bound, and then the elements, with the last dimension changing fastest.
func (s *arraySyntax) append(e *Encoder, dst, raw []byte, element AppendFunc) ([]byte, error) {
	if len(raw) < headerSize || be.Uint32(raw) > maxDimensions {
		return dst, errArray
	}
	end := headerSize + dimensionSize*int(be.Uint32(raw))
	if len(raw) < end {
		return dst, errArray
	}
	dimensions := raw[headerSize:end]
	elements := raw[end:]
	empty := len(dimensions) == 0
	shifted := false
	for d := dimensions; len(d) >= dimensionSize; d = d[dimensionSize:] {
		empty = empty || be.Uint32(d) == 0
		shifted = shifted || be.Uint32(d[4:]) != 1
	}

	switch {
	case empty && len(elements) > 0:
		return dst, errArray
	case empty:
		return append(dst, s.open, s.close), nil
	case shifted && s.bounds:
		dst = appendBounds(dst, dimensions)
	}
	p := arrayPrinter{arraySyntax: s, encoder: e, element: element, elements: elements}
	dst, err := p.appendDimension(dst, dimensions)
	if err == nil && p.at < len(elements) {
		err = errArray
	}
	return dst, err
}

func appendBounds(dst, dimensions []byte) []byte {
	for d := dimensions; len(d) > 0; d = d[dimensionSize:] {
		length := int64(be.Uint32(d))
		lower := int64(int32(be.Uint32(d[4:])))
		dst = textcodec.AppendInt(append(dst, '['), lower)
		dst = append(textcodec.AppendInt(append(dst, ':'), lower+length-1), ']')
	}
	return append(dst, '=')
}

// An arrayPrinter is part of the way through an array's elements.
type arrayPrinter struct {
	*arraySyntax
	encoder  *Encoder
	element  AppendFunc
	elements []byte
	at       int // of the next element's length
}

// appendDimension prints the first of dimensions with all that is inside it.
func (p *arrayPrinter) appendDimension(dst, dimensions []byte) (_ []byte, err error) {
	length := be.Uint32(dimensions)
	inner := dimensions[dimensionSize:]
	dst = append(dst, p.open)
	if len(inner) == 0 {
		dst, err = p.appendElements(dst, length)
	} else {
		for ; length > 0 && err == nil; length-- {
			dst, err = p.appendDimension(dst, inner)
			dst = append(dst, p.delimiter)
		}
	}
	if err == nil {
		dst[len(dst)-1] = p.close // in place of the last delimiter
	}
	return dst, err
}

// appendElements prints the next n elements, each with a delimiter after it.
func (p *arrayPrinter) appendElements(dst []byte, n uint32) (_ []byte, err error) {
	// The quick way is for elements of eight bytes, as timestamps, float8s and int8s are.
	for ; n > 0 && p.encoder.pieces == nil; n-- {
		at := uint(p.at)
		if at >= uint(len(p.elements)) {
			break
		}
		rest := p.elements[at:len(p.elements):len(p.elements)]
		if len(rest) < 12 || be.Uint32(rest) != 8 {
			break
		}
		p.at += 12
		dst, err = p.element(p.encoder, dst, rest[4:12:12])
		if err != nil {
			return dst, err
		}
		dst = append(dst, p.delimiter)
	}
	for ; n > 0; n-- {
		start := p.at + 4
		if start > len(p.elements) {
			return dst, errArray
		}
		switch length := be.Uint32(p.elements[p.at:start]); {
		case uint(length) <= uint(len(p.elements)-start):
			p.at = start + int(length)
			dst, err = p.element(p.encoder, dst, p.elements[start:p.at])
			if err != nil {
				return dst, err
			}
		case length == nullLength:
			p.at = start
			dst = append(dst, p.null...)
		default:
			return dst, errArray
		}
		dst = append(p.encoder.pieces.spill(dst), p.delimiter)
	}
	return dst, nil
}
