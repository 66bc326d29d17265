package tablescan

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// A batch is some tables that a connection locks and lets go together. All connections go through the batches in the
// same order, and each claims Tasks until the batch has none left.
type batch struct {
	tables     []*Table
	leaderOnly bool
	piped      bool // several Tasks are claimed and sent at once
	locks      int
	tasks      int64
	claimed    atomic.Int64
}

// maxBatchLocks is how many locks on tables and indexes a batch may need, unless it is one table.
const maxBatchLocks = 256

// makeBatches puts first the tables that only the leader may read, then the queries, which may be of any size, and then
// the largest. A query has a batch to itself, whose end undoes any set_config in it.
func makeBatches(tables []*Table, inOrder bool) (batches []*batch) {
	tables = slices.Clone(tables)
	urgency := func(t *Table) int { return 2*min(1, len(t.whyAlone)) + min(1, len(t.spec.Query)) }
	if !inOrder {
		slices.SortStableFunc(tables, func(a, b *Table) int { return cmp.Or(urgency(b)-urgency(a), cmp.Compare(b.pages, a.pages)) })
	}
	var b *batch
	for _, t := range tables {
		if b == nil || b.locks+t.locks > maxBatchLocks || t.IsQuery() || urgency(b.tables[0]) != urgency(t) || b.piped != t.mayBePiped() {
			b = &batch{leaderOnly: t.whyAlone != "", piped: t.mayBePiped()}
			batches = append(batches, b)
		}
		b.tables, b.locks, b.tasks = append(b.tables, t), b.locks+t.locks, b.tasks+int64(t.Tasks)
	}
	return batches
}

func (b *batch) isClaimed() bool { return b.claimed.Load() >= b.tasks }

// maxPiped is how many queries are sent at once.
const maxPiped = 32

// mayBePiped reports whether the table is one short query, with nothing of the user's in it.
func (t *Table) mayBePiped() bool {
	return t.IsTiny() && t.ownSQL() == "" && t.Tasks == 1 && t.ranges.count() == 1
}

// claim returns the next Tasks, or none.
func (b *batch) claim() (tasks []Task) {
	n := int64(1)
	if b.piped {
		n = maxPiped
	}
	i := b.claimed.Add(n) - n
	for _, t := range b.tables {
		for ; i < int64(t.Tasks) && int64(len(tasks)) < n; i++ {
			tasks = append(tasks, Task{Table: t, Index: int(i)})
		}
		i -= int64(t.Tasks)
	}
	return tasks
}
