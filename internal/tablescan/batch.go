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
		if b == nil || b.locks+t.locks > maxBatchLocks || t.IsQuery() || urgency(b.tables[0]) != urgency(t) {
			b = &batch{leaderOnly: t.whyAlone != ""}
			batches = append(batches, b)
		}
		b.tables, b.locks, b.tasks = append(b.tables, t), b.locks+t.locks, b.tasks+int64(t.Tasks)
	}
	return batches
}

func (b *batch) isClaimed() bool { return b.claimed.Load() >= b.tasks }

func (b *batch) claim() (Task, bool) {
	i := b.claimed.Add(1) - 1
	for _, t := range b.tables {
		if i < int64(t.Tasks) {
			return Task{Table: t, Index: int(i)}, true
		}
		i -= int64(t.Tasks)
	}
	return Task{}, false
}
