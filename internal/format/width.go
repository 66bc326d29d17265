package format

import (
	"unicode"

	"golang.org/x/text/width"
)

// RuneWidth returns how many columns of a terminal a printable character takes, by the rule of PostgreSQL's
// ucs_wcwidth: none for a mark or a format character, two for a wide East Asian one, and otherwise one.
func RuneWidth(r rune) int {
	const softHyphen = 0xad // the first character whose width is not one
	if r < softHyphen {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
