package tablescan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// An attribute is a column of a table, or a system column such as ctid.
type attribute struct {
	typeName          string
	denied, notNull   bool
	system, generated bool
}

// readColumns finds the columns that the tables have in the snapshot, and selects them by name, since * would include
// those that have been added since. A schema's tables go without their generated columns, which COPY FROM refuses.
func (s *Scan) readColumns(ctx context.Context) error {
	byOID := map[string]*Table{}
	for _, t := range s.Tables {
		byOID[t.oid], t.columns, t.selected = t, map[string]attribute{}, []string{}
	}
	rows, err := s.leader.ask(ctx, `
		SELECT attrelid, attname, pg_catalog.format_type(atttypid, atttypmod), pg_catalog.has_column_privilege(attrelid, attnum, 'SELECT'),
			attnotnull, attnum > 0, attgenerated = ''
		FROM pg_catalog.pg_attribute WHERE attrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND NOT attisdropped
			AND (attnum > 0 OR $2::text::bool)
		ORDER BY attnum`, tableOIDs(s.Tables), strconv.FormatBool(slices.ContainsFunc(s.specs, func(spec Spec) bool { return len(spec.Columns) > 0 })))
	for _, row := range rows {
		t := byOID[row[0]]
		t.columns[row[1]] = attribute{typeName: row[2], denied: row[3] == "f", notNull: row[4] == "t", system: row[5] == "f", generated: row[6] == "f"}
		if row[5] == "t" && (t.IsNamed() || row[6] == "t") {
			t.selected = append(t.selected, row[1])
		}
	}
	for _, t := range s.Tables {
		switch {
		case err != nil:
		case t.IsQuery():
			err = s.leader.describe(ctx, t)
		case len(t.spec.Columns) > 0:
			t.selected = slices.Clone(t.spec.Columns)
		case s.oneQuery:
			t.selected = nil
		}
	}
	if err != nil || len(s.opts.ExcludeColumns) == 0 {
		return err
	}
	return s.excludeColumns(ctx)
}

// excludeColumns drops the columns that the patterns match. A row of a partition or a child is a row of its parents too,
// so a table goes by all their names, and by those of the members that it reads.
func (s *Scan) excludeColumns(ctx context.Context) error {
	var queries, names, returned []string
	for i, t := range s.Tables {
		if t.IsQuery() {
			for _, column := range t.selected {
				queries, returned = append(queries, strconv.Itoa(i)), append(returned, column)
				if names = append(names, ""); t.oid == noOID {
					names[len(names)-1] = t.members[0].table
				}
			}
		}
	}
	patterns := s.opts.ExcludeColumns
	part := func(i int) string {
		return array(collect(patterns, func(text string) string { return mustParse(text, 3)[i] }))
	}
	rows, err := s.leader.ask(ctx, `
		WITH RECURSIVE members(place, oid, alone) AS (
			SELECT place - 1, oid, alone
			FROM ROWS FROM (pg_catalog.unnest($1::text::oid[]), pg_catalog.unnest($2::text::bool[])) WITH ORDINALITY t(oid, alone, place)
			UNION SELECT place, inhrelid, false FROM members JOIN pg_catalog.pg_inherits ON inhparent = members.oid WHERE NOT alone
		), family(place, oid) AS (
			SELECT place, oid FROM members UNION SELECT place, inhparent FROM family JOIN pg_catalog.pg_inherits ON inhrelid = family.oid
		), names AS (
			SELECT place, c.oid, nspname::text, relname::text
			FROM family JOIN pg_catalog.pg_class c USING (oid) JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		), columns(place, schema, relation, attribute) AS (
			SELECT place, nspname, relname, attname::text
			FROM names JOIN pg_catalog.pg_attribute ON attrelid = names.oid WHERE attnum > 0 AND NOT attisdropped
			UNION ALL SELECT place, coalesce(nspname, ''), coalesce(relname, bare), attribute FROM ROWS FROM (
				pg_catalog.unnest($3::text::int8[]), pg_catalog.unnest($4::text::text[]), pg_catalog.unnest($5::text::text[])
			) q(place, bare, attribute) LEFT JOIN names USING (place)
		)
		SELECT DISTINCT p.text, place, c.attribute FROM ROWS FROM (pg_catalog.unnest($6::text::text[]),
				pg_catalog.unnest($7::text::text[]), pg_catalog.unnest($8::text::text[]), pg_catalog.unnest($9::text::text[])
			) p(text, schema, relation, attribute) LEFT JOIN columns c ON c.attribute ~ p.attribute COLLATE "default"
				AND c.relation ~ p.relation COLLATE "default" AND c.schema ~ p.schema COLLATE "default"
		ORDER BY place, p.text`,
		tableOIDs(s.Tables), array(collect(s.Tables, func(t *Table) string { return strconv.FormatBool(t.only) })),
		array(queries), array(names), array(returned), array(patterns), part(0), part(1), part(2))
	if err != nil {
		return fmt.Errorf("export: cannot match the patterns %q: %w", patterns, err)
	}
	for _, row := range rows {
		place, err := strconv.Atoi(row[1])
		if err != nil {
			return fmt.Errorf("export: no column of the selected tables matches %s, so nothing would be left out for it", row[0])
		}
		t := s.Tables[place]
		if t.IsQuery() && slices.Contains(t.selected, row[2]) {
			return fmt.Errorf("export: the query %s returns the column %s, which %s excludes", t.Name, row[2], row[0])
		}
		t.selected = slices.DeleteFunc(t.selected, func(name string) bool { return name == row[2] })
	}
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
