package tablescan

import (
	"context"
	"fmt"
	"slices"
)

// A change is a way in which a relation differs now from what the snapshot says of it. It is an error too.
type change struct {
	qualifiedName
	name, what string
	// newcomer says that the relation may have become a partition or a child since the snapshot.
	newcomer bool
	// empty says that it is a newcomer without rows in the snapshot, which can mislead no query.
	empty bool
	// guessed says that the relation may not have been read at all, since the role cannot see its own locks.
	guessed bool
}

func (c *change) Error() string {
	outcome := "so its rows of that moment cannot be read"
	if c.guessed {
		outcome = "and only a role that may read pg_locks can tell whether the export depends on it"
	}
	return fmt.Sprintf("export: %s %s since the snapshot, %s", c.name, c.what, outcome)
}

// CheckRelations returns an error if the transaction has imported a snapshot, and a relation that it has read has
// another name, other files or other partitions than it had then. It must be called after the last query.
func (tx *Tx) CheckRelations(ctx context.Context) error {
	if !tx.imported {
		return nil
	}
	changes, err := tx.findChanges(ctx, nil, nil, nil)
	if i := slices.IndexFunc(changes, func(c *change) bool { return !c.empty }); i >= 0 {
		return changes[i]
	}
	return err
}

// changedSince is true of a catalog row, visible in the snapshot, that a transaction has since updated or deleted.
// The row's xmax has 32 bits and pg_xact_status needs 64, so it is counted from the snapshot's xmin. An older xmax
// belongs to a transaction that was rolled back.
const changedSince = `(SELECT CASE WHEN r.xmax::text <> '0' AND distance < 2147483648
		THEN pg_catalog.pg_xact_status((oldest + distance)::text::pg_catalog.xid8) = 'committed' END
	FROM (SELECT oldest, (r.xmax::text::int8 - oldest) & 4294967295 AS distance) d)`

// A transaction keeps a lock on all that it has read, through views and functions too, so pg_locks tells which
// relations matter. For a role that may not read pg_locks, any of them might.
const (
	lockedRelations = `SELECT relation FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation'`
	allRelations    = `SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> 't'`
)

// touchedSchemas are WITH queries. The second has the schemas that may have been renamed since the snapshot.
const touchedSchemas = `
	snapshot(oldest) AS (SELECT pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())::text::int8),
	touched AS (SELECT r.oid FROM pg_catalog.pg_namespace r, snapshot WHERE ` + changedSince + `)`

