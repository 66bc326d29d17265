package load

import (
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// refuseSource keeps a feed that lacks rows or values from overwriting the database that it came from.
// It runs before any table is locked, since that database may be in use. Empty tables have nothing to lose, so for
// those it keeps the error, in case a row arrives before they are locked.
func (l *loader) refuseSource() error {
	partial := l.partialTables()
	isOfTables := l.Database != nil || l.Snapshot != ""
	if !isOfTables || l.opts.TargetIsCopy || partial == nil {
		return nil
	}
	target, err := l.identify()
	if err != nil {
		return err
	}
	switch {
	case l.Database == nil:
		l.overwriteError = fmt.Errorf("the feed would overwrite %s with masked or filtered rows, and its manifest does not say where it came from: "+
			"if %q is not that database, add --target-is-copy", list(partial), target.Name)
	case mayBeSame(*l.Database, target):
		l.overwriteError = fmt.Errorf("the feed came from this database, %q, and would overwrite %s with masked or filtered rows: "+
			"if this is a physical clone of the source, add --target-is-copy", target.Name, list(partial))
	default:
		return nil
	}
	if l.opts.Merge {
		return l.overwriteError
	}
	full, err := l.tablesWithRows()
	if err != nil || full == nil {
		return err
	}
	return l.overwriteError
}

// partialTables returns the names of the tables that would lose rows or values, if the target were the source.
func (l *loader) partialTables() (names []string) {
	for _, t := range l.tables {
		masked := isMasked(t.entry)
		filtered := t.entry.Filtered || t.entry.Truncated
		lacksColumns := len(t.loaded)+len(t.Generated) < len(t.Columns)
		// A merge leaves alone the rows and columns that the feed lacks.
		if l.opts.Merge && masked || l.opts.Truncate && (masked || filtered || lacksColumns) {
			names = append(names, t.Name)
		}
	}
	return names
}

// isMasked reports whether an entry's values may differ from those of the source's table of that name.
func isMasked(entry export.ManifestTable) bool {
	// Only a query's name can lack a schema. The export takes it for no table, but a load finds one on the search path.
	lacksSchema := len(sqlscan.SplitName(entry.Name)) == 1
	// This is how a manifest without the key "masked" shows a query in a table's place.
	replacesTable := entry.Filtered && isQuery(entry)
	return entry.Masked || entry.Edited || lacksSchema || replacesTable
}

// isQuery reports whether a query made the entry's rows. Only of a table is it known which columns can be NULL.
func isQuery(entry export.ManifestTable) bool {
	return len(entry.Columns) > 0 && !slices.ContainsFunc(entry.Columns, func(c export.ManifestColumn) bool { return c.Nullable != nil })
}

// identify returns the target's identity, as far as the role may read it.
func (l *loader) identify() (export.ManifestDatabase, error) {
	target := export.ManifestDatabase{Name: l.result.Database}
	err := l.thenUndo(func() error {
		target.OID, _ = ask[uint32](l, "SELECT oid FROM pg_database WHERE datname = current_database()") // 0 if it is refused
		return nil
	})
	if err != nil {
		return target, err
	}
	err = l.thenUndo(func() error {
		target.SystemIdentifier, _ = ask[string](l, "SELECT system_identifier::text FROM pg_control_system()") // "" if it is refused
		return nil
	})
	return target, err
}

// mayBeSame reports whether two identities can be those of one database. What is not known of either counts as equal.
func mayBeSame(a, b export.ManifestDatabase) bool {
	if a.SystemIdentifier == "" || b.SystemIdentifier == "" {
		return a.Name == b.Name && (a.OID == b.OID || a.OID == 0 || b.OID == 0)
	}
	// Within a cluster, a database keeps its OID when it is renamed, and its name when it is restored from a dump.
	return a.SystemIdentifier == b.SystemIdentifier && (a.Name == b.Name || a.OID == b.OID && a.OID != 0)
}
