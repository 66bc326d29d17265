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
	return errorNaming("permission denied for %s: the role needs SELECT on each, and USAGE on its schema", denied)
}

// checkWhole names all the tables that cannot be read whole: those of a schema that a policy would filter, unless the
// user has asked for that, and unlogged ones on a standby.
func (s *Scan) checkWhole() error {
	wantsVisibleRows := s.opts.Settings["row_security"] != "" && s.settings["row_security"] == "on"
	var filtered, unlogged []string
	for _, t := range s.Tables {
		mustBeWhole := t.inSchema && t.selection() != byName
		if mustBeWhole && t.members[0].rowSecurity && !wantsVisibleRows {
			filtered = append(filtered, t.Name)
		}
		if t.IsQuery() {
			continue
		}
		// A query through the table opens even the partitions that are left out, so it must name the others instead.
		opened := t.members
		if !t.only && slices.ContainsFunc(t.leftOut, func(m *member) bool { return m.unavailable }) {
			t.namesMembers = t.mayNameMembers()
			if !t.namesMembers {
				opened = slices.Concat(t.members, t.leftOut)
			}
		}
		for _, m := range opened {
			if m.unavailable {
				unlogged = append(unlogged, m.name)
			}
		}
	}
	return errors.Join(
		errorNaming("row security would filter %s: use a role with BYPASSRLS, or give the setting row_security=on to export only the visible rows", filtered),
		errorNaming("a standby does not have the rows of unlogged tables: exclude %s (for a partition, the role must also be able to read "+
			"the other partitions directly, without row security)", unlogged))
}

// errorNaming returns an error with the tables in place of %s, or nil if there are none.
func errorNaming(format string, tables []string) error {
	if len(tables) == 0 {
		return nil
	}
	return fmt.Errorf("export: "+format, strings.Join(tables, ", "))
}
