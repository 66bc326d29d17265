package export

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/source"
)

// A relation is a table, or something that can be read like one.
type relation struct {
	name     string // qualified and quoted by the server, so safe in SQL
	kind     string // pg_class.relkind
	readable bool   // as a whole, and not just some columns
}

// whole reports whether the relation can only be read by one query, whatever its partitions are.
func (r relation) whole() bool { return r.kind == "v" || r.kind == "f" || !r.readable }

// findTable has the server read the name, which reaches it only as a parameter.
func findTable(ctx context.Context, db *sql.DB, name string) (relation, error) {
	var r relation
	err := db.QueryRowContext(ctx, `
		SELECT pg_catalog.format('%I.%I', n.nspname, c.relname), c.relkind::text, pg_catalog.has_table_privilege(c.oid, 'SELECT')
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = pg_catalog.to_regclass($1) AND c.relkind IN ('r', 'p', 'm', 'v', 'f')`, name).Scan(&r.name, &r.kind, &r.readable)
	switch state := source.SQLState(err); {
	case errors.Is(err, sql.ErrNoRows):
		return r, fmt.Errorf("export: there is no table or view named %s (as in SQL, capitals and spaces need double quotes)", name)
	case state == "42602" || state == "42601":
		return r, fmt.Errorf("export: %s is not a table's name: %w", name, err)
	}
	return r, err
}

// A measurement covers a table and all its partitions and children.
type measurement struct {
	pages, longest int64   // in all of them, and in the longest
	rows           float64 // the planner's estimate
	allHeap        bool
	rewritten      bool   // one of them has other files now than in the snapshot
	members        string // their OIDs as an array, or "" if the table is all there is
}

func measure(ctx context.Context, tx *sql.Tx, table relation) (m measurement, err error) {
	err = tx.QueryRowContext(ctx, `
		WITH RECURSIVE tree(oid) AS (
			SELECT $1::text::pg_catalog.regclass::oid
			UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
		), members AS (
			SELECT oid, relkind, relam, reltuples, relfilenode,
				pg_catalog.pg_relation_size(oid) / pg_catalog.current_setting('block_size')::int AS pages
			FROM tree JOIN pg_catalog.pg_class USING (oid)
		)
		SELECT coalesce(sum(pages), 0)::int8, coalesce(max(pages), 0),
			coalesce(sum(reltuples::float8) FILTER (WHERE reltuples > 0 AND relkind <> 'p'), 0),
			bool_and(relkind = 'p' OR relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap')),
			bool_or(relfilenode <> 0 AND relfilenode <> pg_catalog.pg_relation_filenode(oid)) IS TRUE,
			CASE WHEN count(*) > 1 OR bool_or(relkind = 'p') THEN array_agg(oid ORDER BY oid)::text ELSE '' END
		FROM members`, table.name).Scan(&m.pages, &m.longest, &m.rows, &m.allHeap, &m.rewritten, &m.members)
	return m, err
}
