package tablescan

import (
	"context"
	"slices"
	"strconv"
)

// An attribute is a column of a table, or a system column such as ctid.
type attribute struct {
	typeName  string
	denied    bool // the role may not read it
	notNull   bool
	system    bool
	generated bool
	holdsOID  bool // it is an oid or a domain over oid, as a reference to a large object is
}

// columnsQuery lists the columns of the tables in $1, with their system columns if $2 is true.
// It asks for the table's privilege first, which is quicker to look up than a column's.
const columnsQuery = `
	SELECT attrelid, attname, pg_catalog.format_type(atttypid, atttypmod),
		NOT (pg_catalog.has_table_privilege(attrelid, 'SELECT') OR pg_catalog.has_column_privilege(attrelid, attnum, 'SELECT')),
		attnotnull, attnum < 0, attgenerated <> '',
		CASE WHEN atttypid < 16384 THEN atttypid ELSE (SELECT typbasetype FROM pg_catalog.pg_type WHERE oid = atttypid) END
			= 'pg_catalog.oid'::pg_catalog.regtype,
		atttypid >= 16384
	FROM pg_catalog.pg_attribute
	WHERE attrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND NOT attisdropped AND (attnum > 0 OR $2::text::bool)
	ORDER BY attnum`

// readColumns finds the columns that the tables have in the snapshot, and selects them by name, since * would include
// those that have been added since. A schema's tables go without their generated columns, which COPY FROM refuses.
func (s *Scan) readColumns(ctx context.Context) error {
	byOID := map[string]*Table{}
	for _, t := range s.Tables {
		t.columns = map[string]attribute{}
		t.selected = []string{}
		byOID[t.oid] = t
	}
	namesColumns := slices.ContainsFunc(s.specs, func(spec Spec) bool { return len(spec.Columns) > 0 })
	rows, err := s.leader.ask(ctx, columnsQuery, tableOIDs(s.Tables), strconv.FormatBool(namesColumns))
	if err != nil {
		return err
	}
	for _, row := range rows {
		t, name := byOID[row[0]], row[1]
		column := attribute{
			typeName:  row[2],
			denied:    row[3] == "t",
			notNull:   row[4] == "t",
			system:    row[5] == "t",
			generated: row[6] == "t",
			holdsOID:  row[7] == "t",
		}
		t.columns[name] = column
		t.hasUserTypes = t.hasUserTypes || row[8] == "t"
		if !column.system && (t.IsNamed() || !column.generated) {
			t.selected = append(t.selected, name)
		}
	}

	for _, t := range s.Tables {
		switch {
		case t.IsQuery():
			err = s.leader.describe(ctx, t)
		case len(t.spec.Columns) > 0:
			err = t.selectNamedColumns()
		case s.oneQuery:
			t.selected = nil
		}
		if err != nil {
			return err
		}
	}
	return s.excludeColumns(ctx)
}

// selectNamedColumns selects the spec's Columns. The server would take the table's own name for its whole row, with
// any column that is excluded.
func (t *Table) selectNamedColumns() error {
	for _, name := range t.spec.Columns {
		if _, ok := t.columns[name]; !ok {
			return refusef("%s: column %q does not exist", t.Name, name)
		}
	}
	t.selected = slices.Clone(t.spec.Columns)
	return nil
}

// Types returns the types of the columns that are read, as SQL spells them.
func (t *Table) Types() []string {
	if t.IsQuery() {
		return t.queryTypes
	}
	return collect(t.selected, func(name string) string { return t.columns[name].typeName })
}

// Nullable reports whether a column can be NULL. It returns nil for a query, of which that is not known.
func (t *Table) Nullable(name string) *bool {
	if t.IsQuery() {
		return nil
	}
	return new(!t.columns[name].notNull || !t.constraintsHold())
}

// constraintsHold reports whether the table's own constraints cover all that is read. They do not bind a child.
func (t *Table) constraintsHold() bool { return t.kind == partitionedTable || len(t.members) == 1 }
