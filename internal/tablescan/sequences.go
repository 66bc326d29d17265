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

// sequencesQuery finds the sequences of the tables in $1, and those of the schemas, which are in $2. It returns each
// one's name, and a query for its state unless the role may not read that.
//
// As in pg_dump, the sequence of an identity column goes only with its table. A standby has no state of an unlogged
// sequence. The USAGE privilege alone shows a value once it has been used.
const sequencesQuery = `
	WITH tables(oid) AS (
		SELECT pg_catalog.unnest($1::text::oid[])
	), owned(oid, owner, identity) AS (
		SELECT objid, refobjid, deptype = 'i' FROM pg_catalog.pg_depend
		WHERE classid = 'pg_catalog.pg_class'::pg_catalog.regclass AND refclassid = classid AND deptype IN ('a', 'i') AND refobjsubid > 0
	), defaults(catalog, oid) AS (
		SELECT tableoid, oid FROM pg_catalog.pg_attrdef WHERE adrelid IN (TABLE tables)
		UNION SELECT 'pg_catalog.pg_type'::pg_catalog.regclass::oid, atttypid FROM pg_catalog.pg_attribute
		WHERE attrelid IN (TABLE tables) AND atttypid >= 16384
	), wanted(oid) AS (
		SELECT pg_catalog.unnest($2::text::oid[])
		EXCEPT SELECT oid FROM owned WHERE identity
		UNION SELECT oid FROM owned WHERE owner IN (TABLE tables)
		UNION SELECT refobjid FROM pg_catalog.pg_depend
		WHERE refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND (classid, objid) IN (TABLE defaults)
	), sequences AS MATERIALIZED (
		SELECT c.oid, ` + quotedName + ` AS name, pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS reachable
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE relkind = 'S' AND (relpersistence <> 'u' OR NOT pg_catalog.pg_is_in_recovery()) AND c.oid IN (TABLE wanted)
	)
	SELECT name, CASE
		WHEN reachable AND pg_catalog.has_sequence_privilege(oid, 'SELECT')
			THEN pg_catalog.format('SELECT %L, last_value, is_called FROM %s', name, oid::pg_catalog.regclass)
		WHEN pg_catalog.has_sequence_privilege(oid, 'SELECT, USAGE')
			THEN pg_catalog.format('SELECT %L, v, true FROM pg_catalog.pg_sequence_last_value(%L) v WHERE v IS NOT NULL', name, oid)
		END
	FROM sequences ORDER BY name`

// maxSequencesAtOnce keeps a UNION short, since the time to plan one grows with the square of its length.
const maxSequencesAtOnce = 64

// readSequences reads the sequences of the selected schemas, those that the tables own, and those that a default of
// their columns or domains draws on. No snapshot covers a sequence, but it can only have gone further since.
func (s *Scan) readSequences(ctx context.Context) error {
	rows, err := s.leader.ask(ctx, sequencesQuery, array(memberOIDs(s.Tables)), array(s.schemaSequences))
	if err != nil {
		return err
	}
	var queries, unreadable []string
	for _, row := range rows {
		if row[1] == "" {
			unreadable = append(unreadable, row[0])
		} else {
			queries = append(queries, row[1])
		}
	}
	if len(unreadable) > 0 {
		s.note("the manifest lacks the sequences that the role may not read: " + listOf(unreadable))
	}

	s.Sequences = nil
	for some := range slices.Chunk(queries, maxSequencesAtOnce) {
		states, err := s.leader.askBriefly(ctx, strings.Join(some, " UNION ALL "))
		if err != nil {
			return err
		}
		for _, row := range states {
			last, _ := strconv.ParseInt(row[1], 10, 64) // the server sends digits
			s.Sequences = append(s.Sequences, Sequence{Name: row[0], LastValue: last, IsCalled: row[2] == "t"})
		}
	}
	return nil
}
