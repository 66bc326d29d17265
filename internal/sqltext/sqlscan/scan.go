// Package sqlscan splits SQL into tokens, enough to tell code from quoted text and comments, and quotes text for it.
// Only [TokensWith] can read SQL as a server does that has standard_conforming_strings turned off.
package sqlscan

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Kind is a class of token.
type Kind uint8

// The kinds of token. A quote or comment that is never closed runs to the end.
const (
	Blank  Kind = iota // white space or a comment
	Word               // a keyword, a plain name or a number
	Name               // a quoted name
	String             // a literal in any of its quotes
	Param              // $1
	Symbol             // any other single byte
)

// A Token is a piece of SQL. The tokens of a statement add up to its text.
type Token struct {
	Kind Kind
	Text string
}

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool {
	return len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsComment reports whether the token is a comment.
func (t Token) IsComment() bool { return t.Kind == Blank && t.Text != "" && !isSpace(t.Text[0]) }

// Number returns a Param's number.
func (t Token) Number() int {
	n, _ := strconv.Atoi(t.Text[1:]) // a number that overflows comes out as the largest int
	return n
}

// Tokens returns the tokens of sql, as a server with the default settings reads it.
func Tokens(sql string) iter.Seq[Token] { return TokensWith(sql, false) }

// TokensWith returns the tokens of sql. If backslashes is set they are escapes in plain quotes too,
// as when standard_conforming_strings is off.
func TokensWith(sql string, backslashes bool) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		afterE := false // a literal in E quotes may go on in plain quotes on the next line, with the same escapes
		for rest := sql; rest != ""; {
			kind, n := next(rest, backslashes || afterE)
			if kind != Blank {
				afterE = kind == String && (lower(rest[0]) == 'e' || afterE && rest[0] == '\'')
			}
			if !yield(Token{kind, rest[:n]}) {
				return
			}
			rest = rest[n:]
		}
	}
}

// DependsOnBackslashes reports whether standard_conforming_strings changes what sql means.
func DependsOnBackslashes(sql string) bool {
	if !strings.Contains(sql, `\`) {
		return false
	}
	for t := range Tokens(sql) {
		if t.Text[0] == '\'' && strings.Contains(t.Text, `\`) {
			return true
		}
	}
	return false
}

// WithoutComments returns sql with a space for each comment. If a backslash comes before a quote it returns sql as it
// is, since what is a comment then depends on standard_conforming_strings.
func WithoutComments(sql string) string {
	if !strings.Contains(sql, "--") && !strings.Contains(sql, "/*") || strings.Contains(sql, `\'`) {
		return sql
	}
	code := make([]byte, 0, len(sql))
	for t := range Tokens(sql) {
		if t.IsComment() {
			t.Text = " "
		}
		code = append(code, t.Text...)
	}
	return string(code)
}

// Parameters returns how many parameters sql takes, which is the highest number among them.
func Parameters(sql string) (count int) {
	for t := range Tokens(sql) {
		if t.Kind == Param {
			count = max(count, t.Number())
		}
	}
	return count
}

// HasSeveralStatements reports whether sql has more than one statement that is not empty.
func HasSeveralStatements(sql string) bool {
	started, ended := false, false
	for t := range Tokens(sql) {
		switch {
		case t.Kind == Blank:
		case t.Is(";"):
			ended = started
		case ended:
			return true
		default:
			started = true
		}
	}
	return false
}

// next returns the kind and the length of the first token of s.
func next(s string, backslashes bool) (Kind, int) {
	switch c := s[0]; {
	case isSpace(c):
		return Blank, span(s, 0, isSpace)
	case strings.HasPrefix(s, "--"):
		return Blank, span(s, 0, func(c byte) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(s, "/*"):
		return Blank, commentEnd(s)
	case c == '"':
		return Name, quoteEnd(s, 0, false)
	case c == '\'':
		return String, quoteEnd(s, 0, backslashes)
	case lower(c) == 'e' && strings.HasPrefix(s[1:], "'"):
		return String, quoteEnd(s, 1, true)
	case lower(c) == 'u' && strings.HasPrefix(s[1:], "&'"):
		return String, quoteEnd(s, 2, false)
	case isDigit(c): // unlike a name, a number ends at a dollar quote
		return Word, span(s, 0, isWord)
	case isWord(c):
		return Word, span(s, 0, func(c byte) bool { return isWord(c) || c == '$' })
	case c == '$':
		return dollar(s)
	}
	return Symbol, 1
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }

// isWord reports whether c can be part of a plain name. The server takes any byte that is not ASCII for a letter.
func isWord(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c >= utf8.RuneSelf }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}

// span returns the index of the first byte from i on that is not in the set, or the length of s.
func span(s string, i int, in func(byte) bool) int {
	for i < len(s) && in(s[i]) {
		i++
	}
	return i
}

// commentEnd returns the length of the block comment with which s starts. Such comments nest.
func commentEnd(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// quoteEnd returns the index after the quote that closes the one at start.
func quoteEnd(s string, start int, backslashes bool) int {
	quote := s[start]
	for i := start + 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\', s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return len(s)
}

// dollar is next for an s that starts with a dollar sign: a parameter, a literal in dollar quotes, or the sign alone.
func dollar(s string) (Kind, int) {
	if n := span(s, 1, isDigit); n > 1 {
		return Param, n
	}
	n := span(s, 1, isWord)
	if n == len(s) || s[n] != '$' {
		return Symbol, 1
	}
	mark := s[:n+1]
	if i := strings.Index(s[len(mark):], mark); i >= 0 {
		return String, i + 2*len(mark)
	}
	return String, len(s)
}
