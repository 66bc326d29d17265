package load

import (
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/export"
)

// omits reports whether a partitioned table was exported without the rows of one of its partitions.
func (f *Feed) omits(parent, partition export.ManifestTable) bool {
	if f.Database == nil {
		// A manifest without the key "database" has no "omitted_partitions" either. But if a query is named after a
		// partition, the export has left that partition's rows out of the parent, and marked the parent as filtered.
		return parent.Filtered && !isQuery(parent) && isQuery(partition)
	}
	return slices.Contains(parent.OmittedPartitions, partition.Name)
}

// A child is a table of the target that inherits from one of the feed's, at any depth.
type child struct {
	OID      uint32
	Name     string
	IsListed bool // among the Children of its ancestor's entry
}

const childrenSQL = `
WITH RECURSIVE child (oid) AS (
	SELECT inhrelid FROM pg_inherits WHERE inhparent = $1
	UNION
	SELECT inhrelid FROM pg_inherits JOIN child ON inhparent = child.oid
)
SELECT oid, oid::regclass::text, COALESCE(oid IN (SELECT to_regclass(unnest($2::text[]))::oid), false)
FROM child ORDER BY 2`

// checkChildren refuses a load after which a child's rows would be there twice. An entry that was exported with its
// children's rows puts them all into the parent, so those children must end up empty.
func (l *loader) checkChildren() error {
	heldBy := map[string]*table{}
	for _, t := range l.tables {
		for _, name := range t.entry.Children {
			if other := heldBy[name]; other != nil {
				return fmt.Errorf("the feed's tables %s and %s both have the rows of %s, and would put them in twice", other.Name, t.Name, excerpt(name))
			}
			heldBy[name] = t
		}
		if !t.HasChildren {
			continue
		}
		doubled, err := l.doubledChildren(t)
		if err != nil {
			return err
		}
		if doubled == nil {
			continue
		}
		advice := "export with --schema, which writes each table's own rows"
		if isQuery(t.entry) {
			advice = "empty those tables first, since a query in a parent's place stands for them too"
		}
		return fmt.Errorf("the feed's %s may have the rows of the tables that inherit from it, so those of %s would be there twice: %s",
			t.Name, list(doubled), advice)
	}
	return nil
}

// doubledChildren returns the children whose rows are in the table's entry, and that keep or get rows of their own.
func (l *loader) doubledChildren(t *table) (names []string, _ error) {
	children, err := query[child](l, childrenSQL, t.OID, t.entry.Children)
	if err != nil {
		return nil, err
	}
	children = slices.DeleteFunc(children, func(c child) bool { return !l.mayHoldRowsOf(t, c) })
	var sources []string
	for _, c := range children {
		sources = append(sources, "ONLY "+c.Name)
	}
	hasRows, err := l.haveRows(sources)
	if err != nil {
		return nil, err
	}
	for i, c := range children {
		own := l.byMember[c.OID]
		keepsRows := hasRows[i] && (own == nil || !own.truncated)
		getsRows := own != nil && own.entry.Rows > 0
		if keepsRows || getsRows {
			names = append(names, c.Name)
		}
	}
	return names, nil
}

// mayHoldRowsOf reports whether a table's entry was exported with the rows of a child.
func (l *loader) mayHoldRowsOf(t *table, c child) bool {
	if l.Database != nil {
		return c.IsListed
	}
	// A manifest without the key "database" has no "children" either. Each of two signs shows that the table was read
	// without its children. One is a column marked NOT NULL, which is never claimed of children's rows. The other is
	// that both came from an export of a schema, which sets extra_float_digits to 3 and has no row in two entries.
	hasNotNull := slices.ContainsFunc(t.entry.Columns, func(c export.ManifestColumn) bool { return c.Nullable != nil && !*c.Nullable })
	bothInSchema := l.byMember[c.OID] != nil && l.Settings["extra_float_digits"] == "3"
	return t.entry.Rows > 0 && !hasNotNull && !bothInSchema
}
