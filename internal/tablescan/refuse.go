package tablescan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A SpecError refuses the specs or the options themselves, such as a pattern that matches nothing. The same Scan would
// fail again.
type SpecError struct{ err error }

func (e *SpecError) Error() string { return e.err.Error() }

func (e *SpecError) Unwrap() error { return e.err }

func refusef(format string, args ...any) error {
	return &SpecError{fmt.Errorf("export: "+format, args...)}
}

// listOf joins names for a notice, and leaves out all but the first few.
func listOf(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// checkPrivileges names all the tables that the role may not read. The server would name the first, without its schema.
func (s *Scan) checkPrivileges() error {
	var denied []string
	for _, t := range s.Tables {
		if t.IsQuery() {
			continue
		}
		if !t.reachable || !s.holding && slices.ContainsFunc(t.selected, func(name string) bool { return t.columns[name].denied }) {
			denied = append(denied, t.Name)
		}
	}
	return refusal("permission denied for %s: the role needs SELECT on each, and USAGE on its schema", denied)
}

// checkWhole names all the tables that cannot be read whole: those of a schema that a policy would filter, unless the
// user has asked for that, and unlogged ones on a standby.
func (s *Scan) checkWhole() error {
	var filtered, unlogged []string
	isUnavailable := func(m *member) bool { return m.unavailable }
	for _, t := range s.Tables {
		if t.members[0].rowSecurity && t.inSchema && (!t.IsNamed() || t.IsQuery()) && (s.opts.Settings["row_security"] == "" || s.settings["row_security"] != "on") {
			filtered = append(filtered, t.Name)
		}
		if t.IsQuery() {
			continue
		}
		blocking := t.members
		if t.direct = !t.only && slices.ContainsFunc(t.leftOut, isUnavailable) && t.mayNameMembers(); !t.direct && !t.only {
			blocking = slices.Concat(t.members, t.leftOut) // the planner opens them all
		}
		for _, m := range blocking {
			if m.unavailable {
				unlogged = append(unlogged, m.name)
			}
		}
	}
	return errors.Join(
		refusal("row security would filter %s: use a role with BYPASSRLS, or give the setting row_security=on to export only the visible rows", filtered),
		refusal("a standby does not have the rows of unlogged tables: exclude %s (for a partition, the role must also be able to read "+
			"the other partitions directly, without row security)", unlogged))
}

func refusal(format string, tables []string) error {
	if len(tables) == 0 {
		return nil
	}
	return fmt.Errorf("export: "+format, strings.Join(tables, ", "))
}
