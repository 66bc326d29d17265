package secret

import (
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Mark stands for a hidden value in SQL. Braces are a syntax error, so a statement that has it cannot run by mistake.
const Mark = "{redacted}"

// Sensitive reports whether a statement's literals and arguments count as secrets.
func Sensitive(sql string) bool { return Named(sql) || In(sql) }

// HideLiterals replaces with [Mark] all quoted literals, the comments that hold a secret, and a number or quoted
// name that stands where a password would. It is safe under either standard_conforming_strings.
func HideLiterals(sql string) string {
	var b strings.Builder
	var last, beforeLast sqlscan.Token // leaving out blanks
	end := 0
	for t := range sqlscan.Tokens(sql) {
		end += len(t.Text)
		switch {
		case t.Kind == sqlscan.String && (endIsUnsure(last, t, sql[end-len(t.Text):]) || isNameByte(byteAt(sql, end))),
			t.Kind != sqlscan.String && t.Kind != sqlscan.Blank && In(t.Text):
			// Where this value ends depends on the server's settings, or its author forgot to double a quote.
			return b.String() + Mark
		case t.Kind == sqlscan.String,
			t.Kind == sqlscan.Name && last.Is("password"),
			t.Kind == sqlscan.Word && isDigit(t.Text[0]) && (last.Is("password") || last.Is("=") && Named(beforeLast.Text)):
			b.WriteString(Mark)
		case t.Kind == sqlscan.Blank && In(t.Text):
			b.WriteString("/* " + Mark + " */")
		default:
			b.WriteString(t.Text)
		}
		if t.Kind != sqlscan.Blank {
			beforeLast, last = last, t
		}
	}
	return b.String()
}

// endIsUnsure reports whether the literal t, at the start of sql, ends elsewhere if standard_conforming_strings is off.
// ESCAPE '\' is common, and could then only be an error.
func endIsUnsure(last, t sqlscan.Token, sql string) bool {
	for other := range sqlscan.TokensWith(sql, true) {
		return other != t && !(last.Is("escape") && t.Text == `'\'`)
	}
	return false
}

// Literals returns what stands between the quotes of each literal. Backslashes stay as they are written.
func Literals(sql string) (texts []string) {
	for t := range sqlscan.Tokens(sql) {
		switch {
		case t.Kind != sqlscan.String:
		case t.Text[0] == '$':
			tag, rest, _ := strings.Cut(t.Text[1:], "$")
			texts = append(texts, strings.TrimSuffix(rest, "$"+tag+"$"))
		default:
			_, rest, _ := strings.Cut(t.Text, "'")
			texts = append(texts, strings.ReplaceAll(strings.TrimSuffix(rest, "'"), "''", "'"))
		}
	}
	return texts
}
