package tablescan

import (
	"context"
	"slices"
)

// The values of pg_constraint.contype that a manifest tells of.
const (
	primaryKey = "p"
	foreignKey = "f"
	notNull    = "n"
)

// keysQuery returns, for the relations in $1, a row for each foreign key, for each column of a primary key, and for
// each NOT NULL that the old rows have not been checked against, as PostgreSQL 18 allows.
//
// A key that leads to a partitioned table has a copy for each partition. The last column tells those.
const keysQuery = `
	SELECT k.conrelid, k.contype, (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = k.conrelid AND attnum = number),
		k.confrelid, ` + quotedName + `, parent.conrelid = k.conrelid
	FROM pg_catalog.pg_constraint k
		LEFT JOIN pg_catalog.unnest(CASE WHEN k.contype <> 'f' THEN k.conkey END) WITH ORDINALITY key(number, place) ON true
		LEFT JOIN pg_catalog.pg_constraint parent ON parent.oid = k.conparentid
		LEFT JOIN pg_catalog.pg_class c ON c.oid = k.confrelid
		LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE k.conrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND (k.contype IN ('p', 'f') OR k.contype = 'n' AND NOT k.convalidated)
	ORDER BY place, n.nspname, c.relname`

// readKeys finds the tables' primary keys, and the tables that they and their members reference.
func (s *Scan) readKeys(ctx context.Context) error {
	rows, err := s.leader.ask(ctx, keysQuery, array(memberOIDs(s.Tables)))
	if err != nil {
		return err
	}
	readers := map[string][]*Table{} // by the OID of the member that they read
	for _, t := range s.Tables {
		for _, m := range t.members {
			readers[m.oid] = append(readers[m.oid], t)
		}
	}
	for _, row := range rows {
		oid, kind, column := row[0], row[1], row[2]
		for _, t := range readers[oid] {
			switch kind {
			case foreignKey:
				referencedOID, referenced, isCopy := row[3], row[4], row[5] == "t"
				t.loadsAfter = append(t.loadsAfter, readers[referencedOID]...)
				if !isCopy && !slices.Contains(t.References, referenced) {
					t.References = append(t.References, referenced)
				}
			case notNull:
				unchecked := t.columns[column]
				unchecked.notNull = false
				t.columns[column] = unchecked
			case primaryKey:
				if t.oid == oid && t.constraintsHold() {
					t.PrimaryKey = append(t.PrimaryKey, column)
				}
			}
		}
	}
	for _, t := range s.Tables {
		if slices.ContainsFunc(t.PrimaryKey, func(column string) bool { return !slices.Contains(t.selected, column) }) {
			t.PrimaryKey = nil // a part of a key is no key
		}
	}
	return nil
}

// LoadOrder returns the tables with each after those that it references, except within a cycle.
func (s *Scan) LoadOrder() (order []*Table) {
	seen := map[*Table]bool{}
	var visit func(tables []*Table)
	visit = func(tables []*Table) {
		for _, t := range tables {
			if !seen[t] {
				seen[t] = true
				visit(t.loadsAfter)
				order = append(order, t)
			}
		}
	}
	visit(s.Tables)
	return order
}
