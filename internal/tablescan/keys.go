package tablescan

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Sequence is the state of a sequence, as setval takes it.
type Sequence struct {
	Name      string
	LastValue int64
	IsCalled  bool
}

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
				t.columns[column] = attribute{typeName: t.columns[column].typeName}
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

// readSequences reads the sequences that the tables own, or that a default of their columns or domains draws on. No
// snapshot covers a sequence, but it can only have gone further since. USAGE alone shows a value once it has been used.
func (s *Scan) readSequences(ctx context.Context) error {
	rows, err := s.leader.ask(ctx, `
		WITH tables(oid) AS (SELECT pg_catalog.unnest($1::text::oid[])), sequences AS MATERIALIZED (
			SELECT c.oid, `+quotedName+` AS name, pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS reachable
			FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
			WHERE relkind = 'S' AND (relpersistence <> 'u' OR NOT pg_catalog.pg_is_in_recovery()) AND c.oid IN (
				SELECT objid FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::pg_catalog.regclass
					AND refclassid = classid AND refobjid IN (TABLE tables) AND deptype IN ('a', 'i')
				UNION SELECT refobjid FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND (classid, objid) IN (
					SELECT tableoid, oid FROM pg_catalog.pg_attrdef WHERE adrelid IN (TABLE tables)
					UNION SELECT 'pg_catalog.pg_type'::pg_catalog.regclass::oid, atttypid FROM pg_catalog.pg_attribute
					WHERE attrelid IN (TABLE tables) AND atttypid >= 16384))
		)
		SELECT CASE WHEN reachable AND pg_catalog.has_sequence_privilege(oid, 'SELECT')
			THEN pg_catalog.format('SELECT %L, last_value, is_called FROM %s', name, oid::pg_catalog.regclass)
			ELSE pg_catalog.format('SELECT %L, v, true FROM pg_catalog.pg_sequence_last_value(%L) v WHERE v IS NOT NULL', name, oid) END
		FROM sequences WHERE pg_catalog.has_sequence_privilege(oid, 'SELECT, USAGE') ORDER BY name`, array(memberOIDs(s.Tables)))
	if err != nil {
		return err
	}
	s.Sequences = nil
	for queries := range slices.Chunk(slices.Concat(rows...), 64) { // planning a long UNION takes quadratic time
		if err := s.leader.briefly(ctx, func() error {
			values, err := s.leader.ask(ctx, strings.Join(queries, " UNION ALL "))
			for _, row := range values {
				last, _ := strconv.ParseInt(row[1], 10, 64) // the server sends digits
				s.Sequences = append(s.Sequences, Sequence{row[0], last, row[2] == "t"})
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
