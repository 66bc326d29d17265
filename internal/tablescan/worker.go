package tablescan

import (
	"context"
	"fmt"

	"github.com/pgtext/pgtext/internal/source"
)

// A worker does Tasks on one connection.
type worker struct {
	*run
	tx *Tx
	// unchecked are the tables that it has read since its last check for changes, and locks is what they have cost.
	unchecked []*Table
	locks     int
}

// maxKeptLocks is how many locks a worker gathers from finished tables before it lets them go.
const maxKeptLocks = 256

func (w *worker) lead() error {
	if err := w.markLocks(w.ctx); err != nil {
		return err
	}
	for task, ok := w.queue.take(); ok; task, ok = w.queue.take() {
		err := w.makeRoomFor(w.ctx, task.Table)
		if err == nil {
			err = w.do(w.ctx, task)
		}
		if err != nil {
			return err
		}
	}
	// Even if it has read nothing, this shows that it has held its locks for the helpers.
	return w.check(w.ctx)
}

// markLocks sets the point that makeRoomFor goes back to.
func (w *worker) markLocks(ctx context.Context) error {
	if len(w.Tables) == 1 {
		return nil
	}
	return w.tx.exec(ctx, "SAVEPOINT tables")
}

// makeRoomFor lets go of the locks on finished tables and their indexes if there are many, unless it is still at t.
func (w *worker) makeRoomFor(ctx context.Context, t *Table) error {
	if w.locks <= maxKeptLocks || w.isAt(t) {
		return nil
	}
	if err := w.check(ctx); err != nil {
		return err
	}
	w.unchecked, w.locks = nil, 0
	return w.tx.exec(ctx, "ROLLBACK TO tables")
}

// isAt reports whether the worker's last Task was of t, and it still has the locks.
func (w *worker) isAt(t *Table) bool {
	return len(w.unchecked) > 0 && w.unchecked[len(w.unchecked)-1] == t
}

func (w *worker) do(ctx context.Context, task Task) error {
	t := task.Table
	if !w.isAt(t) {
		w.unchecked, w.locks = append(w.unchecked, t), w.locks+t.locks()
	}
	if int64(task.Index) >= t.ranges.count() {
		if err := w.read(ctx, task, t.selectWhere("false")); err != nil {
			return err
		}
	}
	for i := int64(task.Index); i < t.ranges.count(); i += int64(t.Tasks) {
		if err := w.read(ctx, task, t.query(i)); err != nil {
			return err
		}
		w.rangeDone(t)
	}
	return w.reader.Done(task)
}

func (w *worker) read(ctx context.Context, task Task, query string) error {
	t := task.Table
	err := w.reader.Read(ctx, task, source.Of(w.tx.Tx), query, t.spec.Args)
	if err == nil {
		return nil
	}
	err = explainLockWait(t.whereError(query, t.explainRename(err)), w.leader.imported)
	if len(w.Tables) > 1 {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	return err
}

// check returns an error if what the worker has read may not have been the snapshot's relations.
//
// The members were checked at the start, and locks have kept their files since. A name that has come to mean another
// relation shows as a lock on that one, unless it is a member too, which takes several tables.
func (w *worker) check(ctx context.Context) error {
	if w.oneQuery {
		return nil
	}
	var unguarded []string
	for _, t := range w.unchecked {
		if !t.plain && len(w.Tables) > 1 {
			unguarded = append(unguarded, t.oid)
		}
	}
	changes, err := w.tx.findChanges(ctx, w.members, unguarded)
	if err != nil {
		return err
	}
	return firstHarmful(changes, w.Tables)
}
