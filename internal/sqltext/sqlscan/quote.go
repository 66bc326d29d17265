package sqlscan

import (
	"fmt"
	"slices"
	"strings"
)

// QuoteName returns name as a quoted identifier.
func QuoteName(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteLiteral returns text as a literal on one line, which means the same under any standard_conforming_strings.
// The text must be UTF-8 without a zero byte.
func QuoteLiteral(text string) string { return string(AppendLiteral(nil, text)) }

// AppendLiteral appends what [QuoteLiteral] returns.
func AppendLiteral(dst []byte, text string) []byte {
	start, escaped := len(dst), false
	dst = append(slices.Grow(dst, len(text)+3), '\'')
	for _, c := range []byte(text) {
		switch {
		case c == '\'':
			dst = append(dst, c, c)
		case c >= ' ' && c != '\\' && c != 0x7f:
			dst = append(dst, c)
		case strings.IndexByte("\\\n\r\t", c) >= 0:
			dst, escaped = append(dst, '\\', `\nrt`[strings.IndexByte("\\\n\r\t", c)]), true
		default: // a terminal would act on these
			dst, escaped = append(dst, fmt.Sprintf(`\x%02x`, c)...), true
		}
	}
	if escaped {
		dst = slices.Insert(dst, start, 'E')
	}
	return append(dst, '\'')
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
