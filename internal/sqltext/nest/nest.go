// Package nest puts a statement inside a SELECT, so that the server can convert some of its columns.
// It reads the statement's keywords only. The server refuses whatever else is wrong, before anything runs.
package nest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// rows is what the outer SELECT calls the statement's rows.
const rows = "pgtext_rows"

// Changed is in the error of a SELECT whose statement no longer has the columns' types.
const Changed = "the columns changed while the export was starting: run it again"

// A Statement is SQL that can stand inside a SELECT.
type Statement struct {
	// Writes says that it has an INSERT, UPDATE, DELETE or MERGE. These must stay in a WITH at the top level, and run
	// whether their rows are read or not.
	Writes bool

	sql     string // without the semicolons around it
	main    int    // where the statement proper starts, after any WITH
	hasWith bool
	verb    string // the main statement's, in upper case, if it writes
}

var (
	readVerbs  = []string{"select", "values", "table", "("}
	writeVerbs = []string{"insert", "update", "delete", "merge"}
)

// Parse returns false for SQL that cannot be nested, such as FETCH, SHOW, CALL or several statements.
// backslashes says that standard_conforming_strings is off.
func Parse(sql string, backslashes bool) (s Statement, ok bool) {
	var before sqlscan.Token
	first, offset, depth, ended := 0, 0, 0, false
	for t := range sqlscan.TokensWith(sql, backslashes) {
		start := offset - first
		offset += len(t.Text)
		switch {
		case t.Kind == sqlscan.Blank:
			continue
		case t.Is(";"):
			if ended = before.Text != ""; !ended {
				first = offset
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
		before, s.sql = t, sql[first:offset]
	}
	return s, ok && depth == 0
}

// canStartMain tells the main statement from a WITH query that is named like a verb, and from its parentheses.
func canStartMain(before, t sqlscan.Token) bool {
	if t.Is("(") {
		return before.Text == "" || before.Is(")")
	}
	return !before.Is("with") && !before.Is("recursive") && !before.Is(",")
}

// A Column is one that the statement was described with.
type Column struct {
	Name string
	OID  uint32
}

// Select returns SQL for the statement's rows, in their order. convert is given the SQL of each column, and returns
// what to select for it. always is an expression that is true.
//
// The SQL fails unless the statement has just these columns when it runs, as it may not if two schemas have been
// swapped. The type of a column that is [Kept] shows in the result, and is the caller's to check: a test in the SQL
// runs only once, but puts one more step in each row's way.
func (s Statement) Select(columns []Column, always string, convert func(i int, sql string) string) string {
	var names, list, types, oids []string
	distinct := map[string]bool{}
	for _, c := range columns {
		distinct[c.Name] = true
	}
	for i, c := range columns {
		name := sqlscan.QuoteName(c.Name)
		if len(distinct) < len(columns) {
			name = "c" + strconv.Itoa(i)
		}
		names, list = append(names, name), append(list, convert(i, rows+"."+name))
		if !Kept(rows+"."+name, list[i]) {
			types, oids = append(types, "pg_catalog.pg_typeof(CASE WHEN false THEN "+name+" END)"), append(oids, fmt.Sprint(c.OID))
		}
	}
	alias := rows
	if len(distinct) < len(columns) {
		alias += "(" + strings.Join(names, ", ") + ")"
	}
	head, from := "", "("+s.sql+") AS "+alias
	if s.Writes { // a WITH that writes must stay outside
		head, from = "WITH ", rows
		if s.hasWith {
			head = ", "
		}
		head = s.sql[:s.main] + head + alias + " AS (" + s.sql[s.main:] + ") "
	}
	// The parser refuses VALUES of two lengths, and reading a setting that does not exist is a way to raise an error.
	return fmt.Sprintf("%sSELECT %s FROM %s WHERE CASE WHEN false THEN EXISTS (VALUES (%s.*), (%s)) "+
		"WHEN ARRAY[%s]::pg_catalog.oid[] OPERATOR(pg_catalog.=) '{%s}' THEN %s ELSE pg_catalog.current_setting('%s') IS NULL END",
		head, strings.Join(list, ", "), from, rows, strings.Join(names, ", "), strings.Join(types, ", "), strings.Join(oids, ","), always, Changed)
}

// Kept reports whether converted is the column itself, perhaps in parentheses.
func Kept(column, converted string) bool { return strings.Trim(converted, "()") == column }

// NoRows returns SQL that has the columns of a statement that does not write. The server neither plans nor runs the
// statement: OFFSET keeps it apart from the outer SELECT, which is known to be empty.
func (s Statement) NoRows() string {
	return "SELECT * FROM (SELECT * FROM (" + s.sql + ") AS " + rows + " OFFSET 0) AS " + rows + " WHERE false"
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
