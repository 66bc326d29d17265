package load

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/session"
)

// startSession sets, for the transaction, what must not depend on the target's defaults. lock_timeout stays, since it
// protects those who would queue behind the load.
func (l *loader) startSession() error {
	err := l.exec(
		"SET LOCAL statement_timeout = 0",
		"SET LOCAL idle_in_transaction_session_timeout = 0",
		// This setting came with PostgreSQL 17.
		"SELECT pg_catalog.set_config('transaction_timeout', '0', true) WHERE pg_catalog.current_setting('transaction_timeout', true) IS NOT NULL",
		"SET LOCAL client_encoding = UTF8",
		"SET LOCAL jit = off", // compiling a query on the catalog takes longer than running it
	)
	if err != nil {
		return err
	}
	names := append(session.Names(session.Prints), "lock_timeout", "session_replication_role")
	names = slices.AppendSeq(names, maps.Keys(readingSettings))
	type setting struct{ Name, Value string }
	own, err := query[setting](l, "SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.unnest($1::text[]) name", names)
	if err != nil {
		return err
	}
	l.ownSettings = session.Settings{}
	for _, s := range own {
		l.ownSettings[s.Name] = s.Value
	}
	if l.ownSettings["session_replication_role"] == "replica" {
		return errors.New("session_replication_role is replica, under which foreign keys are not checked: use --disable-triggers instead")
	}
	delete(l.ownSettings, "session_replication_role") // few roles may set it
	l.result.Database, err = ask[string](l, "SELECT pg_catalog.current_database()")
	if err != nil {
		return err
	}
	return l.set(readingSettings)
}

// readingSettings hold while the tables and the files are read. With row_security off, a policy that would hide rows
// is an error. Under the others, the server reads back any array or XML that it prints.
var readingSettings = session.Settings{"row_security": "off", "array_nulls": "on", "xmloption": "content"}

// restoreSettings goes back to the target's own settings, so that a view is refreshed as it would be by its owner.
func (l *loader) restoreSettings() error { return l.set(l.ownSettings) }

// set changes settings until the end of the transaction.
func (l *loader) set(settings session.Settings) error {
	set := settings.Set()
	_, err := l.conn.Exec(l.ctx, set.SQL, unprepared(set.QueryArgs())...)
	return shorten(err)
}

// hasMoneySQL looks for money in the tables' columns, and in all the types that these are made of.
const hasMoneySQL = `
WITH RECURSIVE used (type) AS (
	SELECT atttypid FROM pg_attribute WHERE attrelid IN (SELECT unnest($1::oid[]))
	UNION
	SELECT unnest(ARRAY[typbasetype, typelem]
		|| ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid)
		|| ARRAY(SELECT rngsubtype FROM pg_range WHERE type IN (rngtypid, rngmultitypid)))
	FROM used JOIN pg_type ON oid = type
)
SELECT EXISTS (SELECT FROM used WHERE type = 'money'::regtype)`

// applySettings has the server read values under the settings that printed them. It takes no other setting from the manifest.
func (l *loader) applySettings() error {
	settings := session.Settings{"search_path": l.ownSettings["search_path"]} // for a manifest that has none
	maps.Copy(settings, session.Settings(l.Settings).Only(session.Prints))
	delete(settings, "client_encoding") // it is an option of COPY, since statements stay in UTF-8
	// The target may lack the source's locale, which only money needs.
	hasMoney, err := ask[bool](l, hasMoneySQL, l.members())
	if err != nil {
		return err
	}
	if !hasMoney {
		delete(settings, "lc_monetary")
	}
	style, order, _ := strings.Cut(settings["DateStyle"], ", ")
	// German always prints the day first, and the other styles print YMD as MDY. The order for reading must match.
	switch {
	case style == "German":
		settings["DateStyle"] = "German, DMY"
	case style != "ISO" && order == "YMD":
		settings["DateStyle"] = style + ", MDY"
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if err := l.set(session.Settings{name: settings[name]}); err != nil {
			return fmt.Errorf("cannot take the feed's %s: %w", name, err)
		}
	}
	if style == "ISO" || style == "" {
		return nil
	}
	return l.checkAbbreviations()
}

// checkAbbreviations refuses times that end in an abbreviation which the server takes for another zone's, as it does
// India's IST before PostgreSQL 18. Only the ISO style prints the offset.
func (l *loader) checkAbbreviations() error {
	hasZones := slices.ContainsFunc(l.Tables, func(t export.ManifestTable) bool {
		return slices.ContainsFunc(t.Columns, func(c export.ManifestColumn) bool {
			return strings.Contains(c.Type, "with time zone") || strings.Contains(c.Type, "tstz")
		})
	})
	if !hasZones {
		return nil
	}
	readsBack, err := ask[bool](l, `SELECT pg_catalog.bool_and(t::text::timestamptz = t)
		FROM pg_catalog.generate_series(pg_catalog.to_timestamp(0), pg_catalog.now(), '30 days') t`)
	if err != nil || !readsBack {
		return errors.Join(fmt.Errorf("this server does not read back the times of %s in the DateStyle %s: export with --setting DateStyle=ISO",
			l.Settings["TimeZone"], l.Settings["DateStyle"]), err)
	}
	return nil
}
