package tablescan

import (
	"fmt"
	"strings"
)

// A verdict is one way in which a relation can differ now from what the snapshot says of it.
//
// Its condition compares the past with the present: SQL on the catalog's tables sees the snapshot, while the catalog's
// functions see what the planner sees. The condition may use these names:
//
//	s        the relation's oid, and whether it is a member of one of the Scan's tables
//	c, n     its rows in pg_class and pg_namespace as the snapshot has them
//	present  its type, and its schema and name in object_names, as they are now
//	touched  the schemas whose rows have been updated since the snapshot
//	parents  the relations in use that have, or may have got, children by inheritance
type verdict struct {
	what      string // completes "the relation … since the snapshot"
	condition string
	// newcomer says that the relation may have become a partition or a child. That harms only a query that reads it.
	newcomer bool
}

// verdicts are tried in this order, and the first that holds is given. So all but the first two may assume that the
// relation exists both in the snapshot and now.
var verdicts = []*verdict{&created, &dropped, &renamed, &swapped, &attached, &rewritten, &columnChanged, &lostChild, &replaced}

// mayHaveVerdict is a quick test that is true of each relation s that has a verdict, and of few others. Each verdict
// needs a relation that the snapshot lacks, or one of these catalog rows that has been updated or deleted since, which
// sets its xmax. A new verdict that looks at another catalog must add it here.
const mayHaveVerdict = `
	NOT EXISTS (
		SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = s.oid AND c.xmax = '0' AND n.xmax = '0' OFFSET 0)
	OR EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = s.oid AND attnum > 0 AND xmax <> '0' OFFSET 0)
	OR EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = s.oid AND xmax <> '0' OFFSET 0)
	OR EXISTS (SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = s.oid AND xmax <> '0' OFFSET 0)`

// created is for a relation that the snapshot does not have.
var created = verdict{what: "has been created", newcomer: true, condition: `c.oid IS NULL`}

// dropped is for a relation that only the snapshot has.
var dropped = verdict{what: "has been dropped", condition: `present.object_names IS NULL`}

// renamed is for a relation that has another name or schema, or whose schema has another name. Temporary relations are
// left out, since the server gives their schema two names.
var renamed = verdict{what: "has been renamed", condition: `
	c.relpersistence <> 't' AND present.object_names <> ARRAY[n.nspname::text, c.relname::text]`}

// swapped is for two schemas that may have traded names and traded them back, so that a query in between read the
// other schema's relation. All that this leaves is two updated rows in pg_namespace, as a GRANT on both does too.
var swapped = verdict{what: "and its namesake in another schema may have been renamed", condition: `
	c.relnamespace IN (TABLE touched) AND EXISTS (
		SELECT FROM pg_catalog.pg_class twin
		WHERE twin.relname = c.relname AND twin.oid <> c.oid AND twin.relnamespace IN (TABLE touched))`}

// attached is for a relation that may have got a new parent, which no lock on that parent prevents.
//
// ATTACH PARTITION and INHERIT update the child's rows in pg_attribute. So do a GRANT on a column and SET STATISTICS,
// and therefore one of three things must hold as well: the relation was a partition and has left that parent, it has
// become a partition, or another relation that is in use could be its parent by inheritance.
var attached = verdict{what: "has been altered, attached or detached", newcomer: true, condition: `
	NOT s.member
	AND (SELECT pg_catalog.bool_or(` + changedSince + `) FROM pg_catalog.pg_attribute r WHERE attrelid = s.oid AND attnum > 0)
	AND CASE
		WHEN c.relispartition THEN (SELECT ` + changedSince + ` FROM pg_catalog.pg_inherits r WHERE inhrelid = s.oid)
		WHEN pg_catalog.pg_partition_root(s.oid) <> s.oid THEN true
		ELSE EXISTS (SELECT FROM parents WHERE parents.oid <> s.oid)
	END`}

// rewritten is for a relation that has other files, as after TRUNCATE, REFRESH, REPACK or an ALTER TABLE that rewrites
// it. An older snapshot may see none of the rows in those.
var rewritten = verdict{what: "has been truncated or rewritten", condition: `
	c.relfilenode <> 0 AND c.relfilenode <> pg_catalog.pg_relation_filenode(s.oid)`}

// columnChanged is for a relation in which a column's name has gone, so that it may mean another column now. A dropped
// column gets a new name too. Only updated rows are looked up, and OFFSET 0 keeps the planner to the index.
var columnChanged = verdict{what: "has had a column dropped or renamed", condition: `
	EXISTS (
		SELECT FROM pg_catalog.pg_attribute r
		WHERE attrelid = s.oid AND attnum > 0 AND CASE WHEN r.xmax <> '0'
			THEN attname::text <> (pg_catalog.pg_identify_object_as_address(c.tableoid, s.oid, attnum)).object_names[3] END
		OFFSET 0)`}

// lostChild is for a relation from which a partition or a child has been detached or dropped. A partition in the middle
// of DETACH CONCURRENTLY does not count, since older snapshots still read it. It has a constraint but no parent.
var lostChild = verdict{what: "has lost a partition or a child", condition: `
	c.relhassubclass AND (
		SELECT pg_catalog.bool_or(CASE
			WHEN ` + changedSince + ` IS NOT TRUE THEN false
			WHEN pg_catalog.pg_partition_root(inhrelid) = inhrelid THEN pg_catalog.pg_get_partition_constraintdef(inhrelid) IS NULL
			ELSE true END)
		FROM pg_catalog.pg_inherits r WHERE inhparent = s.oid AND NOT inhdetachpending)`}

// replaced is for a view that has another definition.
var replaced = verdict{what: "has been replaced", condition: `
	c.relkind = 'v' AND (SELECT pg_catalog.bool_or(` + changedSince + `) FROM pg_catalog.pg_rewrite r WHERE ev_class = s.oid)`}

// changedSince is true of a catalog row r, visible in the snapshot, that a transaction has since updated or deleted.
// The row's xmax has 32 bits and pg_xact_status needs 64, so it is counted from the snapshot's xmin, which is in
// oldest. An older xmax belongs to a transaction that was rolled back.
const changedSince = `(SELECT CASE WHEN r.xmax::text <> '0' AND distance < 2147483648
		THEN pg_catalog.pg_xact_status((oldest + distance)::text::pg_catalog.xid8) = 'committed' END
	FROM (SELECT oldest, (r.xmax::text::int8 - oldest) & 4294967295 AS distance) d)`

// firstVerdict returns SQL for the index of the first verdict that holds, which is NULL if none does.
func firstVerdict() string {
	var sql strings.Builder
	sql.WriteString("CASE")
	for i, v := range verdicts {
		fmt.Fprintf(&sql, "\nWHEN %s THEN %d", v.condition, i)
	}
	return sql.String() + " END"
}
