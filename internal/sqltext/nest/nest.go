// Package nest puts a statement inside a SELECT, so that the server can turn some of its columns into JSON.
//
// It reads the statement's keywords only. The server must have described the statement as it was written, which
// refuses one that is wrong. The SELECT adds no parameter, and no name that the statement could refer to.
package nest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// A Statement is SQL that can stand inside a SELECT.
type Statement struct {
	// Writes says that it has an INSERT, UPDATE, DELETE or MERGE. These must stay in a WITH at the top level, and run
	// whether their rows are read or not.
	Writes bool

	// Extensions and proxies read the comments at either end of the SQL, so those stay there.
	leading, trailing string

	with string // the WITH clause, if there is one
	main string // the rest
	verb string // of main, in upper case, if that writes
}

var (
	readVerbs  = []string{"select", "values", "table", "("}
	writeVerbs = []string{"insert", "update", "delete", "merge"}
)

// Parse returns false for SQL that cannot be nested, such as FETCH, SHOW, CALL or several statements.
// backslashes says that standard_conforming_strings is off.
func Parse(sql string, backslashes bool) (s Statement, ok bool) {
	tokens := slices.Collect(sqlscan.TokensWith(sql, backslashes))
	start, end := bounds(tokens)
	s.leading = join(tokens[:start])
	s.trailing = join(tokens[end:])
	tokens = tokens[start:end]
	if !isOneStatement(tokens) {
		return Statement{}, false
	}
	if i := hintIndex(tokens); i >= 0 {
		s.leading += tokens[i].Text + " "
		tokens[i].Text = " "
	}
	tokens = withoutParentheses(tokens)

	main := findMain(tokens)
	if main < 0 {
		return Statement{}, false
	}
	s.with = join(tokens[:main])
	s.main = join(tokens[main:])
	if isAny(tokens[main], writeVerbs) {
		s.verb = strings.ToUpper(tokens[main].Text)
	}
	s.Writes = s.verb != "" || withWrites(tokens[:main])
	return s, true
}

func isAny(t sqlscan.Token, words []string) bool { return slices.ContainsFunc(words, t.Is) }

func join(tokens []sqlscan.Token) string {
	var sql strings.Builder
	for _, t := range tokens {
		sql.WriteString(t.Text)
	}
	return sql.String()
}

// bounds returns where the tokens start and end, without the blanks and semicolons around them.
func bounds(tokens []sqlscan.Token) (start, end int) {
	isAround := func(t sqlscan.Token) bool { return t.Kind == sqlscan.Blank || t.Is(";") }
	end = len(tokens)
	for start < end && isAround(tokens[start]) {
		start++
	}
	for start < end && isAround(tokens[end-1]) {
		end--
	}
	return start, end
}

// depthChange is 1 for a token that opens a parenthesis, and -1 for one that closes it.
func depthChange(t sqlscan.Token) int {
	switch {
	case t.Is("("):
		return 1
	case t.Is(")"):
		return -1
	}
	return 0
}

// isOneStatement refuses a semicolon, and parentheses that could pair with those of the outer SELECT.
func isOneStatement(tokens []sqlscan.Token) bool {
	depth := 0
	for _, t := range tokens {
		depth += depthChange(t)
		if depth < 0 || t.Is(";") {
			return false
		}
	}
	return depth == 0
}

// hintIndex finds a hint among the first words, as in SELECT /*+ SeqScan(t) */, or returns -1. pg_hint_plan reads a
// hint only if nothing but words, commas and parentheses comes before it, so it must go in front of the outer SELECT.
func hintIndex(tokens []sqlscan.Token) int {
	for i, t := range tokens {
		switch {
		case t.IsComment() && strings.HasPrefix(t.Text, "/*+"):
			return i
		case t.Kind != sqlscan.Blank && t.Kind != sqlscan.Word && !t.Is(",") && depthChange(t) == 0:
			return -1
		}
	}
	return -1
}

// withoutParentheses takes off those around the whole statement, inside which a WITH still counts as at the top level.
func withoutParentheses(tokens []sqlscan.Token) []sqlscan.Token {
	// The outer pairs are as many as the least depth between the first and the last token that is no parenthesis.
	isInner := func(t sqlscan.Token) bool { return t.Kind != sqlscan.Blank && depthChange(t) == 0 }
	depth, pairs := 0, len(tokens)
	lowest := pairs // since the last inner token
	seen := false
	for _, t := range tokens {
		depth += depthChange(t)
		if isInner(t) {
			seen = true
			pairs = min(pairs, lowest, depth)
		} else if seen {
			lowest = min(lowest, depth)
		}
	}
	for ; seen && pairs > 0; pairs-- {
		tokens = tokens[1 : len(tokens)-1]
		start, end := bounds(tokens)
		tokens = tokens[start:end]
	}
	return tokens
}

// findMain returns where the main statement starts after any WITH, or -1. The tokens must not start with a blank.
func findMain(tokens []sqlscan.Token) int {
	var before sqlscan.Token
	depth := 0
	for i, t := range tokens {
		if t.Kind == sqlscan.Blank {
			continue
		}
		isVerb := isAny(t, writeVerbs) || isAny(t, readVerbs)
		switch {
		case depth == 0 && isVerb && canStartMain(before, t):
			return i
		case i == 0 && !t.Is("with"):
			return -1
		}
		depth += depthChange(t)
		before = t
	}
	return -1
}

// withWrites reports whether one of the queries of a WITH clause writes. The server lets none write that lies deeper.
func withWrites(with []sqlscan.Token) bool {
	var before sqlscan.Token
	depth := 0
	for i, t := range with {
		if t.Kind == sqlscan.Blank {
			continue
		}
		startsQuery := depth == 0 && t.Is("(") && (before.Is("as") || before.Is("materialized"))
		if startsQuery && writes(enclosed(with[i:])) {
			return true
		}
		depth += depthChange(t)
		before = t
	}
	return false
}

func writes(query []sqlscan.Token) bool {
	main := findMain(query)
	return main >= 0 && isAny(query[main], writeVerbs)
}

// enclosed returns what is inside the parenthesis that the tokens start with, without the blanks around it.
func enclosed(tokens []sqlscan.Token) []sqlscan.Token {
	closing := 0
	for depth := 1; depth > 0; depth += depthChange(tokens[closing]) {
		closing++
	}
	inside := tokens[1:closing]
	start, end := bounds(inside)
	return inside[start:end]
}

// canStartMain tells the main statement from a WITH query or a column that is named like a verb, and from the
// parentheses of a WITH query.
func canStartMain(before, t sqlscan.Token) bool {
	if t.Is("(") {
		return before.Text == "" || before.Is(")")
	}
	return !isAny(before, []string{"with", "recursive", ",", "set", "using"})
}

// Tag turns the command tag of Select's SQL into the statement's own. A statement that writes returns each row that
// it counts, so the count is the same.
func (s Statement) Tag(outer string) string {
	count, err := strconv.ParseUint(strings.TrimPrefix(outer, "SELECT "), 10, 64)
	if s.verb == "" || err != nil {
		return outer
	}
	return string(textcodec.AppendTag(nil, s.verb, count))
}
