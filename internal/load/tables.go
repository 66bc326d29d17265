package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// The values of pg_class.relkind that can be loaded.
const (
	ordinaryTable    = "r"
	partitionedTable = "p"
)

// A relation is what the target's catalog says of a table.
type relation struct {
	OID         uint32 // 0 if there is none
	Name        string // as SQL spells it, with the schema
	BareName    string
	Kind        string
	HasChildren bool     // by inheritance; it may stay true after the last has gone
	Members     []uint32 // itself and its partitions
	MemberNames []string // their schemas and names, joined by a dot and without quotes
	Columns     []string
	Generated   []string
	MayLock     bool
	MayAnalyze  bool
	// TruncatesFreely says that the role may truncate it, and that it has no partition, trigger or foreign key.
	TruncatesFreely bool
	// EstimatedRows is the planner's figure, or negative if there is none.
	EstimatedRows float64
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
	altersKey        bool // one of its foreign keys is made deferrable for the load
	truncated        bool
	merge            mergePlan
	changedRows      int64 // by a merge
}

// own names the table's rows in a statement: those of its partitions, but not those of its children.
func (t *table) own() string {
	if t.Kind == partitionedTable {
		return t.Name
	}
	return "ONLY " + t.Name
}

// relationsSQL runs under the target's search path, so it names the catalog's schema.
const relationsSQL = `
SELECT COALESCE(c.oid, 0), COALESCE(pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname), ''),
	COALESCE(c.relname, ''), COALESCE(c.relkind::text, ''), COALESCE(c.relhassubclass AND c.relkind = 'r', false),
	ARRAY(SELECT relid::oid FROM pg_catalog.pg_partition_tree(c.oid) UNION SELECT COALESCE(c.oid, 0)),
	ARRAY(SELECT nspname || '.' || relname FROM pg_catalog.pg_class m JOIN pg_catalog.pg_namespace s ON s.oid = m.relnamespace
		WHERE m.oid = ANY (ARRAY(SELECT relid::oid FROM pg_catalog.pg_partition_tree(c.oid)) || c.oid)),
	ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
	ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attgenerated <> ''),
	COALESCE(pg_catalog.has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE'), false),
	COALESCE(` + mayMaintain + ` OR pg_catalog.pg_has_role('pg_database_owner', 'USAGE'), false),
	COALESCE(c.relkind = 'r' AND NOT c.relhastriggers AND pg_catalog.has_table_privilege(c.oid, 'TRUNCATE'), false),
	COALESCE(c.reltuples, -1)::float8,
	COALESCE((SELECT extcondition[pg_catalog.array_position(extconfig, c.oid)] FROM pg_catalog.pg_extension WHERE c.oid = ANY (extconfig)), '')
FROM pg_catalog.unnest($1::text[]) WITH ORDINALITY AS given (name, position)
LEFT JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(given.name)
LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
ORDER BY position`

// findTables finds the target's table for each of the feed's. Its error names all the tables and columns that are missing.
func (l *loader) findTables() error {
	relations, err := query[relation](l, relationsSQL, entryNames(l.Tables))
	if err != nil {
		return fmt.Errorf("cannot look up the feed's tables: %w", err)
	}
	var missing []string
	for i, r := range relations {
		t := &table{relation: r, entry: l.Tables[i]}
		if r.Kind != ordinaryTable && r.Kind != partitionedTable {
			missing = append(missing, "the table "+t.entry.Name)
			continue
		}
		for _, c := range t.entry.Columns {
			if !slices.Contains(r.Columns, c.Name) {
				missing = append(missing, "the column "+t.columnName(c.Name))
			}
			generated := slices.Contains(r.Generated, c.Name)
			t.skip = append(t.skip, generated)
			if !generated {
				t.loaded = append(t.loaded, c.Name)
			}
		}
		l.tables = append(l.tables, t)
	}
	if missing != nil {
		return fmt.Errorf("the database lacks %s: load creates nothing, but pg_dump --section=pre-data does", list(missing))
	}
	if err := l.assignMembers(); err != nil {
		return err
	}
	return l.qualifyNames()
}

// qualifyNames has regclass spell each name with its schema, so that it holds under the feed's search path too.
func (l *loader) qualifyNames() error { return l.exec("SET LOCAL search_path = pg_catalog") }

// assignMembers gives each table and partition to the one table of the feed that has its rows.
func (l *loader) assignMembers() error {
	l.byMember = map[uint32]*table{}
	// A partition that has an entry of its own comes after its parent, and takes its members over.
	parentsFirst := slices.SortedStableFunc(slices.Values(l.tables), func(a, b *table) int {
		return cmp.Compare(len(b.Members), len(a.Members))
	})
	for _, t := range parentsFirst {
		parent := l.byMember[t.OID]
		if parent != nil && (parent.OID == t.OID || !l.omits(parent.entry, t.entry)) {
			return fmt.Errorf("the feed's tables %s and %s would put the same rows in twice", parent.entry.Name, t.entry.Name)
		}
		for _, member := range t.Members {
			l.byMember[member] = t
		}
	}
	return nil
}

func (l *loader) members() []uint32 { return slices.Collect(maps.Keys(l.byMember)) }

func (l *loader) tableOIDs() []uint32 {
	oids := make([]uint32, len(l.tables))
	for i, t := range l.tables {
		oids[i] = t.OID
	}
	return oids
}

// columnName spells one of the table's columns for a message.
func (t *table) columnName(name string) string { return t.Name + "." + sqlscan.QuoteName(name) }

// analyzeTables gives the planner statistics of the new rows. That also replaces the sample values that it had of the
// old ones, which may be the ones that the feed masks.
func (l *loader) analyzeTables() error {
	var statements []string
	for _, t := range l.tables {
		// Autovacuum, too, waits until a tenth of a table has changed.
		fewChanges := l.opts.Merge && float64(t.changedRows) <= max(0, t.EstimatedRows/10)
		if t.MayAnalyze && !fewChanges {
			statements = append(statements, "ANALYZE "+t.Name)
		}
	}
	return l.exec(statements...)
}
