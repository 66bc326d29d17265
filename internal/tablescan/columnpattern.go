package tablescan

import (
	"regexp"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A ColumnPattern is a pattern of the form [[schema.]table.]column that the client matches, and not the server. So it
// also serves a query that belongs to no Scan.
type ColumnPattern struct{ schema, table, column *regexp.Regexp }

// ParseColumnPattern reads a pattern as those of Options.ExcludeColumns are read.
func ParseColumnPattern(text string) (ColumnPattern, error) {
	expressions, err := parsePattern(text, columnParts)
	if err != nil {
		return ColumnPattern{}, err
	}
	var parts [columnParts]*regexp.Regexp
	for i, expression := range expressions {
		parts[i], err = regexp.Compile("(?s)" + expression) // as on the server, a wildcard matches a line break too
		if err != nil {
			return ColumnPattern{}, refusef("the pattern %s is not valid: %w", text, err)
		}
	}
	return ColumnPattern{schema: parts[0], table: parts[1], column: parts[2]}, nil
}

// Matches reports whether the pattern matches a column. table is a Table's Name, or "" for a query that has none.
func (p ColumnPattern) Matches(table, column string) bool {
	if !p.column.MatchString(column) {
		return false
	}
	name := parseName(table)
	return p.table.MatchString(name.table) && p.schema.MatchString(name.schema)
}

// parseName takes the quotes off a name that the server has quoted and perhaps qualified.
func parseName(sql string) (name qualifiedName) {
	for token := range sqlscan.Tokens(sql) {
		switch {
		case token.Is("."):
			name = qualifiedName{schema: name.table}
		case token.Kind == sqlscan.Name:
			name.table = strings.ReplaceAll(token.Text[1:len(token.Text)-1], `""`, `"`)
		default:
			name.table = token.Text
		}
	}
	return name
}
