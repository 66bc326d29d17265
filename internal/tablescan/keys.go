package tablescan

import (
	"context"
	"slices"
)

// readKeys finds the tables' primary keys, and the tables that they and their members reference.
func (s *Scan) readKeys(ctx context.Context) error {
	// A key that leads to a partitioned table has a copy for each partition, which only matters for the order.
	// PostgreSQL 18 marks a column NOT NULL before the old rows have been checked.
	rows, err := s.leader.ask(ctx, `
		SELECT k.conrelid, k.contype, attname, k.confrelid, `+quotedName+`, parent.conrelid = k.conrelid
		FROM pg_catalog.pg_constraint k
			LEFT JOIN pg_catalog.unnest(CASE WHEN k.contype <> 'f' THEN k.conkey END) WITH ORDINALITY key(number, place) ON true
			LEFT JOIN pg_catalog.pg_attribute ON attrelid = k.conrelid AND attnum = number
			LEFT JOIN pg_catalog.pg_constraint parent ON parent.oid = k.conparentid
			LEFT JOIN pg_catalog.pg_class c ON c.oid = k.confrelid LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE k.conrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND (k.contype IN ('p', 'f') OR k.contype = 'n' AND NOT k.convalidated)
		ORDER BY place, n.nspname, c.relname`, array(memberOIDs(s.Tables)))
	readers := map[string][]*Table{}
	for _, t := range s.Tables {
		for _, m := range t.members {
			readers[m.oid] = append(readers[m.oid], t)
		}
	}
	for _, row := range rows {
		for _, t := range readers[row[0]] {
			switch kind, column := row[1], row[2]; {
			case kind == "f":
				t.loadsAfter = append(t.loadsAfter, readers[row[3]]...)
				if row[5] != "t" && !slices.Contains(t.References, row[4]) {
					t.References = append(t.References, row[4])
				}
			case kind == "n":
				unchecked := t.columns[column]
				unchecked.notNull = false
				t.columns[column] = unchecked
			case t.oid == row[0] && t.constraintsHold():
				t.PrimaryKey = append(t.PrimaryKey, column)
			}
		}
	}
	for _, t := range s.Tables {
		if slices.ContainsFunc(t.PrimaryKey, func(column string) bool { return !slices.Contains(t.selected, column) }) {
			t.PrimaryKey = nil // a part of a key is no key
		}
	}
	return err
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
