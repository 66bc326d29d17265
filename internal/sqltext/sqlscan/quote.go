package sqlscan

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// QuoteName returns name as a quoted identifier.
func QuoteName(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteLiteral returns text as a literal on one line, which means the same under any standard_conforming_strings.
// The text must be UTF-8 without a zero byte.
func QuoteLiteral(text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '\\' || r == 0x7f }) {
		return "'" + text + "'"
	}
	quoted := append(make([]byte, 0, len(text)+8), "E'"...)
	for _, r := range text {
		switch i := strings.IndexRune("\\\n\r\t", r); {
		case i >= 0:
			quoted = append(quoted, '\\', `\nrt`[i])
		case r < ' ' || r == 0x7f: // a terminal would act on these
			quoted = fmt.Appendf(quoted, `\x%02x`, r)
		default:
			quoted = utf8.AppendRune(quoted, r)
		}
	}
	return string(append(quoted, '\''))
}

// Fold puts a name in lower case as the server does with one that has no quotes. Only ASCII letters change.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}
