package tablescan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// A qualifiedName is a relation's name and its schema's, without quotes.
type qualifiedName struct{ schema, table string }

// A member is a table, partition or child, as the snapshot has it. Its size is that of now.
type member struct {
	qualifiedName
	oid       string
	heap      bool // it is an ordinary local table, or a partitioned one, which has no rows of its own
	temporary bool
	pages     int64
	rows      float64 // the planner's estimate, or a negative number if there is none
	locks     int     // how many a query takes for it and its indexes
	children  []*member
}

// An attribute is a column of a table, or a system column such as ctid.
type attribute struct {
	name, typeName    string
	system, generated bool
}

// measure finds the tables' members and their sizes. It runs after the snapshot was taken, so in a heap table all the
// snapshot's rows lie in the pages that it counts.
func (tx *Tx) measure(ctx context.Context, tables []*Table) error {
	rows, err := tx.ask(ctx, `
		WITH RECURSIVE tree(parent, oid) AS (
			SELECT 0::oid, pg_catalog.unnest($1::text::oid[])
			UNION SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid WHERE NOT inhdetachpending
		)
		SELECT parent, c.oid, nspname, relname, relkind = 'p' OR relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap'),
			pg_catalog.pg_relation_size(c.oid) / pg_catalog.current_setting('block_size')::int,
			CASE WHEN relkind = 'p' THEN 0 ELSE reltuples END,
			CASE WHEN relhasindex THEN (SELECT pg_catalog.count(*) FROM pg_catalog.pg_index WHERE indrelid = c.oid) END, relpersistence = 't'
		FROM tree JOIN pg_catalog.pg_class c USING (oid) JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace`, array(tableOIDs(tables)))
	if err != nil {
		return err
	}
	members := make(map[string]*member, len(rows))
	for _, row := range rows {
		// A number that is NULL counts as 0.
		m := &member{oid: row[1], qualifiedName: qualifiedName{row[2], row[3]}, heap: row[4] == "t", temporary: row[8] == "t"}
		m.pages, _ = strconv.ParseInt(row[5], 10, 64)
		m.rows, _ = strconv.ParseFloat(row[6], 64)
		indexes, _ := strconv.Atoi(row[7])
		m.locks, members[m.oid] = 1+indexes, m
	}
	for _, row := range rows {
		if parent := members[row[0]]; parent != nil {
			parent.children = append(parent.children, members[row[1]])
		}
	}
	for _, t := range tables {
		if members[t.oid] == nil { // it was dropped, which only a transaction without one snapshot can see
			return fmt.Errorf("%w named %s any longer", errNoTable, t.Name)
		}
		t.addMember(members[t.oid], false, map[*member]bool{})
	}
	return nil
}

// addMember adds m and its descendants to the table's members, or to those that it leaves out.
// A child that inherits from two parents is seen twice.
func (t *Table) addMember(m *member, leftOut bool, seen map[*member]bool) {
	if seen[m] {
		return
	}
	seen[m] = true
	if leftOut = leftOut || t.excluded[m.oid]; leftOut {
		t.leftOut = append(t.leftOut, m)
	} else {
		t.members = append(t.members, m)
	}
	for _, child := range m.children {
		t.addMember(child, leftOut || t.only, seen)
	}
}

// dropRepeats removes each table that a schema has brought in and that a named table reads as its partition or child.
func dropRepeats(tables []*Table) []*Table {
	read := map[string]bool{}
	for _, t := range tables {
		for _, m := range t.members[1:] {
			read[m.oid] = true
		}
	}
	return slices.DeleteFunc(tables, func(t *Table) bool { return !t.IsNamed() && read[t.oid] })
}

// readColumns finds the columns that the tables have in the snapshot.
func (tx *Tx) readColumns(ctx context.Context, tables []*Table) error {
	rows, err := tx.ask(ctx, `
		SELECT attrelid, attname, pg_catalog.format_type(atttypid, atttypmod), attnum < 0, attgenerated <> ''
		FROM pg_catalog.pg_attribute WHERE attrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND NOT attisdropped
		ORDER BY attnum`, array(tableOIDs(tables)))
	columns := map[string][]attribute{}
	for _, row := range rows {
		columns[row[0]] = append(columns[row[0]], attribute{row[1], row[2], row[3] == "t", row[4] == "t"})
	}
	for _, t := range tables {
		t.columns = columns[t.oid]
	}
	return err
}

func tableOIDs(tables []*Table) []string {
	oids := make([]string, len(tables))
	for i, t := range tables {
		oids[i] = t.oid
	}
	return oids
}

func memberOIDs(tables ...*Table) (oids []string) {
	for _, t := range tables {
		for _, m := range t.members {
			oids = append(oids, m.oid)
		}
	}
	return oids
}

// pages returns the pages in all of the table's members, and in the longest of them.
func (t *Table) pages() (all, longest int64) {
	for _, m := range t.members {
		all, longest = all+m.pages, max(longest, m.pages)
	}
	return all, longest
}

// locks returns how many locks a query on the table takes.
func (t *Table) locks() (count int) {
	for _, m := range t.members {
		count += m.locks
	}
	return count
}
