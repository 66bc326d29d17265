package tablescan

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// A batch is some tables that a connection locks and unlocks together. All connections go through the batches in the
// same order, and each claims Tasks until the batch has none left.
type batch struct {
	tables     []*Table
	leaderOnly bool
	piped      bool // several Tasks are claimed and sent at once
	locks      int
	tasks      int64
	claimed    atomic.Int64
}

const (
	// maxBatchLocks is how many locks on tables and indexes a batch may need, unless it is one table.
	maxBatchLocks = 256
	// queryLocks is how many a named query is assumed to need at least.
	queryLocks = 8
)

// makeBatches puts first the tables that only the leader may read, then the queries, which may be of any size, and then
// the largest.
func makeBatches(tables []*Table, inOrder bool) []*batch {
	tables = slices.Clone(tables)
	if !inOrder {
		slices.SortStableFunc(tables, func(a, b *Table) int {
			return cmp.Or(b.urgency()-a.urgency(), cmp.Compare(b.pages, a.pages))
		})
	}
	var batches []*batch
	var b *batch
	for _, t := range tables {
		if b == nil || !b.hasRoomFor(t) {
			b = &batch{leaderOnly: t.whyLeaderOnly != "", piped: t.mayBePiped()}
			batches = append(batches, b)
		}
		b.tables = append(b.tables, t)
		b.locks += t.expectedLocks()
		b.tasks += int64(t.Tasks)
	}
	return batches
}

// hasRoomFor reports whether t may be added to the batch. A query that may change a setting is the last of its batch,
// whose end undoes that.
func (b *batch) hasRoomFor(t *Table) bool {
	last := b.tables[len(b.tables)-1]
	if last.IsQuery() && last.maySetConfig {
		return false
	}
	return b.locks+t.expectedLocks() <= maxBatchLocks && last.urgency() == t.urgency() && b.piped == t.mayBePiped()
}

// urgency is higher for a table that should be started sooner.
func (t *Table) urgency() int {
	urgency := 0
	if t.whyLeaderOnly != "" {
		urgency += 2
	}
	if t.IsQuery() {
		urgency++
	}
	return urgency
}

func (t *Table) expectedLocks() int {
	if t.IsQuery() {
		return max(t.locks, queryLocks)
	}
	return t.locks
}

func (b *batch) isClaimed() bool { return b.claimed.Load() >= b.tasks }

// maxPiped is the most queries that are sent at once.
const maxPiped = 128

// mayBePiped reports whether the table is one short query, with nothing of the user's in it.
func (t *Table) mayBePiped() bool {
	return t.IsTiny() && t.ownSQL() == "" && t.Tasks == 1 && t.ranges.count() == 1
}

// claim returns the next Tasks, or none. It takes no more than one connection's share, since a table of few pages may
// still have large values.
func (b *batch) claim(connections int) (tasks []Task) {
	count := int64(1)
	if b.piped {
		count = min(maxPiped, ceilDiv(b.tasks, int64(connections)))
	}
	// The batch's Tasks are numbered through all its tables, and these are the numbers from first up to end.
	end := b.claimed.Add(count)
	first := end - count
	start := int64(0) // the number of the table's first Task
	for _, t := range b.tables {
		for n := max(first, start); n < min(end, start+int64(t.Tasks)); n++ {
			tasks = append(tasks, Task{Table: t, Index: int(n - start)})
		}
		start += int64(t.Tasks)
	}
	return tasks
}
