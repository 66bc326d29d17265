package sqlscan

import (
	"fmt"
	"strings"
)

// QuoteName returns name as a quoted identifier.
func QuoteName(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteLiteral returns text as a literal on one line, which means the same under any standard_conforming_strings.
// The text must be UTF-8 without a zero byte.
func QuoteLiteral(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '\'' || r == '\\' || r >= 0x7f }) {
		return "'" + text + "'"
	}
	var b strings.Builder
	b.Grow(len(text) + 3)
	b.WriteString("E'")
	escaped := false
	for _, r := range text {
		switch i := strings.IndexRune("\\\n\r\t", r); {
		case r == '\'':
			b.WriteString("''")
		case i >= 0:
			b.WriteString([]string{`\\`, `\n`, `\r`, `\t`}[i])
			escaped = true
		case r < ' ' || r == 0x7f: // a terminal would act on these
			fmt.Fprintf(&b, `\x%02x`, r)
			escaped = true
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('\'')
	if escaped {
		return b.String()
	}
	return b.String()[1:]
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
