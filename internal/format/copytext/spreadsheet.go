package copytext

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/column"
)

const byteOrderMark = "\ufeff"

// appendSheetField appends the text of a value of Type t as a field that a spreadsheet will not run.
func (e *encoder) appendSheetField(dst, text []byte, t *column.Type, forceQuote bool) []byte {
	switch {
	case t.IsNumber() && madeOf(text, "0123456789.e+-"):
		if i := bytes.IndexByte(text, '.'); i >= 0 && e.decimalComma {
			e.changed = append(e.changed[:0], text...)
			text, e.changed[i] = e.changed, ','
		}
	case t == column.Money && !bytes.ContainsAny(text, "=@(|!"): // a sign, digits and a currency
	case startsLikeFormula(text):
		e.changed = append(append(e.changed[:0], '\''), text...)
		text = e.changed
		fallthrough
	default:
		// A spreadsheet may split at these whatever the delimiter, and would find a formula after one.
		forceQuote = forceQuote || bytes.ContainsAny(text, ",;")
	}
	return e.appendField(dst, text, forceQuote, false)
}

func madeOf(text []byte, alphabet string) bool { return len(bytes.TrimLeft(text, alphabet)) == 0 }

// startsLikeFormula looks past white space, which an import may trim, and knows the full-width signs too.
func startsLikeFormula(text []byte) bool {
	if len(text) > 0 && (text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		return true
	}
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}
