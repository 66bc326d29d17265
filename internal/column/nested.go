package column

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/textcodec"
)

// A spelling says how a double quote and a backslash are written at some depth of quoting. The bound of a range in
// an array in a CSV field is inside three pairs of quotes, and with its spelling it is still written only once.
type spelling struct {
	quote, backslash string
	// json says that the text is inside a JSON string, where control bytes need escapes too.
	json bool
}

var (
	plain        = spelling{quote: `"`, backslash: `\`}
	inJSONString = spelling{quote: `\"`, backslash: `\\`, json: true}
)

// backslashed returns the spelling inside quotes that take a backslash before both bytes, as an array's do.
func (s spelling) backslashed() spelling {
	return spelling{s.backslash + s.quote, s.backslash + s.backslash, s.json}
}

// doubled returns the spelling inside quotes in which both bytes are doubled, as in a range's.
func (s spelling) doubled() spelling {
	return spelling{s.quote + s.quote, s.backslash + s.backslash, s.json}
}

// CSVFunc returns a function that prints the column's values as they stand between double quotes in CSV, with this
// escape byte. It returns nil unless they are binary arrays, ranges or multiranges and escape is " or \.
func (e *Encoder) CSVFunc(escape byte) AppendFunc {
	switch {
	case e.FromGoValue || !e.Binary || e.Type.Elem == nil || !e.Type.HasBinary():
		return nil
	case escape == '"':
		return containerText(e.Type, spelling{quote: `""`, backslash: `\`})
	case escape == '\\':
		return containerText(e.Type, plain.backslashed())
	}
	return nil
}

// containerText returns the function that prints a binary array, range or multirange with the spelling s.
func containerText(t *Type, s spelling) AppendFunc {
	switch t.Class {
	case Range:
		return rangeText(t.Elem, s)
	case Multirange:
		return multirangeText(t.Elem.Elem, s)
	}
	return arrayText(t.Elem, s)
}

// A quoting is how a container puts quotes around the scalars in it.
type quoting struct {
	// specials are the bytes that make a scalar need quotes.
	specials *[256]bool
	// outside is the spelling of those quotes, and inside that of the text between them.
	outside, inside spelling
}

func bytesOf(members string) *[256]bool {
	var set [256]bool
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func (q *quoting) hasSpecial(text []byte) bool {
	for _, c := range text {
		if q.specials[c] {
			return true
		}
	}
	return false
}

// scalarText returns the function that prints a binary value of type t, in quotes if it needs them.
func (q *quoting) scalarText(t *Type) AppendFunc {
	appendText := t.appendText
	if t.Class != DateTime && !q.hasSpecial([]byte(t.alphabet)) {
		return appendText
	}
	checked := func(e *Encoder, dst, raw []byte) ([]byte, error) {
		start := len(dst)
		dst, err := appendText(e, dst, raw)
		switch {
		case err != nil || !q.hasSpecial(dst[start:]):
			return dst, err
		case q.inside.json && !utf8.Valid(dst[start:]): // a zone's abbreviation can be anything
			return dst, errNotUTF8
		}
		return q.quoteFrom(dst, start), nil
	}
	if t.Class != DateTime || t.Name == "date" { // by name, since this runs while Date is being defined
		return checked
	}
	// A finite timestamp always has a space, and in the ISO style nothing to escape, so it needs no second look.
	quote, quoteLength := q.outside.packedQuote()
	zoned := t.Needs&TimeZone != 0
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		if e.Style != textcodec.ISO || len(raw) != 8 || isInfinite(int64(be.Uint64(raw))) || zoned && e.Zone == nil {
			return checked(e, dst, raw)
		}
		dst = be.AppendUint32(dst, quote)[:len(dst)+quoteLength]
		micros := int64(be.Uint64(raw))
		if zoned {
			dst = textcodec.ISO.AppendTimestampTZ(dst, micros, e.Zone)
		} else {
			dst = textcodec.ISO.AppendTimestamp(dst, micros)
		}
		return be.AppendUint32(dst, quote)[:len(dst)+quoteLength], nil
	}
}

func isInfinite(micros int64) bool { return micros == math.MinInt64 || micros == math.MaxInt64 }

// packedQuote returns the quote as the first bytes of a word, which is stored without the call that a string takes.
// No quote around a scalar is spelled with more than four bytes.
func (s spelling) packedQuote() (word uint32, length int) {
	var b [4]byte
	length = copy(b[:], s.quote)
	return be.Uint32(b[:]), length
}

// quoteFrom puts quotes around dst[start:]. It builds the result after the text, and then moves it into place.
func (q *quoting) quoteFrom(dst []byte, start int) []byte {
	end := len(dst)
	dst = append(dst, q.outside.quote...)
	for i := start; i < end; i++ {
		switch c := dst[i]; {
		case c == '"':
			dst = append(dst, q.inside.quote...)
		case c == '\\':
			dst = append(dst, q.inside.backslash...)
		case c < ' ' && q.inside.json:
			dst = jsonEscapes.Append(dst, dst[i:i+1])
		default:
			dst = append(dst, c)
		}
	}
	return append(append(dst[:start], dst[end:]...), q.outside.quote...)
}

// container returns what the type of an array, a range or a multirange takes from the type inside it.
// syntax has the bytes that the container adds to the text.
func container(class Class, elem *Type, syntax string) Type {
	t := Type{Class: class, Elem: elem, Needs: elem.Needs, prefersText: elem.prefersText}
	if elem.Class == Decimal {
		t.prefersText = true // ten bytes of a numeric can print as 131,072 digits, so an array's text would have no bound
	}
	if elem.alphabet != "" {
		t.alphabet = elem.alphabet + syntax
		// An element with one of these is put in quotes, and an array escapes the quotes inside an element.
		if strings.ContainsAny(elem.alphabet, ` ,\`) {
			t.alphabet += `"`
		}
		if class == Array && strings.ContainsAny(elem.alphabet, `"`) {
			t.alphabet += `\`
		}
	}
	return t
}
