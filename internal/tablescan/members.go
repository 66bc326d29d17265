package tablescan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// A qualifiedName is a relation's name and its schema's, without quotes.
type qualifiedName struct{ schema, table string }

// A member is a table, partition or child, as the snapshot has it. Its size and privileges are those of now.
type member struct {
	qualifiedName
	name         string // as SQL spells it
	oid, rowType string
	heap         bool // it is an ordinary local table, or a partitioned one, which has no rows of its own
	temporary    bool
	unavailable  bool // it is unlogged, and the server is a standby
	readable     bool // the role may read all its columns by its own name
	rowSecurity  bool // it applies to the role
	pages        int64
	rows         float64 // the planner's estimate, or a negative number if there is none
	locks        int     // how many a query takes for it and its indexes
	children     []*member
	replacedBy   *Table // the query that takes the place of this member or of an ancestor
}

// membersQuery returns the tables in $1 and their descendants, each once for each parent. newMember reads its rows.
const membersQuery = `
	WITH RECURSIVE tree(parent, oid) AS (
		SELECT 0::oid, pg_catalog.unnest($1::text::oid[])
		UNION SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid WHERE NOT inhdetachpending
	)
	SELECT parent, c.oid, reltype, nspname, relname, ` + quotedName + `,
		relkind = 'p' OR relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap'),
		relpersistence = 't',
		CASE WHEN relpersistence = 'u' AND relkind <> 'p' THEN pg_catalog.pg_is_in_recovery() END,
		` + isReadable + `,
		pg_catalog.row_security_active(c.oid),
		pg_catalog.pg_relation_size(c.oid) / pg_catalog.current_setting('block_size')::int,
		CASE WHEN relkind = 'p' THEN 0 ELSE reltuples END,
		CASE WHEN relhasindex THEN (SELECT pg_catalog.count(*) FROM pg_catalog.pg_index WHERE indrelid = c.oid) END
	FROM tree JOIN pg_catalog.pg_class c USING (oid) JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace`

func newMember(row []string) *member {
	// A number that is NULL counts as 0.
	pages, _ := strconv.ParseInt(row[11], 10, 64)
	rows, _ := strconv.ParseFloat(row[12], 64)
	indexes, _ := strconv.Atoi(row[13])
	return &member{
		oid:           row[1],
		rowType:       row[2],
		qualifiedName: qualifiedName{row[3], row[4]},
		name:          row[5],
		heap:          row[6] == "t",
		temporary:     row[7] == "t",
		unavailable:   row[8] == "t",
		readable:      row[9] == "t",
		rowSecurity:   row[10] == "t",
		pages:         pages,
		rows:          rows,
		locks:         1 + indexes,
	}
}

// findMembers finds the tables' members and their sizes, and leaves out those that a query stands for.
// It runs after the snapshot was taken, so in a heap table all the snapshot's rows lie in the pages that it counts.
func (s *Scan) findMembers(ctx context.Context) error {
	rows, err := s.leader.ask(ctx, membersQuery, tableOIDs(s.Tables))
	if err != nil {
		return err
	}
	members := make(map[string]*member, len(rows))
	for _, row := range rows {
		m := newMember(row)
		members[m.oid] = m
	}
	for _, row := range rows {
		if parent := members[row[0]]; parent != nil {
			parent.children = append(parent.children, members[row[1]])
		}
	}
	for _, t := range s.Tables {
		if t.IsQuery() && members[t.oid] != nil {
			members[t.oid].replaceBy(t)
		}
	}
	for _, t := range s.Tables {
		switch m := members[t.oid]; {
		case t.oid == noOID:
		case m == nil: // it was dropped, which only a transaction without one snapshot can see
			return fmt.Errorf("%w: %s", errStartOver, t.Name)
		case m.replacedBy == nil || t.IsQuery():
			t.addMember(m, false, map[*member]bool{})
		case t.IsNamed():
			return refusef("%s has rows of %s, whose place a query takes", t.Name, m.replacedBy.Name)
		case m.replacedBy.kind != partitionedTable:
			s.note(t.Name + " is left out, since a query takes the place of its parent " + m.replacedBy.Name)
		}
	}
	s.Tables = dropRepeats(filter(s.Tables, func(t *Table) bool { return len(t.members) > 0 }))
	return nil
}

func (m *member) replaceBy(query *Table) {
	if m.replacedBy == nil {
		m.replacedBy = query
		for _, child := range m.children {
			child.replaceBy(query)
		}
	}
}

// addMember adds m and its descendants to the table's members, or to those that it leaves out.
// A child that inherits from two parents is seen twice.
func (t *Table) addMember(m *member, leftOut bool, seen map[*member]bool) {
	if seen[m] {
		return
	}
	seen[m] = true
	isReplaced := m.replacedBy != nil && !t.IsQuery()
	leftOut = leftOut || isReplaced || t.exclusion.matches[m.oid]
	if leftOut {
		t.leftOut = append(t.leftOut, m)
	} else {
		t.members = append(t.members, m)
		t.pages += m.pages
		t.locks += m.locks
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

func tableOIDs(tables []*Table) string {
	return array(collect(tables, func(t *Table) string { return t.oid }))
}

func memberOIDs(tables []*Table) (oids []string) {
	for _, t := range tables {
		for _, m := range t.members {
			oids = append(oids, m.oid)
		}
	}
	return oids
}
