package tablescan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pgtext/pgtext/internal/source"
)

// A Task is some page ranges of a table, which one connection reads one after another. It has at least one query,
// so that its columns are known even if it has no rows.
type Task struct {
	Table *Table
	Index int // counts the table's Tasks from 0
}

// A Reader does the Tasks of a Scan. Its functions are called from several goroutines at once.
type Reader struct {
	// Read runs one query of a Task on src, to its end.
	Read func(ctx context.Context, task Task, src source.Source, sql string, args []any) error
	// Done is called after a Task's last query. Its rows are only known to be right once Run has returned nil.
	Done func(task Task) error
	// Progress is told the share of the pages that have been read, unless the Scan has ExpectedRows.
	Progress func(fraction float64)
}

// Settings returns the values that source.OutputSettings have on all of the Scan's connections.
func (s *Scan) Settings() map[string]string {
	settings := map[string]string{}
	for _, name := range source.OutputSettings {
		settings[name] = s.session[name]
	}
	return settings
}

// Notice says what the user should know of the run, such as that it had fewer connections than it wanted.
func (s *Scan) Notice() string { return strings.Join(s.notices, "; ") }

// A run is the state that a Scan's connections share.
type run struct {
	*Scan
	reader    Reader
	queue     *queue
	rangeDone func(*Table)
	members   []string

	failing   sync.Once
	err       error
	panicking sync.Once
	panicked  any
}

// Run has r do all the Tasks. The first failure stops them all, and a panic is passed on to the caller's goroutine.
// It may be called once.
func (s *Scan) Run(r Reader) error {
	drained, markDrained := context.WithCancel(s.ctx)
	defer markDrained()
	run := &run{Scan: s, reader: r, queue: newQueue(s.Tables, markDrained), rangeDone: s.progress(r.Progress), members: memberOIDs(s.Tables...)}

	var group sync.WaitGroup
	helpers := make([]*helper, s.helpers)
	for i := range helpers {
		helpers[i] = &helper{worker: worker{run: run}, drained: drained}
		group.Go(func() { run.guard(helpers[i].help) })
	}
	group.Go(func() {
		defer s.leader.Close() // at once, since a statement that waits for its locks keeps all other readers waiting
		run.guard((&worker{run: run, tx: s.leader}).lead)
	})
	group.Wait()

	if run.panicked != nil {
		panic(run.panicked)
	}
	if absent := slices.DeleteFunc(helpers, func(h *helper) bool { return h.whyAbsent == nil }); len(absent) > 0 && run.err == nil {
		s.notices = append(s.notices, fewerConnections(1+s.helpers-len(absent), 1+s.helpers, absent[0].whyAbsent.Error()))
	}
	return run.err
}

// guard calls work, and stops the run if that fails in any way.
func (r *run) guard(work func() error) {
	err := errors.New("export: a writer ended its goroutine") // unless work returns or panics
	defer func() {
		if value := recover(); value != nil || err != nil {
			r.failing.Do(func() { r.err = source.Explain(r.ctx, err) })
			if value != nil {
				r.panicking.Do(func() { r.panicked = value })
			}
			r.cancel()
		}
	}()
	err = work()
}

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
