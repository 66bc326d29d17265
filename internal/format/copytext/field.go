package copytext

import (
	"strings"

	"github.com/pgtext/pgtext/internal/column/escape"
)

// fieldRules say which fields need quotes or escapes.
type fieldRules struct {
	// specials are the bytes that keep a field from being written as it is.
	specials escape.Set
	// escapes is applied inside quotes, and in the text format to every field.
	escapes *escape.Table
}

func (l *layout) newFieldRules() fieldRules {
	delimiter := string(rune(l.delimiter))
	quote := string(rune(l.quote))
	escapeByte := string(rune(l.escape))
	if l.variant == textFormat {
		escapes := escape.NewTable("\b\t\n\v\f\r\\"+delimiter, func(c byte) string {
			if '\b' <= c && c <= '\r' {
				c = "btnvfr"[c-'\b']
			}
			return `\` + string(rune(c))
		})
		return fieldRules{escapes.Set, escapes}
	}
	specials := "\r\n" + delimiter + quote
	if l.variant == spreadsheetFormat {
		specials += "\t"
	}
	return fieldRules{
		escape.NewSet(specials),
		escape.NewTable(quote+escapeByte, func(c byte) string { return escapeByte + string(rune(c)) }),
	}
}

// appendField appends text as one field.
func (e *encoder) appendField(dst, text []byte, forceQuote bool) []byte {
	if !forceQuote && !e.isReserved(text) {
		if out, ok := e.specials.AppendPlain(dst, text); ok {
			return out
		}
		if !e.specials.In(text) {
			return append(dst, text...)
		}
	}
	if e.variant == textFormat {
		return e.escapes.Append(dst, text)
	}
	dst = append(dst, e.quote)
	dst = e.escapes.Append(dst, text)
	return append(dst, e.quote)
}

// isReserved reports whether CSV would read text without quotes as NULL, or as the end of the data.
func (e *encoder) isReserved(text []byte) bool {
	return string(text) == e.null || e.oneColumn && string(text) == `\.`
}

// neverSpecial reports whether all text over this alphabet can be written as it is. "" stands for any bytes.
func (l *layout) neverSpecial(alphabet string) bool {
	couldBeMarker := l.variant != textFormat && l.null != "" && strings.Trim(l.null, alphabet) == ""
	return alphabet != "" && !couldBeMarker && !l.specials.In([]byte(alphabet))
}
