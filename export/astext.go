package export

import (
	"slices"

	"github.com/pgtext/pgtext/internal/tablescan"
)

// A textRule is one of the names in Options.AsText, or one of the patterns in Options.AsTextPatterns.
type textRule struct {
	text    string // as the caller gave it
	matches func(table, column string) bool
}

// textRules returns the rules for the columns that are written as text.
func (o Options) textRules() ([]textRule, error) {
	var rules []textRule
	for _, name := range o.AsText {
		rules = append(rules, textRule{name, func(_, column string) bool { return column == name }})
	}
	for _, text := range o.AsTextPatterns {
		pattern, err := tablescan.ParseColumnPattern(text)
		if err != nil {
			return nil, refuse(err)
		}
		rules = append(rules, textRule{text, pattern.Matches})
	}
	return rules, nil
}

// matchesAny reports whether the rule matches one of a table's columns.
func (r textRule) matchesAny(table string, columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return r.matches(table, column) })
}

// isText reports whether a column is to be written as text. table is "" for a query without a name.
func (j *job) isText(table, column string) bool {
	return slices.ContainsFunc(j.textRules, func(r textRule) bool { return r.matches(table, column) })
}
