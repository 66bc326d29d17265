package export

import (
	"context"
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
	rules := nameRules(o.AsText)
	for _, text := range o.AsTextPatterns {
		pattern, err := tablescan.ParseColumnPattern(text)
		if err != nil {
			return nil, refuse(err)
		}
		rules = append(rules, textRule{text, pattern.Matches})
	}
	return rules, nil
}

func nameRules(names []string) (rules []textRule) {
	for _, name := range names {
		rules = append(rules, textRule{name, func(_, column string) bool { return column == name }})
	}
	return rules
}

// setTextRules comes before the first result.
func (j *job) setTextRules(rules []textRule) {
	j.textRules = rules
	j.unseenAsText = slices.Clone(rules)
}

// matchTextPatterns has the server match the patterns, since only it knows the tables' partitions and parents.
func (j *tableJob) matchTextPatterns(ctx context.Context) error {
	if len(j.opts.AsTextPatterns) == 0 {
		return nil
	}
	matches, err := j.scan.MatchColumns(ctx, j.opts.AsTextPatterns)
	if err != nil {
		return scanError(err)
	}
	rules := nameRules(j.opts.AsText)
	for _, pattern := range j.opts.AsTextPatterns {
		if len(matches[pattern]) == 0 {
			return noTextColumn(pattern)
		}
		matched := map[tablescan.TableColumn]bool{}
		for _, c := range matches[pattern] {
			matched[c] = true
		}
		rules = append(rules, textRule{pattern, func(table, column string) bool {
			return matched[tablescan.TableColumn{Table: table, Column: column}]
		}})
	}
	j.setTextRules(rules)
	return nil
}

func noTextColumn(rule string) error {
	return refusef("column %q is to be written as text, but the export has no such column", rule)
}

// matchesAny reports whether the rule matches one of a table's columns.
func (r textRule) matchesAny(table string, columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return r.matches(table, column) })
}

// isText reports whether a column is to be written as text. table is "" for a query without a name.
func (j *job) isText(table, column string) bool {
	return slices.ContainsFunc(j.textRules, func(r textRule) bool { return r.matches(table, column) })
}
