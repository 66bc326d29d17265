package tablescan

// The values of pg_class.relkind that can be exported.
const (
	ordinaryTable    = "r"
	partitionedTable = "p"
	materializedView = "m"
	view             = "v"
	foreignTable     = "f"
)

// sequence is the pg_class.relkind of a sequence.
const sequence = "S"

// A relation is what the catalog says of a table, or of something that can be read like one.
type relation struct {
	oid, kind string
	// reachable says that the role may read some of the table's columns, and readable that it may read the whole table.
	// wasReadable says the latter of the privileges that the snapshot sees.
	reachable, readable, wasReadable bool
	// extensionFilter selects the rows that an extension's own script does not make.
	extensionFilter string
}

// These are SQL for the pg_class c and its pg_namespace n. newTable reads the relationColumns.
const (
	quotedName      = `pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname)`
	isReadable      = `pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_table_privilege(c.oid, 'SELECT')`
	relationColumns = `c.oid, ` + quotedName + `, c.relkind,
		pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'), ` + isReadable + `,
		pg_catalog.pg_has_role('pg_read_all_data', 'USAGE') OR EXISTS (
			SELECT FROM pg_catalog.aclexplode(coalesce(c.relacl, pg_catalog.acldefault('r', c.relowner)))
			WHERE privilege_type = 'SELECT' AND (grantee = 0 OR pg_catalog.pg_has_role(grantee, 'USAGE')))`
)

func newTable(row []string, spec *Spec) *Table {
	// The privileges on a dropped table are NULL. Locking it gives the better error.
	return &Table{Name: row[1], spec: spec, relation: relation{
		oid:         row[0],
		kind:        row[2],
		reachable:   row[3] != "f",
		readable:    row[4] == "t",
		wasReadable: row[5] == "t",
	}}
}

func (r relation) isTable() bool {
	return r.kind == ordinaryTable || r.kind == partitionedTable || r.kind == foreignTable
}

func (r relation) isView() bool { return r.kind == view || r.kind == materializedView }
