package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A Statement is SQL of pgtext's own, with the text of its arguments.
type Statement struct {
	SQL  string
	Args []string
}

// QueryArgs returns the arguments as database/sql and pgx take them.
func (s Statement) QueryArgs() []any {
	args := make([]any, len(s.Args))
	for i, arg := range s.Args {
		args[i] = arg
	}
	return args
}

// parameter adds an argument, and returns its placeholder.
func (s *Statement) parameter(value string) string {
	s.Args = append(s.Args, value)
	return fmt.Sprint("$", len(s.Args))
}

// identity has the settings that say who the session is. They are set in this order, since the first resets the second.
var identity = []string{"session_authorization", "role"}

// split returns the names of the settings that are in identity, in its order, and those of the others.
func (s Settings) split() (who, others []string) {
	rank := func(name string) int { return slices.Index(identity, sqlscan.Fold(name)) }
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if rank(name) >= 0 {
			who = append(who, name)
		} else {
			others = append(others, name)
		}
	}
	slices.SortStableFunc(who, func(a, b string) int { return rank(a) - rank(b) })
	return who, others
}

// Set returns the statement that gives the settings their values until the transaction ends. Names and values travel
// as parameters. The role comes first, so the others need its privileges.
func (s Settings) Set() (set Statement) {
	who, others := s.split()
	var calls []string
	for _, name := range slices.Concat(who, others) {
		calls = append(calls, setLocal(set.parameter(name), set.parameter(s[name])))
	}
	set.SQL = "SELECT " + strings.Join(calls, ", ")
	return set
}

func setLocal(name, value string) string {
	return "pg_catalog.set_config(" + name + ", " + value + ", true)"
}

// undoOrder returns the settings that Set changes. The role comes last, while the others still have its privileges.
func (s Settings) undoOrder() []string {
	who, others := s.split()
	if len(who) > 0 && sqlscan.Fold(who[0]) == identity[0] {
		who = identity
	}
	return slices.Concat(others, who)
}

// hasValue is put before each value that Save returns, which tells the empty string from no value.
const hasValue = "="

// Save returns the query whose values Restore needs. It must run before Set.
func (s Settings) Save() (save Statement) {
	var calls []string
	for _, name := range s.undoOrder() {
		calls = append(calls, fmt.Sprintf("pg_catalog.textcat('%s', pg_catalog.current_setting(%s, true))", hasValue, save.parameter(name)))
	}
	save.SQL = "SELECT " + strings.Join(calls, ", ")
	return save
}

// Restore returns the statement that undoes Set in a transaction that goes on. It is given what Save has returned.
//
// The old values are set until the transaction ends too. So its end still does what it would have done: a value that
// the application has set for the session stays, and one that it has set locally goes.
//
// The server cannot forget a custom setting. One that had no value is left with the empty string, as after SET LOCAL.
func (s Settings) Restore(saved []string) (restore Statement, _ error) {
	names := s.undoOrder()
	if len(saved) != len(names) {
		return restore, fmt.Errorf("pgtext: the server gave %d values for %d settings", len(saved), len(names))
	}
	var calls []string
	for i, name := range names {
		value := "NULL" // which stands for the default
		if old, ok := strings.CutPrefix(saved[i], hasValue); ok {
			value = restore.parameter(old)
		}
		calls = append(calls, setLocal(restore.parameter(name), value))
	}
	restore.SQL = "SELECT " + strings.Join(calls, ", ")
	return restore, nil
}
