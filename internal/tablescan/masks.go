package tablescan

import (
	"context"
	"slices"
	"strings"
)

// A mask keeps data out of an export: an excluded column, an excluded table, or a query in a table's place. This file
// refuses the specs under which a slip would let that data out all the same.

// excludeColumns drops the columns that the Options' patterns match.
func (s *Scan) excludeColumns(ctx context.Context) error {
	patterns := s.opts.ExcludeColumns
	if len(patterns) == 0 {
		return nil
	}
	matches, err := s.leader.matchColumns(ctx, patterns, collect(s.Tables, (*Table).target))
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, m := range matches {
		if !m.exact {
			continue
		}
		used[m.pattern] = true
		t := s.Tables[m.target]
		if t.IsQuery() && slices.Contains(t.selected, m.column) {
			return refusef("the query %s returns the column %s, which %s excludes", t.Name, m.column, m.pattern)
		}
		t.selected = slices.DeleteFunc(t.selected, func(name string) bool { return name == m.column })
	}
	for _, pattern := range patterns {
		if !used[pattern] {
			return refusef("no column of the selected tables matches %s, so nothing would be left out for it", pattern)
		}
	}
	for _, m := range matches {
		if t := s.Tables[m.target]; slices.Contains(t.selected, m.column) {
			return refusef("the column %q of %s differs only in case from what %s excludes: exclude it too, with capitals in "+
				"double quotes, or narrow the pattern", m.column, t.Name, m.pattern)
		}
	}
	return nil
}

// checkMasks runs once the tables' members are known.
func (s *Scan) checkMasks(ctx context.Context) error {
	if err := s.checkQueryNames(); err != nil {
		return err
	}
	for _, t := range s.Tables {
		if err := s.checkLookalikes(t); err != nil {
			return err
		}
		if err := t.checkExclusionsApply(); err != nil {
			return err
		}
	}
	return s.checkLineage(ctx)
}

// checkQueryNames refuses a query that is named like a selected table but does not take its place, so that the table's
// real rows would be written beside it.
func (s *Scan) checkQueryNames() error {
	queries := map[string]*Table{}
	for _, t := range s.Tables {
		if t.oid == noOID {
			queries[strings.ToLower(t.members[0].table)] = t
		}
	}
	if len(queries) == 0 {
		return nil
	}
	for _, t := range s.Tables {
		if t.oid == noOID {
			continue
		}
		for _, m := range t.members {
			for _, name := range []string{m.table, m.schema + "." + m.table} {
				if query := queries[strings.ToLower(name)]; query != nil {
					return refusef("the query %s would be written beside the table %[2]s: name it %[2]s to take the table's place, "+
						"or give it another name", query.Name, m.name)
				}
			}
		}
	}
	return nil
}

// checkLookalikes looks for a table, partition or child that is read only because its case differs from an exclusion's.
// As for an exclusion that matches nothing, a plain name is an error, and a pattern with wildcards gives a notice.
func (s *Scan) checkLookalikes(t *Table) error {
	if t.IsQuery() {
		return nil
	}
	unnamed := t.members
	if t.IsNamed() {
		unnamed = t.members[1:]
	}
	for _, m := range unnamed {
		pattern, found := t.exclusion.lookalikes[m.oid]
		if !found {
			continue
		}
		if plainName.MatchString(pattern) {
			return refusef("%s differs only in case from what %s excludes: exclude it too, with capitals in double quotes, "+
				"or select it by its name", m.name, pattern)
		}
		s.note(m.name + " is exported, since its case differs from the exclusion " + pattern)
	}
	return nil
}

// checkExclusionsApply refuses an exclusion of a partition or a child that would have no effect. That is so if another
// spec selects the table without it, or if a query takes the table's place and reads what it likes.
func (t *Table) checkExclusionsApply() error {
	for _, other := range t.otherExclusions {
		if other.matches[t.oid] {
			continue
		}
		for _, m := range slices.Concat(t.members, t.leftOut) {
			switch {
			case t.only || other.matches[m.oid] == t.exclusion.matches[m.oid]:
			case t.IsQuery():
				return refusef("cannot exclude %s, since a query takes the place of %s: leave its rows out in the query", m.name, t.Name)
			default:
				return refusef("%s is selected twice, once with %s and once without", t.Name, m.name)
			}
		}
	}
	return nil
}
