package load

import (
	"fmt"
	"slices"
	"strings"
)

// planEmptying refuses tables that have rows, or plans to remove those.
func (l *loader) planEmptying() error {
	if l.opts.Merge {
		return nil
	}
	full, err := l.tablesWithRows()
	if err != nil {
		return err
	}
	if full == nil {
		l.planFreezing()
		l.opts.Truncate = false // there is no row to remove
		return nil
	}
	if !l.opts.Truncate {
		return fmt.Errorf("there are rows in %s already: add --merge to insert and update by primary key, "+
			"or --truncate to replace them all", list(full))
	}
	if l.overwriteError != nil {
		return l.overwriteError
	}
	if outside := l.referringTables(); outside != nil {
		return fmt.Errorf("--truncate leaves alone the tables outside the feed, but these reference the feed's: %s", list(outside))
	}
	var truncated, deletes []string
	for _, t := range l.tables {
		if t.Condition == "" {
			t.truncated = true
			truncated = append(truncated, t.own())
		} else {
			deletes = append(deletes, fmt.Sprintf("DELETE FROM %s %s\n", t.own(), t.Condition))
		}
	}
	if truncated != nil {
		l.prepare = append(l.prepare, "TRUNCATE "+strings.Join(truncated, ", "))
	}
	l.prepare = append(l.prepare, deletes...)
	return nil
}

// planFreezing truncates tables that are empty already, because only then can COPY freeze their rows. It takes
// --truncate, whose locks keep readers out anyway, and passes over each table for which TRUNCATE could fail or do more.
func (l *loader) planFreezing() {
	for _, t := range l.tables {
		if l.opts.Truncate && t.TruncatesFreely && t.Condition == "" {
			t.truncated = true
			l.prepare = append(l.prepare, "TRUNCATE "+t.own())
		}
	}
}

// tablesWithRows returns the names of the feed's tables that have rows in the target.
func (l *loader) tablesWithRows() ([]string, error) {
	var sources, full []string
	for _, t := range l.tables {
		sources = append(sources, t.own()+" "+t.Condition)
	}
	hasRows, err := l.haveRows(sources)
	if err != nil {
		return nil, err
	}
	for i, t := range l.tables {
		if hasRows[i] {
			full = append(full, t.Name)
		}
	}
	return full, nil
}

// haveRows tells for each source, which is SQL to follow FROM, whether it has a row.
func (l *loader) haveRows(sources []string) ([]bool, error) {
	var questions []string
	for _, source := range sources {
		questions = append(questions, "SELECT FROM "+source+"\nLIMIT 1") // an extension's condition may end in a comment
	}
	results, err := l.execAll(questions)
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether the tables are empty: %w", err)
	}
	answers := make([]bool, len(results))
	for i, result := range results {
		answers[i] = result.CommandTag.RowsAffected() > 0
	}
	return answers, nil
}

// referringTables returns the tables outside the feed that have a foreign key to one inside it.
func (l *loader) referringTables() (names []string) {
	for _, key := range l.keys {
		if l.byMember[key.From] == nil {
			names = append(names, key.Table)
		}
	}
	return slices.Compact(names) // the keys are sorted by table
}
