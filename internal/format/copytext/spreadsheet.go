package copytext

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/column"
)

const byteOrderMark = "\ufeff"

var comma, apostrophe = []byte{','}, []byte{'\''}

// sheetText returns what a spreadsheet is given for the text of a value of type t, and whether that needs quotes for
// a reason that CSV does not have. So that a large value is not copied, the result is in three parts: the text before
// a change, the bytes put in, and the text after them.
func (l *layout) sheetText(text []byte, t *column.Type) (parts [3][]byte, quote bool) {
	switch {
	case t.IsNumber() && madeOf(text, "0123456789.e+-"):
		if whole, fraction, ok := bytes.Cut(text, []byte{'.'}); ok && l.decimalComma {
			return [3][]byte{whole, comma, fraction}, false
		}
		return [3][]byte{text}, false
	case t == column.Money && !bytes.ContainsAny(text, "=@(|!"): // a sign, digits and a currency
		return [3][]byte{text}, false
	case startsLikeFormula(text):
		return [3][]byte{nil, apostrophe, text}, splitsInSheet(text)
	}
	return [3][]byte{text}, splitsInSheet(text)
}

// splitsInSheet reports whether a spreadsheet might split text whatever the delimiter, and so find a formula inside it.
func splitsInSheet(text []byte) bool { return bytes.ContainsAny(text, ",;") }

func madeOf(text []byte, alphabet string) bool { return len(bytes.TrimLeft(text, alphabet)) == 0 }

// startsLikeFormula looks past white space, which an import may trim, and knows the full-width signs too.
func startsLikeFormula(text []byte) bool {
	if len(text) > 0 && (text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		return true
	}
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}
