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

// makeBatches puts first the tables that only the leader may read, and then the largest.
func makeBatches(tables []*Table, inOrder bool) (batches []*batch) {
	tables = slices.Clone(tables)
	if !inOrder {
		slices.SortStableFunc(tables, func(a, b *Table) int {
			return cmp.Or(cmp.Compare(min(1, len(b.whyAlone)), min(1, len(a.whyAlone))), cmp.Compare(b.pages, a.pages))
		})
	}
	var b *batch
	for _, t := range tables {
		if b == nil || b.locks+t.locks > maxBatchLocks || b.leaderOnly != (t.whyAlone != "") {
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
