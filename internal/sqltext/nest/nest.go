// Package nest puts a statement inside a SELECT, so that the server can convert some of its columns.
// It reads the statement's keywords only. The server refuses whatever else is wrong, before anything runs.
package nest

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// Name is what the outer SELECT calls the statement's rows.
const Name = "pgtext_rows"

// A Statement is SQL that can stand inside a SELECT.
type Statement struct {
	// Writes says that it has an INSERT, UPDATE, DELETE or MERGE. These must stay in a WITH at the top level, and run
	// whether their rows are read or not.
	Writes bool

	sql     string // without a final semicolon
	main    int    // where the statement proper starts, after any WITH
	hasWith bool
	verb    string // the main statement's, in upper case, if it writes
}

var (
	readVerbs  = []string{"select", "values", "table", "("}
	writeVerbs = []string{"insert", "update", "delete", "merge"}
)

// Parse returns false for SQL that cannot be nested, such as FETCH, SHOW, CALL or several statements.
func Parse(sql string) (s Statement, ok bool) {
	var before sqlscan.Token
	var leading []int // the offsets of semicolons before the statement
	offset, depth, ended := 0, 0, false
	for t := range sqlscan.Tokens(sql) {
		start := offset
		offset += len(t.Text)
		switch {
		case t.Kind == sqlscan.Blank:
			continue
		case t.Is(";"):
			if ended = before.Text != ""; !ended {
				leading = append(leading, start)
			}
			continue
		case ended:
			return s, false
		}
		writes := slices.ContainsFunc(writeVerbs, t.Is)
		switch {
		case before.Text == "" && t.Is("with"):
			s.hasWith = true
		case !ok && depth == 0 && (writes || slices.ContainsFunc(readVerbs, t.Is)) && canStartMain(before, t):
			ok, s.main = true, start
			if writes {
				s.Writes, s.verb = true, strings.ToUpper(t.Text)
			}
		case !ok && !s.hasWith:
			return s, false
		case !ok && writes && depth == 1 && (before.Is("(") || before.Is(")")):
			s.Writes = true
		}
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			if depth--; depth < 0 {
				return s, false // it would close the outer SELECT's parenthesis
			}
		}
		before, s.sql = t, sql[:offset]
	}
	if !ok || depth != 0 {
		return s, false
	}
	text := []byte(s.sql)
	for _, at := range leading {
		text[at] = ' ' // a space keeps the positions of errors
	}
	s.sql = string(text)
	return s, true
}

// canStartMain tells the main statement from a WITH query that is named like a verb, and from its parentheses.
func canStartMain(before, t sqlscan.Token) bool {
	if t.Is("(") {
		return before.Text == "" || before.Is(")")
	}
	return !before.Is("with") && !before.Is("recursive") && !before.Is(",")
}

// Column returns the name that Select gives to column i, counted from 0.
func Column(i int) string { return "c" + strconv.Itoa(i+1) }

// Named returns the SQL for the statement's column of that name. Unlike a position, a name cannot come to mean another
// column if a table is altered between describing the statement and running it.
func Named(column string) string { return Name + "." + sqlscan.QuoteName(column) }

// Select returns SQL that selects list from the statement's rows, in their order. The first renamed columns are
// called as Column says, since their own names need not be distinct.
func (s Statement) Select(list string, renamed int) string {
	before, after := s.around(list, renamed)
	return s.sql[:s.split()] + before + s.sql[s.split():] + after
}

// Position turns the position of an error in the SQL of Select into one in the statement. Both count characters from 1.
// It is 0 if the error is not in the statement.
func (s Statement) Position(list string, renamed, position int) int {
	before, _ := s.around(list, renamed)
	split := utf8.RuneCountInString(s.sql[:s.split()])
	if position <= split {
		return position
	}
	if position -= utf8.RuneCountInString(before); position > split {
		return min(position, utf8.RuneCountInString(s.sql)+1)
	}
	return 0
}

// split returns where the nested text starts. A WITH that writes stays outside.
func (s Statement) split() int {
	if s.Writes {
		return s.main
	}
	return 0
}

func (s Statement) around(list string, renamed int) (before, after string) {
	name := Name
	if renamed > 0 {
		columns := make([]string, renamed)
		for i := range columns {
			columns[i] = Column(i)
		}
		name += "(" + strings.Join(columns, ", ") + ")"
	}
	if !s.Writes {
		return "SELECT " + list + " FROM (", ") AS " + name
	}
	before = "WITH "
	if s.hasWith {
		before = ", "
	}
	return before + name + " AS (", ") SELECT " + list + " FROM " + Name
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
