package load

import (
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Select leaves only the named tables in the feed. The names are read as SQL reads them, and need no schema if only
// one table has the name. A partition that has an entry of its own stays with its table.
func (f *Feed) Select(names []string) error {
	selected := make([]bool, len(f.Tables))
	for _, name := range names {
		i, err := f.find(name)
		if err != nil {
			return err
		}
		selected[i] = true
		for j, other := range f.Tables {
			if slices.Contains(f.Tables[i].OmittedPartitions, other.Name) {
				selected[j] = true
			}
		}
	}
	var tables []export.ManifestTable
	for i, entry := range f.Tables {
		if selected[i] {
			tables = append(tables, entry)
		} else {
			f.unselected = append(f.unselected, entry)
		}
	}
	f.Tables = tables
	f.isSelection = true
	return nil
}

// partitionsSQL finds, among the tables named in $2, the partitions of those named in $1.
const partitionsSQL = `
SELECT parent.position - 1, part.position - 1
FROM pg_catalog.unnest($1::text[]) WITH ORDINALITY AS parent (name, position),
	pg_catalog.pg_partition_tree(pg_catalog.to_regclass(parent.name)) AS tree
JOIN pg_catalog.unnest($2::text[]) WITH ORDINALITY AS part (name, position) ON pg_catalog.to_regclass(part.name) = tree.relid`

// selectPartitions finishes Select for a manifest without "omitted_partitions", where only the target's catalog tells
// which entries are partitions of a selected table. Truncating that table would otherwise lose their rows.
func (l *loader) selectPartitions() error {
	queries := slices.DeleteFunc(slices.Clone(l.unselected), func(entry export.ManifestTable) bool { return !isQuery(entry) })
	if l.Database != nil || len(queries) == 0 {
		return nil
	}
	type pair struct{ Parent, Partition int }
	pairs, err := query[pair](l, partitionsSQL, entryNames(l.Tables), entryNames(queries))
	for _, p := range pairs {
		partition := queries[p.Partition]
		if l.omits(l.Tables[p.Parent], partition) && !slices.Contains(entryNames(l.Tables), partition.Name) {
			l.Tables = append(l.Tables, partition)
		}
	}
	return err
}

func entryNames(entries []export.ManifestTable) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

// find returns the index of the one table that a name stands for.
func (f *Feed) find(name string) (int, error) {
	wanted := sqlscan.SplitName(name)
	var all, candidates []string
	found := 0
	for i, entry := range f.Tables {
		all = append(all, entry.Name)
		parts := sqlscan.SplitName(entry.Name)
		if slices.Equal(parts, wanted) {
			return i, nil
		}
		if len(parts) == 2 && slices.Equal(parts[1:], wanted) {
			candidates = append(candidates, entry.Name)
			found = i
		}
	}
	switch len(candidates) {
	case 0:
		return 0, fmt.Errorf("the feed has no table %s, but only %s", name, list(all))
	case 1:
		return found, nil
	}
	return 0, fmt.Errorf("%s could be any of %s: give its schema too", name, list(candidates))
}
