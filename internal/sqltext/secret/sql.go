package secret

import (
	"math"
	"regexp"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Mark stands for a hidden value in SQL. Braces are a syntax error, so a statement that has it cannot run by mistake.
const Mark = "{redacted}"

// Sensitive reports whether a statement's literals and arguments count as secrets.
func (r Rules) Sensitive(sql string) bool {
	code := sqlscan.WithoutComments(sql)
	if r.Named(code) || r.In(code) {
		return true
	}
	if code != sql {
		for t := range sqlscan.Tokens(sql) {
			if t.IsComment() && r.inComment(t.Text) {
				return true
			}
		}
	}
	return false
}

// opensNothing is a quote after a word that starts no literal: an apostrophe, or the end of a value of sqlcommenter's,
// such as route='/token'.
var opensNothing = regexp.MustCompile(`\b'(s\s|,|\s*\*/|$)`)

// inComment is In for a comment, where "token: x" is a secret too.
func (r Rules) inComment(comment string) bool {
	comment = strings.ReplaceAll(comment, ": ", "= ")
	return r.In(comment) && r.In(opensNothing.ReplaceAllString(comment, "$1"))
}

// HideLiterals replaces with [Mark] all string literals, the comments that hold a secret, and a number or quoted
// name that stands where a password would. Where it cannot tell what is quoted, it leaves out the rest.
func (r Rules) HideLiterals(sql string) string {
	var shown []byte
	var last, beforeLast sqlscan.Token // leaving out blanks
	end, firstQuote := 0, math.MaxInt  // in sql, and in shown
	sql += "\n"                        // only a token that is never closed takes this in
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.String || t.Kind == sqlscan.Name {
			firstQuote = min(firstQuote, len(shown))
		}
		end += len(t.Text)
		switch {
		case end == len(sql) && strings.Trim(t.Text, spaces) != "": // any quote may be the one without its pair
			return string(shown[:min(firstQuote, len(shown))]) + Mark
		case t.Kind == sqlscan.String && (endIsUnsure(last, t, sql[end-len(t.Text):]) || isNameByte(sql[end])),
			t.Kind != sqlscan.String && t.Kind != sqlscan.Blank && r.In(t.Text):
			// Where this value ends depends on the server's settings, or its author forgot to double a quote.
			return string(shown) + Mark
		case t.Kind == sqlscan.String,
			t.Kind == sqlscan.Name && last.Is("password"),
			t.Kind == sqlscan.Word && isDigit(t.Text[0]) && (last.Is("password") || last.Is("=") && r.Named(beforeLast.Text)):
			shown = append(shown, Mark...)
		case t.IsComment() && r.inComment(t.Text):
			shown = append(shown, "/* "+Mark+" */"...)
		default:
			shown = append(shown, t.Text...)
		}
		if t.Kind != sqlscan.Blank {
			beforeLast, last = last, t
		}
	}
	return string(shown[:len(shown)-1])
}

// endIsUnsure reports whether the literal t, at the start of sql, ends elsewhere if standard_conforming_strings is off.
// ESCAPE '\' is common, and could then only be an error.
func endIsUnsure(last, t sqlscan.Token, sql string) bool {
	for other := range sqlscan.TokensWith(sql, true) {
		return other != t && (!last.Is("escape") || t.Text != `'\'`)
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
