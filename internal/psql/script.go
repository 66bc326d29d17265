// Package psql reads scripts and variables as psql does, and runs a script around the export of its query.
package psql

import (
	"fmt"
	"slices"
)

// A Script is the statements of every -c and -f. Add them, and then call Plan.
type Script struct {
	Vars Variables // which \set and \unset change
	Echo func(text string)

	// Query is the statement to export.
	Query         Statement
	before, after []Statement
	modes         []string // of the transaction, which must be set before it runs anything
	added         []Statement
}

// Add appends the statements of one -c or -f, and obeys its backslash commands. The source is its name in messages.
func (s *Script) Add(source, text string) error {
	e := expansion{vars: s.Vars}
	if err := e.addScript(source, text); err != nil {
		return err
	}
	statements, err := split(source, e.out.String())
	if err != nil {
		return err
	}
	if len(statements) == 0 && !e.hasCommands {
		return fmt.Errorf("%s is empty: it has no SQL statement", source)
	}
	for _, echo := range e.echoes {
		statements = append(statements, Statement{echo: echo.text, end: echo.offset})
	}
	slices.SortStableFunc(statements, func(a, b Statement) int { return a.end - b.end })
	s.added = append(s.added, statements...)
	return nil
}

// addScript takes turns between SQL and backslash commands.
func (e *expansion) addScript(source, text string) (err error) {
	for rest := text; rest != ""; {
		rest, err = e.add(rest, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if rest == "" {
			break
		}
		offset := len(text) - len(rest)
		rest, err = e.command(rest)
		if err != nil {
			return fmt.Errorf("line %d of %s: %w", lineOf(text, offset), source, err)
		}
		e.hasCommands = true
	}
	return nil
}

// Alone is for a query that shares its snapshot and connections with others, and so can have no statements of its own
// around it. It prints the script's \echo lines.
func (s *Script) Alone() error {
	if slices.Contains(s.modes, "isolation level serializable") {
		return fmt.Errorf("%s asks for SERIALIZABLE, but named queries share one REPEATABLE READ snapshot", s.Query.Source)
	}
	for i, statement := range slices.Concat(s.before, s.after) {
		outline := statement.outline()
		isAfterQuery := i >= len(s.before)
		harmless := outline == "" || outline == "set transaction read only" || isAfterQuery && changesNoRow.MatchString(outline)
		if !harmless {
			return fmt.Errorf("%s is not allowed in a named query, which shares its connections with the others: use --setting", statement.place())
		}
		s.Echo(statement.echo)
	}
	return nil
}
