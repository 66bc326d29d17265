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

// UnquoteName undoes [QuoteName], for the text of a Name token.
func UnquoteName(quoted string) string {
	inside := strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`)
	return strings.ReplaceAll(inside, `""`, `"`)
}

// SplitName returns the parts of a name such as sales."Odd t", as the catalog has them.
func SplitName(name string) []string {
	parts := []string{""}
	for token := range Tokens(name) {
		last := &parts[len(parts)-1]
		switch {
		case token.Is("."):
			parts = append(parts, "")
		case token.Kind == Name:
			*last += UnquoteName(token.Text)
		default:
			*last += Fold(token.Text)
		}
	}
	return parts
}

// QuoteLiteral returns text as a literal on one line, which means the same under any standard_conforming_strings.
// The text must be UTF-8 without a zero byte.
func QuoteLiteral(text string) string { return string(AppendLiteral(nil, text)) }

// AppendLiteral appends what [QuoteLiteral] returns.
func AppendLiteral(dst []byte, text string) []byte {
	start := len(dst)
	escaped := false
	dst = slices.Grow(dst, len(text)+len("E''"))
	dst = append(dst, '\'')
	for _, c := range []byte(text) {
		switch {
		case c == '\'':
			dst = append(dst, c, c)
		case c == '\\' || c < ' ' || c == 0x7f:
			dst = appendEscape(dst, c)
			escaped = true
		default:
			dst = append(dst, c)
		}
	}
	if escaped {
		dst = slices.Insert(dst, start, 'E')
	}
	return append(dst, '\'')
}

// appendEscape escapes a backslash, or a control character, on which a terminal would act.
func appendEscape(dst []byte, c byte) []byte {
	switch c {
	case '\\':
		return append(dst, `\\`...)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, fmt.Sprintf(`\x%02x`, c)...)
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
