package tablescan

import (
	"context"
	"regexp"
)

// A TableColumn is a column of the Table that has this Name.
type TableColumn struct{ Table, Column string }

// MatchColumns returns the columns that each pattern matches, by the rules of Options.ExcludeColumns.
// It must be called before Run.
func (s *Scan) MatchColumns(ctx context.Context, patterns []string) (map[string][]TableColumn, error) {
	matches, err := s.leader.matchColumns(ctx, patterns, collect(s.Tables, (*Table).target))
	columns := map[string][]TableColumn{}
	for _, m := range matches {
		if m.exact {
			columns[m.pattern] = append(columns[m.pattern], TableColumn{s.Tables[m.target].Name, m.column})
		}
	}
	return columns, err
}

// A ColumnPattern is a pattern of the form [[schema.]table.]column that the client matches, for a query that belongs
// to no Scan.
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

// Matches reports whether the pattern matches a column of the query with this name, which may be "".
// A query is in no schema.
func (p ColumnPattern) Matches(query, column string) bool {
	return p.schema.MatchString("") && p.table.MatchString(query) && p.column.MatchString(column)
}
