package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A relation is what the target's catalog says of a table.
type relation struct {
	OID         uint32 // 0 if there is none
	Name        string // as SQL spells it, with the schema
	BareName    string
	Kind        string
	Members     []uint32 // itself and its partitions
	MemberNames []string // their schemas and names, joined by a dot and without quotes
	Columns     []string
	Generated   []string
	MayLock     bool
	// Condition selects the user's rows in a table that an extension has filled, with its WHERE.
	Condition string
}

// A table joins a table of the feed to that of the target.
type table struct {
	relation
	entry  export.ManifestTable
	loaded []string // the columns that COPY fills, in the order of the files
	skip   []bool   // for each field of the files, whether it is dropped

	referencesItself bool
}

// own names the table's rows in a statement: those of its partitions, but not those of its children.
func (t *table) own() string {
	if t.Kind == "p" {
		return t.Name
	}
	return "ONLY " + t.Name
}

const relationsSQL = `
SELECT COALESCE(c.oid, 0), COALESCE(pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname), ''),
	COALESCE(c.relname, ''), COALESCE(c.relkind::text, ''),
	ARRAY(SELECT relid::oid FROM pg_catalog.pg_partition_tree(c.oid) UNION SELECT COALESCE(c.oid, 0)),
	ARRAY(SELECT nspname || '.' || relname FROM pg_catalog.pg_class m JOIN pg_catalog.pg_namespace s ON s.oid = m.relnamespace
		WHERE m.oid = ANY (ARRAY(SELECT relid::oid FROM pg_catalog.pg_partition_tree(c.oid)) || c.oid)),
	ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
	ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attgenerated <> ''),
	COALESCE(pg_catalog.has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE'), false),
	COALESCE((SELECT extcondition[pg_catalog.array_position(extconfig, c.oid)] FROM pg_catalog.pg_extension WHERE c.oid = ANY (extconfig)), '')
FROM pg_catalog.unnest($1::text[]) WITH ORDINALITY AS given (name, position)
LEFT JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(given.name)
LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
ORDER BY position`

// findTables names at once all the tables and columns that the target lacks.
func (l *loader) findTables() error {
	var names, missing []string
	for _, entry := range l.Tables {
		names = append(names, entry.Name)
	}
	relations, err := query[relation](l, relationsSQL, names)
	if err != nil {
		return fmt.Errorf("cannot look up the feed's tables: %w", err)
	}
	// From here on regclass spells each name with its schema, which holds under the feed's search path too.
	if err := l.exec("SET LOCAL search_path = pg_catalog"); err != nil {
		return err
	}
	l.byMember = map[uint32]*table{}
	for i, r := range relations {
		t := &table{relation: r, entry: l.Tables[i]}
		if r.Kind != "r" && r.Kind != "p" {
			missing = append(missing, "the table "+t.entry.Name)
			continue
		}
		for _, c := range t.entry.Columns {
			generated := slices.Contains(r.Generated, c.Name)
			if t.skip = append(t.skip, generated); !generated {
				t.loaded = append(t.loaded, c.Name)
			}
			if !slices.Contains(r.Columns, c.Name) {
				missing = append(missing, fmt.Sprintf("the column %s.%s", r.Name, sqlscan.QuoteName(c.Name)))
			}
		}
		for _, member := range r.Members {
			if other := l.byMember[member]; other != nil {
				return fmt.Errorf("the feed's tables %s and %s would put the same rows in twice", other.entry.Name, t.entry.Name)
			}
			l.byMember[member] = t
		}
		l.tables = append(l.tables, t)
	}
	if missing != nil {
		return fmt.Errorf("the database lacks %s: load creates nothing, but pg_dump --schema-only does", list(missing))
	}
	return nil
}

func (l *loader) members() []uint32 { return slices.Collect(maps.Keys(l.byMember)) }

// lockTables keeps other writers out, and lets readers be. Otherwise two loads could both find a table empty.
func (l *loader) lockTables() error {
	var statements []string
	for _, t := range slices.SortedFunc(slices.Values(l.tables), func(a, b *table) int { return strings.Compare(a.Name, b.Name) }) {
		// A role that may only insert can keep out no more than other loads.
		statements = append(statements, fmt.Sprintf("SELECT pg_catalog.pg_advisory_xact_lock(%d, %d)", lockClass, int32(t.OID)))
		if t.MayLock {
			statements[len(statements)-1] = "LOCK TABLE " + t.own() + " IN SHARE ROW EXCLUSIVE MODE"
		}
	}
	return l.exec(statements...)
}

