package tablescan

import (
	"context"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// noteLargeObjects tells of tables whose rows refer to large objects. Those lie in the catalog, so an export has only
// their numbers. It costs nothing unless a column has the type oid, and little unless the database has large objects.
func (s *Scan) noteLargeObjects(ctx context.Context) error {
	tables := filter(s.Tables, func(t *Table) bool { return len(t.oidColumns()) > 0 })
	if len(tables) == 0 {
		return nil
	}
	exist, err := s.leader.askIfAllowed(ctx, "SELECT EXISTS (SELECT FROM pg_catalog.pg_largeobject_metadata)")
	if err != nil || exist == "f" {
		return err
	}
	var names []string
	for _, t := range tables {
		refers, err := s.leader.mayReferToLargeObjects(ctx, t)
		if err != nil {
			return err
		}
		if refers {
			names = append(names, t.Name)
		}
	}
	if len(names) > 0 {
		s.note("a feed does not carry large objects, and has only the numbers of those that " + listOf(names) +
			" may refer to: copy them with pg_dump --blobs, or select lo_get of the column in a query")
	}
	return nil
}

// oidColumns returns the selected columns that can refer to a large object.
func (t *Table) oidColumns() (names []string) {
	if t.IsQuery() {
		for i, typeName := range t.queryTypes {
			if typeName == "oid" { // the server describes a domain by its base type
				names = append(names, t.selected[i])
			}
		}
		return names
	}
	for name, column := range t.columns {
		if column.holdsOID && !column.system && (t.selected == nil || slices.Contains(t.selected, name)) {
			names = append(names, name)
		}
	}
	return names
}

// mayReferToLargeObjects looks for a row that has a large object's number. A query, a view or a foreign table may be slow
// to run twice, so for those the column's type must do.
func (tx *Tx) mayReferToLargeObjects(ctx context.Context, t *Table) (bool, error) {
	if t.IsQuery() || t.kind == view || t.kind == foreignTable {
		return true, nil
	}
	tests := collect(t.oidColumns(), func(name string) string {
		return "EXISTS (SELECT FROM " + t.from() + " t JOIN pg_catalog.pg_largeobject_metadata o ON o.oid = t." + sqlscan.QuoteName(name) + ")"
	})
	found, err := tx.askIfAllowed(ctx, "SELECT "+strings.Join(tests, " OR "))
	return found != "f", err
}
