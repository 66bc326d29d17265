package tablescan

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// roleSettings are set before the others and in this order, since the first resets the second.
var roleSettings = []string{"session_authorization", "role"}

func isRoleSetting(name string) bool { return slices.Contains(roleSettings, strings.ToLower(name)) }

// set gives settings their values until the transaction ends. Names and values travel as parameters.
func (tx *Tx) set(ctx context.Context, settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	rank := func(name string) int {
		if !isRoleSetting(name) {
			return len(roleSettings)
		}
		return slices.Index(roleSettings, strings.ToLower(name))
	}
	names := slices.Sorted(maps.Keys(settings))
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })

	var calls []string
	var args []any
	for _, name := range names {
		args = append(args, name, settings[name])
		calls = append(calls, fmt.Sprintf("pg_catalog.set_config($%d, $%d, true)", len(args)-1, len(args)))
	}
	if _, err := tx.ask(ctx, "SELECT "+strings.Join(calls, ", "), args...); err != nil {
		return fmt.Errorf("export: cannot apply the settings: %w", err)
	}
	return nil
}

// A session has the values of all that must be the same on each connection of a Scan, by name. A pool's connections
// can differ by an earlier SET, and a proxy can deal them to different servers.
type session map[string]string

var (
	// spellingSettings change how values are printed.
	spellingSettings = []string{"TimeZone", "DateStyle", "IntervalStyle", "extra_float_digits", "bytea_output", "lc_monetary"}
	// otherSettings change what a query means, or are needed to plan the Scan.
	otherSettings = []string{
		"client_encoding", "search_path", "row_security", "standard_conforming_strings", "quote_all_identifiers",
		"timezone_abbreviations", "default_text_search_config", "array_nulls", "transform_null_equals", "lc_numeric", "lc_time",
		"lock_timeout", "max_locks_per_transaction", "max_connections",
	}
)

// readSession reads the transaction's session, with the extra settings.
func (tx *Tx) readSession(ctx context.Context, extra []string) (session, error) {
	rows, err := tx.ask(ctx, `
		SELECT name, pg_catalog.current_setting(name, true) FROM pg_catalog.unnest($1::text::text[]) name
		UNION ALL SELECT 'role', current_user::text
		UNION ALL SELECT 'server', extract(epoch FROM pg_catalog.pg_postmaster_start_time())::text`,
		array(slices.Concat(spellingSettings, otherSettings, extra)))
	if err != nil {
		return nil, err
	}
	s := make(session, len(rows))
	for _, row := range rows {
		s[row[0]] = row[1]
	}
	return s, nil
}

// checkSame returns an error that names the first difference from the leader's session, but not the values, which
// may be secret.
func (s session) checkSame(leader session) error {
	for _, name := range slices.Sorted(maps.Keys(leader)) {
		if name != "lock_timeout" && s[name] != leader[name] { // an import sets lock_timeout
			return fmt.Errorf("another connection has a different %s", name)
		}
	}
	return nil
}

var currentSettingCall = regexp.MustCompile(`(?i)current_setting\s*\(\s*'([^']+)'`)

// settingsReadBy returns the settings that the tables' filters and row security policies read, such as a tenant's ID.
// The server does not list the settings that applications make up, so they can only be compared by name.
func (tx *Tx) settingsReadBy(ctx context.Context, tables []*Table) ([]string, error) {
	var conditions, secured, names []string
	for _, t := range tables {
		conditions = append(conditions, t.spec.Where)
		if t.rowSecurity {
			secured = append(secured, t.oid)
		}
	}
	if len(secured) > 0 {
		rows, err := tx.ask(ctx, `SELECT pg_catalog.pg_get_expr(polqual, polrelid) FROM pg_catalog.pg_policy
			WHERE polrelid IN (SELECT pg_catalog.unnest($1::text::oid[]))`, array(secured))
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, slices.Concat(rows...)...)
	}
	for _, call := range currentSettingCall.FindAllStringSubmatch(strings.Join(conditions, " "), -1) {
		names = append(names, call[1])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
