package tablescan

import (
	"context"
	"slices"
	"strconv"
)

// A Database says which database a Scan reads, but not how to reach it.
type Database struct {
	Name string
	OID  uint32
	// SystemIdentifier is that of the cluster. It is empty if the server does not tell it.
	SystemIdentifier string
}

// describe reads what a manifest tells beyond the rows.
func (s *Scan) describe(ctx context.Context) error {
	if err := s.readDatabase(ctx); err != nil {
		return err
	}
	if err := s.readKeys(ctx); err != nil {
		return err
	}
	if err := s.readTypes(ctx); err != nil {
		return err
	}
	return s.readSequences(ctx)
}

func (s *Scan) readDatabase(ctx context.Context) error {
	name, err := s.leader.askValue(ctx, "SELECT pg_catalog.current_database()")
	if err != nil {
		return err
	}
	// A hardened server may refuse either of these.
	oid, err := s.leader.askIfAllowed(ctx, "SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()")
	if err != nil {
		return err
	}
	identifier, err := s.leader.askIfAllowed(ctx, "SELECT system_identifier FROM pg_catalog.pg_control_system()")
	if err != nil {
		return err
	}
	number, _ := strconv.ParseUint(oid, 10, 32) // 0 if it is not known
	s.Database = Database{Name: name, OID: uint32(number), SystemIdentifier: identifier}
	return nil
}

// IsFiltered reports whether a policy, a condition, a shard, an exclusion or a query in its place may keep some of the
// table's rows out.
func (t *Table) IsFiltered() bool {
	hasCondition := t.members[0].rowSecurity || t.spec.Where != "" || t.extensionFilter != ""
	lacksMembers := !t.only && len(t.leftOut) > 0
	return hasCondition || lacksMembers || t.spec.Shards > 1 || t.replacesTable()
}

// IsMasked reports whether a query has taken the table's place, or one of its stored columns is not read.
func (t *Table) IsMasked() bool {
	if t.IsQuery() {
		return t.replacesTable()
	}
	for name, column := range t.columns {
		if !column.system && !column.generated && !slices.Contains(t.selected, name) {
			return true
		}
	}
	return false
}

// Children returns the names of the tables that inherit from this one, at any depth, and whose rows are read with it.
// A query in the table's place stands for them all. Partitions do not count.
func (t *Table) Children() []string {
	if t.kind == partitionedTable {
		return nil
	}
	return sortedNames(t.members[1:])
}

// OmittedPartitions returns the names of the partitions, at any depth, that are excluded or whose place a query takes.
func (t *Table) OmittedPartitions() []string {
	if t.kind != partitionedTable {
		return nil
	}
	return sortedNames(t.leftOut)
}

func sortedNames(members []*member) []string {
	return slices.Sorted(slices.Values(collect(members, func(m *member) string { return m.name })))
}
