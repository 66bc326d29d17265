package tablescan

import (
	"cmp"
	"slices"
	"sync"
)

// A queue hands out Tasks, those of the largest table first.
//
// A helper may fail to lock a table, so it first reserves a Task, then locks the table, and only then claims the Task.
// The leader has all the locks, and takes reserved Tasks too when no others are left. So it never waits for a helper,
// and it holds its locks until every Task is with a connection that has the lock itself.
type queue struct {
	mu      sync.Mutex
	entries []*entry // the first has unclaimed Tasks
	onEmpty func()
}

type entry struct {
	table             *Table
	claimed, reserved int
}

func (e *entry) unclaimed() int { return e.table.Tasks - e.claimed }

// newQueue returns a queue that calls onEmpty when its last Task is claimed.
func newQueue(tables []*Table, onEmpty func()) *queue {
	q := &queue{onEmpty: onEmpty}
	sizes := make(map[*Table]int64, len(tables))
	for _, t := range tables {
		sizes[t], _ = t.pages()
		q.entries = append(q.entries, &entry{table: t})
	}
	slices.SortStableFunc(q.entries, func(a, b *entry) int { return cmp.Compare(sizes[b.table], sizes[a.table]) })
	return q
}

// take claims a Task for the leader.
func (q *queue) take() (Task, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return Task{}, false
	}
	return q.claimLocked(cmp.Or(q.firstFree(nil), q.entries[0])), true
}

// reserve returns the entry that a helper should lock the table of, or nil. It must be followed by claim.
func (q *queue) reserve(skip map[*Table]bool) *entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := q.firstFree(skip)
	if e != nil {
		e.reserved++
	}
	return e
}

// claim ends a reservation. It gives no Task if the helper has no lock, or the leader has taken the last one.
func (q *queue) claim(e *entry, hasLock bool) (Task, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e.reserved--
	if !hasLock || e.unclaimed() == 0 {
		return Task{}, false
	}
	return q.claimLocked(e), true
}

func (q *queue) firstFree(skip map[*Table]bool) *entry {
	for _, e := range q.entries {
		if e.unclaimed() > e.reserved && !skip[e.table] {
			return e
		}
	}
	return nil
}

func (q *queue) claimLocked(e *entry) Task {
	e.claimed++
	for len(q.entries) > 0 && q.entries[0].unclaimed() == 0 {
		q.entries = q.entries[1:]
	}
	if len(q.entries) == 0 {
		q.onEmpty()
	}
	return Task{Table: e.table, Index: e.claimed - 1}
}