// changesQuery compares the past with the present: SQL on the catalog's tables sees the snapshot, while the catalog's
// functions see what the planner sees. It needs a WITH query named used. OIDs below 16384 are the server's own.
//
// ATTACH PARTITION and INHERIT update the child's rows in pg_attribute, which is how a new child is told. So do a GRANT
// on a column and SET STATISTICS, so it only counts for a new partition, or if another relation may have children.
// A partition in the middle of DETACH CONCURRENTLY has a constraint but no parent, and older snapshots still read it.
// Schemas that were swapped and swapped back show only as two updated rows, which a GRANT on both leaves too.
const changesQuery = touchedSchemas + `,
	suspects(oid, member) AS (
		SELECT oid, false FROM used WHERE oid >= 16384
		EXCEPT SELECT pg_catalog.unnest($1::text::oid[]), false
		UNION SELECT pg_catalog.unnest($2::text::oid[]), true
		UNION SELECT pg_catalog.unnest($3::text::oid[]), true WHERE EXISTS (TABLE touched)
	), verdicts AS MATERIALIZED (
		SELECT s.oid, member, coalesce(n.nspname::text, present.object_names[1]) AS schema,
			coalesce(c.relname::text, present.object_names[2]) AS name, CASE
			WHEN c.oid IS NULL THEN 'new'
			WHEN present.object_names IS NULL THEN 'has been dropped'
			WHEN c.relpersistence <> 't' AND present.object_names <> ARRAY[n.nspname::text, c.relname::text] THEN 'has been renamed'
			WHEN c.relnamespace IN (TABLE touched) AND EXISTS (SELECT FROM pg_catalog.pg_class twin
				WHERE twin.relname = c.relname AND twin.oid <> c.oid AND twin.relnamespace IN (TABLE touched))
				THEN 'and its namesake in another schema may have been renamed'
			WHEN NOT member AND (SELECT pg_catalog.bool_or(` + changedSince + `)
				FROM pg_catalog.pg_attribute r WHERE attrelid = s.oid AND attnum > 0)
				AND CASE WHEN c.relispartition THEN (SELECT ` + changedSince + ` FROM pg_catalog.pg_inherits r WHERE inhrelid = s.oid)
					WHEN pg_catalog.pg_partition_root(s.oid) <> s.oid THEN true
					ELSE (SELECT pg_catalog.bool_or(relhassubclass OR ` + changedSince + `) FROM pg_catalog.pg_class r
						WHERE r.oid IN (TABLE used) AND r.oid >= 16384 AND r.oid <> s.oid AND relkind IN ('r', 'f') AND NOT relispartition)
				END THEN 'altered'
			WHEN c.relfilenode <> 0 AND c.relfilenode <> pg_catalog.pg_relation_filenode(s.oid) THEN 'has been truncated or rewritten'
			WHEN EXISTS (SELECT FROM pg_catalog.pg_attribute r WHERE attrelid = s.oid AND attnum > 0 AND CASE WHEN r.xmax <> '0'
				THEN attname::text <> (pg_catalog.pg_identify_object_as_address(c.tableoid, s.oid, attnum)).object_names[3] END OFFSET 0)
				THEN 'has had a column dropped or renamed'
			WHEN c.relhassubclass AND (SELECT pg_catalog.bool_or(CASE WHEN ` + changedSince + ` THEN
					CASE WHEN pg_catalog.pg_partition_root(inhrelid) = inhrelid
					THEN pg_catalog.pg_get_partition_constraintdef(inhrelid) IS NULL ELSE true END END)
				FROM pg_catalog.pg_inherits r WHERE inhparent = s.oid AND NOT inhdetachpending) THEN 'has lost a partition or a child'
			WHEN c.relkind = 'v' AND (SELECT pg_catalog.bool_or(` + changedSince + `)
				FROM pg_catalog.pg_rewrite r WHERE ev_class = s.oid) THEN 'has been replaced'
			END AS verdict,
			present.type = 'table' AND coalesce(c.relfilenode = coalesce(pg_catalog.pg_relation_filenode(s.oid), 0),
				NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE relname = present.object_names[2]::name
					AND relnamespace = pg_catalog.to_regnamespace(pg_catalog.quote_ident(present.object_names[1])))) AS intact
		FROM suspects s
			LEFT JOIN pg_catalog.pg_class c ON c.oid = s.oid
			LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace,
			pg_catalog.pg_identify_object_as_address('pg_catalog.pg_class'::pg_catalog.regclass, s.oid, 0) present, snapshot
		WHERE coalesce(c.relkind IN ('r', 'p', 'm', 'v', 'f'), present.type IN ('table', 'materialized view', 'view', 'foreign table'))
	)
	SELECT schema, name, verdict, member,
		CASE WHEN NOT intact OR verdict NOT IN ('new', 'altered') OR pg_catalog.pg_partition_root(oid) IS NULL THEN NULL
			WHEN pg_catalog.pg_relation_size(oid) = 0 THEN 'true'
			WHEN pg_catalog.has_table_privilege(oid, 'SELECT') AND pg_catalog.has_schema_privilege(schema, 'USAGE') AND NOT pg_catalog.row_security_active(oid)
			THEN pg_catalog.format('NOT EXISTS (SELECT FROM ONLY %I.%I)', schema, name) END
	FROM verdicts WHERE verdict IS NOT NULL ORDER BY oid`

// findChanges looks at the relations that the transaction has locked, other than the members of the tables, and at the
// members of those in always. It looks at those in ifMoved only if a schema may have been renamed.
func (tx *Tx) findChanges(ctx context.Context, tables, always, ifMoved []*Table) ([]*change, error) {
	seesLocks, err := tx.canReadLocks(ctx)
	if err != nil {
		return nil, err
	}
	used := lockedRelations
	if !seesLocks {
		used = allRelations
	}
	rows, err := tx.ask(ctx, "WITH used(oid) AS ("+used+"),"+changesQuery, array(memberOIDs(tables)), array(memberOIDs(always)), array(memberOIDs(ifMoved)))
	if err != nil {
		return nil, err
	}
	changes := make([]*change, len(rows))
	for i, row := range rows {
		c := &change{qualifiedName: qualifiedName{row[0], row[1]}, name: row[0] + "." + row[1], what: row[2]}
		c.guessed = !seesLocks && row[3] != "t"
		switch c.what {
		case "new":
			c.what, c.newcomer = "has been created", true
		case "altered":
			c.what, c.newcomer = "has been altered, attached or detached", true
		}
		if changes[i] = c; row[4] != "" { // SQL for whether a partition is empty
			empty, err := tx.askValue(ctx, "SELECT "+row[4])
			if c.empty = empty == "t"; err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// firstHarmful returns the first change that can have touched the tables' rows, or nil.
//
// No lock that readers take keeps out ATTACH PARTITION or INHERIT. A query that names the members of its table is
// not misled by a new one, but a view or a subquery that reads the same table would be.
func firstHarmful(changes []*change, tables []*Table) error {
	others := slices.ContainsFunc(tables, (*Table).mayReadOthers)
	for _, c := range changes {
		if !c.empty && (others || !c.newcomer && !c.guessed) {
			return c
		}
	}
	return nil
}
