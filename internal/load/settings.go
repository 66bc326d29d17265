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

// startSession sets, for the transaction, what must not depend on the target's defaults.
func (l *loader) startSession() error {
	err := l.exec("SET LOCAL client_encoding = UTF8", "SET LOCAL statement_timeout = 0",
		"SET LOCAL jit = off",          // compiling a query on the catalog takes longer than running it
		"SET LOCAL row_security = off", // a policy that hides rows is then an error
		"SET LOCAL array_nulls = on", "SET LOCAL xmloption = content")
	if err != nil {
		return err
	}
	if l.searchPath, err = ask[string](l, "SHOW search_path"); err != nil {
		return err
	}
	role, err := ask[string](l, "SHOW session_replication_role")
	if role == "replica" {
		return errors.New("session_replication_role is replica, under which foreign keys are not checked: use --disable-triggers instead")
	}
	return err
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

// applySettings has the server read values under the settings that printed them. It takes no other from the manifest.
func (l *loader) applySettings() error {
	settings := session.Settings{"search_path": l.searchPath} // for a manifest that has none
	maps.Copy(settings, session.Settings(l.Settings).Only(session.Prints))
	delete(settings, "client_encoding") // it is an option of COPY, since statements stay in UTF-8
	// The target need not have the source's locale unless it matters.
	hasMoney, err := ask[bool](l, hasMoneySQL, l.members())
	if err != nil {
		return err
	}
	if !hasMoney {
		delete(settings, "lc_monetary")
	}
	style, order, _ := strings.Cut(settings["DateStyle"], ", ")
	switch { // these styles do not print in every order in which they read
	case style == "German":
		settings["DateStyle"] = "German, DMY"
	case style != "ISO" && order == "YMD":
		settings["DateStyle"] = style + ", MDY"
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if _, err := ask[string](l, "SELECT pg_catalog.set_config($1, $2, true)", name, settings[name]); err != nil {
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