// lockClass sets a load's advisory locks apart from an application's. It spells "pgtx".
const lockClass = 0x70677478

// planEmptying refuses tables that have rows, or plans to remove those.
func (l *loader) planEmptying() error {
	var questions, full, truncated, deletes []string
	for _, t := range l.tables {
		questions = append(questions, fmt.Sprintf("SELECT FROM %s %s\nLIMIT 1", t.own(), t.Condition))
		if t.Condition == "" {
			truncated = append(truncated, t.own())
		} else {
			deletes = append(deletes, fmt.Sprintf("DELETE FROM %s %s\n", t.own(), t.Condition))
		}
	}
	answers, err := l.conn.PgConn().Exec(l.ctx, strings.Join(questions, ";\n")).ReadAll()
	if err != nil {
		return fmt.Errorf("cannot tell whether the tables are empty: %w", err)
	}
	for i, t := range l.tables {
		if answers[i].CommandTag.RowsAffected() > 0 {
			full = append(full, t.Name)
		}
	}
	if full == nil {
		l.opts.Truncate = false
		return nil
	}
	if !l.opts.Truncate {
		return fmt.Errorf("there are rows in %s already: add --truncate to remove them", list(full))
	}
	var outside []string
	for _, key := range l.keys {
		if l.byMember[key.From] == nil && !slices.Contains(outside, key.Table) {
			outside = append(outside, key.Table)
		}
	}
	if outside != nil {
		return fmt.Errorf("--truncate leaves alone the tables outside the feed, but these reference the feed's: %s", list(outside))
	}
	if truncated != nil {
		l.prepare = append(l.prepare, "TRUNCATE "+strings.Join(truncated, ", "))
	}
	l.prepare = append(l.prepare, deletes...)
	return nil
}

// triggersSQL finds the user's triggers that would fire. The bits of tgtype are 1 for each row, 4 for INSERT, 8 for
// DELETE and 32 for TRUNCATE. A partitioned table's row triggers fire as their copies on its partitions, which
// PostgreSQL 14 calls internal, and a partition's statement triggers do not fire for its parent's COPY.
const triggersSQL = `
SELECT tgrelid::regclass::text, quote_ident(tgname), tgenabled = 'A'
FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid
WHERE tgrelid IN (SELECT unnest($1::oid[])) AND tgenabled IN ('O', 'A') AND (NOT tgisinternal OR tgparentid <> 0)
	AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = tgconstraint AND contype <> 't')
	AND ($4 AND (tgtype & 32 <> 0 OR tgtype & 8 <> 0 AND tgrelid = ANY ($3))
		OR tgtype & 4 <> 0 AND CASE tgtype & 1 WHEN 1 THEN relkind <> 'p' ELSE tgrelid = ANY ($2) END)
ORDER BY 1, 2`

// planTriggers refuses triggers that would fire, or plans to disable them.
func (l *loader) planTriggers() error {
	type trigger struct {
		Table, Name string
		Always      bool
	}
	var tops, deletedFrom []uint32
	for _, t := range l.tables {
		if tops = append(tops, t.OID); t.Condition != "" {
			deletedFrom = append(deletedFrom, t.OID)
		}
	}
	triggers, err := query[trigger](l, triggersSQL, l.members(), tops, deletedFrom, l.opts.Truncate)
	var names, disable []string
	for _, t := range triggers {
		enable := "ENABLE"
		if t.Always {
			enable = "ENABLE ALWAYS"
		}
		names = append(names, t.Name+" on "+t.Table)
		disable = append(disable, fmt.Sprintf("ALTER TABLE ONLY %s DISABLE TRIGGER %s", t.Table, t.Name))
		l.restore = append(l.restore, fmt.Sprintf("ALTER TABLE ONLY %s %s TRIGGER %s", t.Table, enable, t.Name))
	}
	if names != nil && !l.opts.DisableTriggers {
		return fmt.Errorf("triggers would fire, and might change or add rows: %s. Add --disable-triggers to load without them", list(names))
	}
	l.prepare = append(disable, l.prepare...) // before any TRUNCATE
	return err
}
