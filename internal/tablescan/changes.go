package tablescan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// A change is a relation that differs now from what the snapshot says of it. It is an error too.
type change struct {
	qualifiedName
	*verdict
	name string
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
	changes, err := tx.findChanges(ctx, suspects{})
	if i := slices.IndexFunc(changes, func(c *change) bool { return !c.empty }); i >= 0 {
		return changes[i]
	}
	return err
}

// suspects says which relations to look at, by their OIDs. The zero value is all that the transaction uses.
type suspects struct {
	// skipped are passed over, although the transaction uses them.
	skipped []string
	// members are those of the Scan's tables that are looked at in any case.
	members []string
	// membersIfMoved are looked at only if some schema may have been renamed.
	membersIfMoved []string
}

// usedRelations returns a query for the relations that the transaction may have read. It keeps a lock on each, also
// behind views and functions, so pg_locks tells. For a role that may not read pg_locks, any relation is possible.
// OIDs below 16384 are the server's own.
func (tx *Tx) usedRelations(ctx context.Context) (query string, certain bool, err error) {
	certain, err = tx.canReadLocks(ctx)
	if !certain {
		return `SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> 't' AND oid >= 16384`, false, err
	}
	return `SELECT relation FROM pg_catalog.pg_locks
		WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND relation >= 16384`, true, nil
}

// touchedSchemas are WITH queries. The second has the schemas that may have been renamed since the snapshot.
const touchedSchemas = `
	snapshot(oldest) AS (SELECT pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())::text::int8),
	touched AS (SELECT r.oid FROM pg_catalog.pg_namespace r, snapshot WHERE ` + changedSince + `)`

// possibleParents is a WITH query for the relations in use that could have a child by inheritance. A first child
// updates its parent's row. It is computed once, or the check would take time with the square of the relations.
const possibleParents = `
	parents AS MATERIALIZED (
		SELECT r.oid FROM pg_catalog.pg_class r, snapshot
		WHERE r.oid IN (TABLE used) AND relkind IN ('r', 'f') AND NOT relispartition AND (relhassubclass OR ` + changedSince + `))`

// isIntact is true of a table whose rows the snapshot would see if it had any: it has the files that it had then, or it
// is new and has not taken another table's name.
const isIntact = `present.type = 'table' AND coalesce(
	c.relfilenode = coalesce(pg_catalog.pg_relation_filenode(s.oid), 0),
	NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE relname = present.object_names[2]::name
		AND relnamespace = pg_catalog.to_regnamespace(pg_catalog.quote_ident(present.object_names[1]))))`

// emptinessTest gives SQL that tells whether an intact partition has no rows, or NULL if the role cannot find out.
const emptinessTest = `CASE
	WHEN NOT intact OR pg_catalog.pg_partition_root(oid) IS NULL THEN NULL
	WHEN pg_catalog.pg_relation_size(oid) = 0 THEN 'true'
	WHEN pg_catalog.has_table_privilege(oid, 'SELECT') AND pg_catalog.has_schema_privilege(schema, 'USAGE')
		AND NOT pg_catalog.row_security_active(oid)
		THEN pg_catalog.format('NOT EXISTS (SELECT FROM ONLY %I.%I)', schema, name)
	END`

// suspectsOf returns WITH queries that list the suspects. used is from usedRelations, and the parameters are the fields
// of suspects.
func suspectsOf(used string) string {
	return `used(oid) AS (` + used + `), ` + touchedSchemas + `,
	suspects(oid, member) AS (
		SELECT oid, false FROM used
		EXCEPT SELECT pg_catalog.unnest($1::text::oid[]), false
		UNION SELECT pg_catalog.unnest($2::text::oid[]), true
		UNION SELECT pg_catalog.unnest($3::text::oid[]), true WHERE EXISTS (TABLE touched)
	)`
}

// changesQuery returns the query that gives each suspect its verdict, if it has one.
func changesQuery(used string) string {
	var newcomers []string
	for i, v := range verdicts {
		if v.newcomer {
			newcomers = append(newcomers, strconv.Itoa(i))
		}
	}
	return `WITH ` + suspectsOf(used) + `, ` + possibleParents + `, verdicts AS MATERIALIZED (
		SELECT s.oid, s.member, ` + firstVerdict() + ` AS verdict, ` + isIntact + ` AS intact,
			coalesce(n.nspname::text, present.object_names[1]) AS schema, coalesce(c.relname::text, present.object_names[2]) AS name
		FROM suspects s
			LEFT JOIN pg_catalog.pg_class c ON c.oid = s.oid
			LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace,
			pg_catalog.pg_identify_object_as_address('pg_catalog.pg_class'::pg_catalog.regclass, s.oid, 0) present, snapshot
		WHERE coalesce(c.relkind IN ('r', 'p', 'm', 'v', 'f'), present.type IN ('table', 'materialized view', 'view', 'foreign table'))
	)
	SELECT schema, name, verdict, member, CASE WHEN verdict = ANY ('` + array(newcomers) + `') THEN ` + emptinessTest + ` END
	FROM verdicts WHERE verdict IS NOT NULL ORDER BY oid`
}

// findChanges returns the suspects that have changed since the snapshot.
func (tx *Tx) findChanges(ctx context.Context, s suspects) ([]*change, error) {
	used, certain, err := tx.usedRelations(ctx)
	if err != nil {
		return nil, err
	}
	args := []any{array(s.skipped), array(s.members), array(s.membersIfMoved)}
	// The verdicts take the server longer to plan than a small table takes to read, and most often nothing has changed.
	rows, err := tx.ask(ctx, "WITH "+suspectsOf(used)+" SELECT oid FROM suspects s WHERE "+mayHaveVerdict+" LIMIT 1", args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	rows, err = tx.ask(ctx, changesQuery(used), args...)
	if err != nil {
		return nil, err
	}
	changes := make([]*change, len(rows))
	for i, row := range rows {
		index, _ := strconv.Atoi(row[2]) // the server sends digits
		isMember, isEmptySQL := row[3] == "t", row[4]
		changes[i] = &change{
			qualifiedName: qualifiedName{row[0], row[1]},
			name:          row[0] + "." + row[1],
			verdict:       verdicts[index],
			guessed:       !certain && !isMember,
		}
		if isEmptySQL != "" {
			empty, err := tx.askValue(ctx, "SELECT "+isEmptySQL)
			if err != nil {
				return nil, err
			}
			changes[i].empty = empty == "t"
		}
	}
	return changes, nil
}

// findAllChanges looks at the members of the Scan's tables, and at all else that the leader uses.
func (s *Scan) findAllChanges(ctx context.Context) ([]*change, error) {
	members := memberOIDs(s.Tables)
	return s.leader.findChanges(ctx, suspects{skipped: members, members: members})
}

// firstHarmful returns the first change that can have touched the tables' rows, or nil.
//
// No lock that readers take keeps out ATTACH PARTITION or INHERIT. A query that names the members of its table is
// not misled by a new one, but a view or a subquery that reads the same table would be.
func firstHarmful(changes []*change, tables []*Table) error {
	readsOthers := slices.ContainsFunc(tables, (*Table).mayReadOthers)
	for _, c := range changes {
		if !c.empty && (readsOthers || !c.newcomer && !c.guessed) {
			return c
		}
	}
	return nil
}
