// Package session knows which of a session's settings matter, asks the server for them, and decides which the client
// can follow when it prints binary values. Both drivers use it, so both make the same checks.
package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// An Effect is what a setting changes, or a set of such.
type Effect uint8

// The effects. A manifest records the settings that have Prints. Connections that share an export must agree on all.
const (
	Prints Effect = 1 << iota // how a value is printed
	Means                     // what a query means
)

// table has a line for each setting that matters.
var table = []struct {
	name   string
	effect Effect
	// client is set if the client prints values that depend on the setting.
	client column.Setting
	// portable is the value under which the text loads back unchanged anywhere, if some values do not allow that.
	portable string
}{
	{name: "TimeZone", effect: Prints | Means, client: column.TimeZone},
	{name: "DateStyle", effect: Prints | Means, client: column.DateStyle, portable: "ISO"}, // which keeps the order for input
	{name: "IntervalStyle", effect: Prints | Means, client: column.IntervalStyle, portable: "postgres"},
	{name: "extra_float_digits", effect: Prints, client: column.FloatDigits, portable: "3"},
	{name: "bytea_output", effect: Prints, client: column.ByteaOutput},
	{name: "client_encoding", effect: Prints | Means},
	{name: "lc_monetary", effect: Prints | Means},
	{name: "search_path", effect: Prints | Means}, // this and the next change the text of a regclass and its like
	{name: "quote_all_identifiers", effect: Prints},
	{name: "row_security", effect: Means},
	{name: "standard_conforming_strings", effect: Means},
	{name: "timezone_abbreviations", effect: Means},
	{name: "default_text_search_config", effect: Means},
	{name: "array_nulls", effect: Means},
	{name: "transform_null_equals", effect: Means},
	{name: "lc_numeric", effect: Means},
	{name: "lc_time", effect: Means},
	{name: "xmlbinary", effect: Means},
	{name: "xmloption", effect: Means},
}

// Names returns the names of the settings that have any of the effects.
func Names(effects Effect) (names []string) {
	for _, s := range table {
		if s.effect&effects != 0 {
			names = append(names, s.name)
		}
	}
	return names
}

// NamesOf returns the names of the settings that a type needs.
func NamesOf(needs column.Setting) (names []string) {
	for _, s := range table {
		if s.client&needs != 0 {
			names = append(names, s.name)
		}
	}
	return names
}

// Settings are values of settings, by name.
type Settings map[string]string

// Portable returns the settings to pin for text that must load back unchanged in another database.
func Portable() Settings {
	pinned := Settings{}
	for _, s := range table {
		if s.portable != "" {
			pinned[s.name] = s.portable
		}
	}
	return pinned
}

// SQL returns a query for one row with the values of the named settings. One that does not exist is NULL.
func SQL(names []string) string {
	calls := make([]string, len(names))
	for i, name := range names {
		calls[i] = "pg_catalog.current_setting(" + sqlscan.QuoteLiteral(name) + ", true)"
	}
	return "SELECT " + strings.Join(calls, ", ")
}

// Ask returns the values of the named settings, with "" for one that does not exist. firstRow runs a query, and
// returns its first row as text.
func Ask(ctx context.Context, firstRow func(ctx context.Context, sql string) ([]string, error), names []string) (Settings, error) {
	row, err := firstRow(ctx, SQL(names))
	if err != nil {
		return nil, err
	}
	if len(row) != len(names) {
		return nil, fmt.Errorf("pgtext: the server gave %d values for %d settings", len(row), len(names))
	}
	settings := make(Settings, len(names))
	for i, name := range names {
		settings[name] = row[i]
	}
	return settings, nil
}

// Only returns those of the settings that have any of the effects.
func (s Settings) Only(effects Effect) Settings {
	names := Names(effects)
	only := maps.Clone(s)
	maps.DeleteFunc(only, func(name, _ string) bool { return !slices.Contains(names, name) })
	return only
}

// PrintAlike reports whether two values of a setting give the same text. Behind a pooler, each round trip can find
// the extra_float_digits that some other client has left.
func PrintAlike(name, a, b string) bool {
	positive := func(value string) bool {
		n, _ := strconv.Atoi(value)
		return n > 0
	}
	return a == b || name == "extra_float_digits" && positive(a) && positive(b)
}

// Version is the name of the setting that Followed needs beside those that have Prints.
const Version = "server_version_num"

// Followed returns the settings under which the client prints what the server does. The zone is for Zones to add.
func (s Settings) Followed() (followed column.Settings) {
	if style, err := textcodec.ParseDateStyle(s["DateStyle"]); err == nil {
		followed = column.Settings{Known: column.DateStyle, Style: style}
	}
	if PrintAlike("extra_float_digits", s["extra_float_digits"], "1") {
		followed.Known |= column.FloatDigits
	}
	if s["bytea_output"] == "hex" {
		followed.Known |= column.ByteaOutput
	}
	// PostgreSQL 17 gave two finite intervals the meaning of infinity, and the client prints them so.
	if version, _ := strconv.Atoi(s[Version]); version >= 170000 && s["IntervalStyle"] == "postgres" {
		followed.Known |= column.IntervalStyle
	}
	return followed
}
