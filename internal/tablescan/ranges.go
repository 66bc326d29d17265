package tablescan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// shardPages is the length of a shard's ranges. Shards measure the table at different times, so only a constant
	// lets them agree on who has which page. It can never change, or shards run by two releases would not add up.
	shardPages = 128
	// rangePages is about what one query reads, over all partitions, when there are no shards to agree with.
	rangePages = 2048

	// Each query is planned for every partition, and a new connection must first load them all. So that this stays a
	// few percent of the work, each partition in each query must be paid for by pagesPerPlan pages of reading.
	// The first freePlans take too little time to matter.
	pagesPerPlan = 64
	freePlans    = 256
)

// pageRanges cut a table into ranges of page numbers. A range covers those pages in the table and in each of its
// partitions. The first has no lower bound and the last no upper bound, so a wrong size cannot leave a row out.
type pageRanges struct {
	total       int64 // how many ranges the table has
	pages       int64 // the length of each
	first, step int64 // this shard has the ranges first, first+step and so on
}

// oneRange is the whole table, which goes to shard 1.
func oneRange(spec *Spec) pageRanges {
	return pageRanges{total: 1, first: int64(max(1, spec.Shard) - 1), step: int64(max(1, spec.Shards))}
}

// split returns the ranges for a table that can be split, and why there is only one if splitting would not pay.
func (s *Scan) split(t *Table) (r pageRanges, whySerial string) {
	r = oneRange(t.spec)
	longest := t.longest()
	r.pages = shardPages
	if t.spec.Shards <= 1 {
		wanted := t.pages / rangePages
		if len(s.Tables) == 1 {
			wanted = max(wanted, s.wantedRanges())
		}
		affordable := t.affordableQueries()
		if affordable == 1 {
			return r, fmt.Sprintf("%s has %d partitions or children, too many for its size to gain from splitting", t.Name, len(t.members)-1)
		}
		r.pages = max(1, ceilDiv(longest, min(wanted, affordable)))
	}
	r.total = max(1, ceilDiv(longest, r.pages))
	return r, ""
}

// wantsGroups reports whether a table has too many partitions for page ranges to pay, so that each query should read
// some whole partitions instead. A filter rules that out, since only a query on the table itself skips the partitions
// that cannot match.
func (s *Scan) wantsGroups(t *Table) bool {
	if t.kind != partitionedTable || !s.wantsSplit(t) || t.spec.Shards > 1 || t.ownSQL() != "" || !t.mayNameMembers() {
		return false
	}
	affordable := t.affordableQueries()
	if affordable >= s.wantedRanges() {
		return false
	}
	// A partition that is more than one connection's share is better split, if that can be afforded at all.
	return affordable == 1 || t.longest() <= t.pages/s.connections()
}

// maxGroup is the most partitions in one query. The time to plan a UNION grows with the square of its length.
const maxGroup = 32

// groupPartitions puts a table's partitions into groups of about equal size, the largest first.
func (s *Scan) groupPartitions(t *Table) {
	members := slices.Clone(t.members)
	slices.SortStableFunc(members, func(a, b *member) int { return cmp.Compare(b.pages, a.pages) })
	share := t.pages / s.wantedRanges()
	for len(members) > 0 {
		count := 1
		pages := members[0].pages
		for count < min(maxGroup, len(members)) && pages <= share {
			pages += members[count].pages
			count++
		}
		t.groups = append(t.groups, members[:count])
		members = members[count:]
	}
	t.namesMembers = true
	t.plainPlan = true
}

// connections returns how many connections or files a table is spread over.
func (s *Scan) connections() int64 { return int64(max(s.opts.Jobs, s.opts.Parts)) }

// wantedRanges returns how many ranges let all the connections end at about the same time.
func (s *Scan) wantedRanges() int64 { return 4 * s.connections() }

// longest returns the pages of the table's largest member.
func (t *Table) longest() int64 {
	return slices.Max(collect(t.members, func(m *member) int64 { return m.pages }))
}

// affordableQueries returns how many queries, or connections, the table's size pays for. It is at least one.
func (t *Table) affordableQueries() int64 {
	if len(t.members) == 1 || t.groups != nil {
		return math.MaxInt64
	}
	return max(1, (t.pages/pagesPerPlan+freePlans)/int64(len(t.members)))
}

// count returns how many ranges this shard has.
func (r pageRanges) count() int64 { return ceilDiv(max(0, r.total-r.first), r.step) }

// conditions returns the SQL that selects this shard's range i. bound returns the SQL for the text of a tid.
func (r pageRanges) conditions(i int64, bound func(text string) string) (conditions []string) {
	n := r.first + i*r.step
	if n > 0 {
		conditions = append(conditions, "ctid >= "+bound(fmt.Sprintf("(%d,0)", n*r.pages)))
	}
	if n < r.total-1 {
		conditions = append(conditions, "ctid < "+bound(fmt.Sprintf("(%d,0)", (n+1)*r.pages)))
	}
	return conditions
}

func ceilDiv(a, b int64) int64 { return a/b + min(1, a%b) }
