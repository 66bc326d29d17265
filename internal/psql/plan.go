package psql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These match a statement's outline.
const mode = `(?:isolation level (?:serializable|repeatable read|read (?:un)?committed)|read only|read write|(?:not )?deferrable)`

var (
	modes = regexp.MustCompile(mode)
	// setsModes matches BEGIN and SET TRANSACTION, with any modes.
	setsModes = regexp.MustCompile(`^(?:begin(?: work| transaction)?|start transaction|set(?: local| session)? transaction)(?:(?: ,)? ` + mode + `)*$`)
	// setsDefault matches a SET of the modes of later transactions, or of transaction_isolation. Its groups are the
	// setting's prefix "default_" and its value.
	setsDefault  = regexp.MustCompile(`^set(?: local| session)? (?:session characteristics as transaction |(default_)?transaction_isolation (?:=|to) ['"]?([a-z_]+))`)
	commits      = regexp.MustCompile(`^(commit|end)( work| transaction)?( and no chain)?$`)
	controls     = regexp.MustCompile(`^(begin|start|commit|end|rollback|abort|prepare transaction)( |$)`)
	changesNoRow = regexp.MustCompile(`^((re)?set |$)`)
)

// Plan finds the query, and fits the script's BEGIN and COMMIT to the one transaction that all of it runs in.
func (s *Script) Plan(readWrite bool) error {
	query := s.findQuery()
	begun, committed := false, false
	for i, statement := range s.added {
		outline := statement.outline()
		isBegin := strings.HasPrefix(outline, "begin") || strings.HasPrefix(outline, "start")
		switch {
		case strings.HasPrefix(outline, "copy "):
			return fmt.Errorf("%s is a COPY statement: give the query alone, and the options as flags", statement.place())
		case i == query:
			s.Query = statement
		case i < query && setsModes.MatchString(outline) && (!isBegin || !begun):
			begun = begun || isBegin
			s.takeModes(statement, outline)
		case i > query && commits.MatchString(outline):
			committed = true
		case controls.MatchString(outline):
			return fmt.Errorf("%s is %s, which starts or ends a transaction: all the statements run in one, "+
				"so only a BEGIN before the query and a COMMIT after it are allowed", statement.place(), strings.ToUpper(strings.Fields(outline)[0]))
		case committed && !changesNoRow.MatchString(outline) && !setConfigCalls.MatchString(outline):
			return fmt.Errorf("%s follows COMMIT, which only SET and RESET may: all the statements run in one transaction", statement.place())
		case i < query:
			s.takeDefaultModes(outline, begun)
			s.before = append(s.before, statement)
		default:
			s.after = append(s.after, statement)
		}
	}
	if query < 0 {
		return errors.New("there is no query to export")
	}
	if readWrite && !committed && (begun || !s.autocommits()) {
		return errors.New("the script leaves its transaction open, so psql would roll it back: with --read-write, end it with COMMIT")
	}
	return nil
}

// findQuery returns the index of the last of the statements that are likeliest to return rows, or -1.
func (s *Script) findQuery() int {
	query := -1
	best := rankNeverSent
	for i, statement := range s.added {
		if rank := statement.rankAsQuery(); rank > rankNeverSent && rank >= best {
			query = i
			best = rank
		}
	}
	return query
}

// isAccessMode is true for READ ONLY and READ WRITE. Unlike the other modes, they can be set after the first query.
func isAccessMode(mode string) bool { return strings.HasPrefix(mode, "read ") }

// takeModes gives the run's transaction the modes of a BEGIN or a SET TRANSACTION.
func (s *Script) takeModes(statement Statement, outline string) {
	for _, mode := range modes.FindAllString(outline, -1) {
		if isAccessMode(mode) {
			statement.SQL = "SET TRANSACTION " + mode
			s.before = append(s.before, statement)
		} else {
			s.modes = append(s.modes, mode)
		}
	}
}

// takeDefaultModes gives the run's transaction the modes that a SET would give to the query's transaction in psql.
func (s *Script) takeDefaultModes(outline string, begun bool) {
	match := setsDefault.FindStringSubmatch(outline)
	if match == nil {
		return
	}
	prefix, level := match[1], match[2]
	setsCurrentLevel := prefix == "" && level != ""
	if begun && !setsCurrentLevel { // a default holds only for transactions that begin later
		return
	}
	asked := modes.FindAllString(outline+" isolation level "+strings.ReplaceAll(level, "_", " "), -1)
	s.modes = append(s.modes, slices.DeleteFunc(asked, isAccessMode)...)
}

// autocommits reports whether psql would commit a statement that no BEGIN has come before.
func (s *Script) autocommits() bool {
	return !slices.Contains([]string{"off", "false", "no", "0"}, strings.ToLower(s.Vars["AUTOCOMMIT"]))
}
