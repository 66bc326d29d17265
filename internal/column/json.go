package column

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/column/escape"
	"github.com/pgtext/pgtext/textcodec"
)

// HasJSON reports whether the client can turn the column's values into what the server's to_json gives.
func (e *Encoder) HasJSON() bool {
	t := e.Type
	if e.Binary {
		return t.HasBinary()
	}
	if t.Class == Array {
		t = t.Elem
	}
	// Outside the ISO style a timestamptz's text has no offset, only an abbreviation.
	return t != Other && (t.Class != DateTime || e.Style == textcodec.ISO)
}

// JSONFunc returns the function that prints the column's values as the server's datum_to_json does. Its output is
// UTF-8 and has no line break. numbersAsStrings puts int8 and numeric in quotes, in arrays too.
func (e *Encoder) JSONFunc(numbersAsStrings bool) AppendFunc {
	switch {
	case e.FromGoValue:
		return anyToJSON(numbersAsStrings)
	case e.Editable:
		return e.UnlessEdited(e.jsonFuncOfType(numbersAsStrings), anyToJSON(numbersAsStrings))
	}
	return e.jsonFuncOfType(numbersAsStrings)
}

// anyToJSON returns a function that looks at the column's type for each value. Any text can stand under any type's
// name, and what is not of that type becomes a string.
func anyToJSON(numbersAsStrings bool) AppendFunc {
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		f := e.jsonFuncOfType(numbersAsStrings)
		switch {
		case e.Binary:
			return f(e, dst, raw)
		case e.pieces == nil:
			if out, err := f(e, dst, raw); err == nil {
				return out, nil
			}
		default: // a piece cannot be taken back, so a large value is tried first
			if trial := (&PieceWriter{W: io.Discard}); trial.Append(f, e, raw) == nil {
				return f(e, dst, raw)
			}
		}
		return appendJSONString(e, dst, raw)
	}
}

func (e *Encoder) jsonFuncOfType(numbersAsStrings bool) AppendFunc {
	t := e.Type
	if numbersAsStrings && t.asString != nil {
		t = t.asString
	}
	switch {
	case !e.Binary:
		return t.textToJSON
	case !t.HasBinary():
		return (*Encoder).Append // for its error
	}
	return t.binaryToJSON
}

// wrongText is the error for text that the server would not print for the type that it named.
func wrongText(what string) error {
	return fmt.Errorf("pgtext: a value's text is not that of %s", what)
}

// Even a UTF-8 database can send such text: PostgreSQL 14 prints a "char" above 127 as that one byte.
var errNotUTF8 = errors.New("pgtext: the text is not valid UTF-8, so JSON cannot hold it")

var (
	// jsonEscapes mirrors escape_json.
	jsonEscapes = escape.NewTable(controlBytes()+`"\`, func(c byte) string {
		switch c {
		case '"', '\\':
			return `\` + string(rune(c))
		case '\b', '\t', '\n', '\f', '\r':
			return `\` + string(rune("btn fr"[c-'\b']))
		}
		return fmt.Sprintf(`\u%04x`, c)
	})
	// A json value can hold a line break only between its tokens, where a space means the same.
	lineBreaks = escape.NewTable("\r\n", func(byte) string { return " " })

	// Text without these can be copied as it is, with no check for UTF-8.
	notPlainInString = jsonEscapes.WithNonASCII()
	notPlainInJSON   = lineBreaks.WithNonASCII()
)

func controlBytes() string {
	controls := make([]byte, ' ')
	for c := range controls {
		controls[c] = byte(c)
	}
	return string(controls)
}

// AppendJSONString appends text as a JSON string. Text that is not UTF-8 is an error.
func AppendJSONString(dst []byte, text string) ([]byte, error) {
	return appendJSONString(new(Encoder), dst, []byte(text))
}

func appendJSONString(e *Encoder, dst, text []byte) (_ []byte, err error) {
	dst = append(dst, '"')
	ok := false
	if e.pieces == nil {
		dst, ok = notPlainInString.AppendPlain(dst, text)
	}
	if !ok {
		dst, err = e.appendUTF8(dst, text, jsonEscapes)
	}
	return append(dst, '"'), err
}

// jsonTextToJSON passes on the text of a json or a jsonb.
func jsonTextToJSON(e *Encoder, dst, text []byte) ([]byte, error) {
	if e.FromGoValue && !json.Valid(text) {
		return dst, wrongText("a json value")
	}
	if e.pieces == nil {
		if out, ok := notPlainInJSON.AppendPlain(dst, text); ok {
			return out, nil
		}
	}
	return e.appendUTF8(dst, text, lineBreaks)
}

// appendUTF8 appends text, which must be UTF-8, with the table's replacements.
func (e *Encoder) appendUTF8(dst, text []byte, table *escape.Table) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, errNotUTF8
	}
	return e.appendInPieces(dst, text, table.Append), nil
}

// inQuotes makes a JSON string of f's text, which must need no escapes.
func inQuotes(f AppendFunc) AppendFunc {
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		dst, err := f(e, append(dst, '"'), raw)
		return append(dst, '"'), err
	}
}

// asJSONNumber puts quotes around f's text only for NaN and the infinities, which do not end in a digit.
func asJSONNumber(f AppendFunc) AppendFunc {
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		start := len(dst)
		dst, err := f(e, dst, raw)
		if err != nil || isDigit(dst[len(dst)-1]) {
			return dst, err
		}
		return append(slices.Insert(dst, start, '"'), '"'), nil
	}
}

// numberTextToJSON is asJSONNumber for a number that is text already.
func numberTextToJSON(e *Encoder, dst, text []byte) ([]byte, error) {
	if len(text) == 0 || !isDigit(text[len(text)-1]) || e.FromGoValue && !isJSONNumber(text) {
		return appendJSONString(e, dst, text)
	}
	return appendAsIs(e, dst, text)
}

func isJSONNumber(text []byte) bool { return (isDigit(text[0]) || text[0] == '-') && json.Valid(text) }

// withAsString is for a type whose numbers a reader with only float64 would round.
func withAsString(t Type) Type {
	asString := t
	asString.binaryToJSON = nil
	asString.textToJSON = nil
	t.asString = withDefaults(asString)
	return t
}
