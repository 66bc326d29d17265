// Package psql reads scripts and variables as psql does, and runs a script around the export of its query.
package psql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
	for rest := text; rest != ""; {
		var err error
		if rest, err = e.add(rest, nil); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if offset := len(text) - len(rest); rest != "" {
			if rest, err = e.command(rest); err != nil {
				return fmt.Errorf("line %d of %s: %w", lineOf(text, offset), source, err)
			}
			e.hasCommands = true
		}
	}
	statements, err := split(source, e.out.String())
	if err == nil && len(statements) == 0 && !e.hasCommands {
		return fmt.Errorf("%s is empty: it has no SQL statement", source)
	}
	for _, echo := range e.echoes {
		statements = append(statements, Statement{echo: echo.text, end: echo.offset})
	}
	slices.SortStableFunc(statements, func(a, b Statement) int { return a.end - b.end })
	s.added = append(s.added, statements...)
	return err
}

// These match a statement's outline.
const mode = `(?:isolation level (?:serializable|repeatable read|read (?:un)?committed)|read only|read write|(?:not )?deferrable)`

var (
	modes        = regexp.MustCompile(mode)
	setsModes    = regexp.MustCompile(`^(?:(begin(?: work| transaction)?|start transaction)|set(?: local| session)? transaction)(?:(?: ,)? ` + mode + `)*$`)
	setsDefault  = regexp.MustCompile(`^set(?: local| session)? (?:session characteristics as transaction |(default_)?transaction_isolation (?:=|to) ['"]?([a-z_]+))`)
	commits      = regexp.MustCompile(`^(commit|end)( work| transaction)?( and no chain)?$`)
	controls     = regexp.MustCompile(`^(begin|start|commit|end|rollback|abort|prepare transaction)( |$)`)
	changesNoRow = regexp.MustCompile(`^((re)?set |$)`)
)

// Plan finds the query, and fits the script's BEGIN and COMMIT to the one transaction that all of it runs in.
func (s *Script) Plan(readWrite bool) error {
	query, best := -1, 0
	for i, statement := range s.added {
		if rank := statement.rankAsQuery(); rank > 0 && rank >= best {
			query, best = i, rank
		}
	}
	begun, committed, list := false, false, &s.before
	for i, statement := range s.added {
		outline := statement.outline()
		m := setsModes.FindStringSubmatch(outline)
		switch {
		case i == query && !strings.HasPrefix(outline, "copy "):
			s.Query, list = statement, &s.after
		case m != nil && i < query && (m[1] == "" || !begun):
			begun = begun || m[1] != ""
			for _, mode := range modes.FindAllString(outline, -1) {
				if strings.HasPrefix(mode, "read ") { // this one may change at any time
					statement.SQL = "SET TRANSACTION " + mode
					s.before = append(s.before, statement)
				} else {
					s.modes = append(s.modes, mode)
				}
			}
		case commits.MatchString(outline) && i > query:
			committed = true
		case controls.MatchString(outline):
			return fmt.Errorf("%s is %s, which starts or ends a transaction: all the statements run in one, "+
				"so only a BEGIN before the query and a COMMIT after it are allowed", statement.place(), strings.ToUpper(strings.Fields(outline)[0]))
		case strings.HasPrefix(outline, "copy "):
			return fmt.Errorf("%s is a COPY statement: give the query alone, and the options as flags", statement.place())
		case committed && !changesNoRow.MatchString(outline) && !setConfigCalls.MatchString(outline):
			return fmt.Errorf("%s follows COMMIT, which only SET and RESET may: all the statements run in one transaction", statement.place())
		default:
			if m := setsDefault.FindStringSubmatch(outline); m != nil && i < query && (!begun || m[1] == "" && m[2] != "") {
				asked := modes.FindAllString(outline+" isolation level "+strings.ReplaceAll(m[2], "_", " "), -1)
				s.modes = append(s.modes, slices.DeleteFunc(asked, func(mode string) bool { return strings.HasPrefix(mode, "read ") })...)
			}
			*list = append(*list, statement)
		}
	}
	autocommit := strings.ToLower(s.Vars["AUTOCOMMIT"])
	switch {
	case query < 0:
		return errors.New("there is no query to export")
	case readWrite && !committed && (begun || slices.Contains([]string{"off", "false", "no", "0"}, autocommit)):
		return errors.New("the script leaves its transaction open, so psql would roll it back: with --read-write, end it with COMMIT")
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
		if tooLateToMatter := i >= len(s.before) && changesNoRow.MatchString(outline); !tooLateToMatter && outline != "" && outline != "set transaction read only" {
			return fmt.Errorf("%s is not allowed in a named query, which shares its connections with the others: use --setting", statement.place())
		}
		s.Echo(statement.echo)
	}
	return nil
}
