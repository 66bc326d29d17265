package tablescan

import (
	"context"
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/internal/source"
)

// A worker does Tasks on one connection.
type worker struct {
	*run
	tx     *Tx
	worked bool
	// unchecked has the relations that the check after each batch passes over.
	unchecked []string
}

// lead does all the Tasks that no helper has claimed, so it never waits for one. It holds its locks until then, and
// a helper claims only what it has locked itself.
func (w *worker) lead() error {
	if len(w.batches) == 1 && w.helpers == 0 {
		return w.work(w.ctx, w.batches[0]) // the end of the transaction gives up its locks
	}
	// The leader keeps the locks that it took while planning, among them those on all that the named queries read.
	// To check all those relations after each batch would take time with the square of their number. One check
	// after the last batch sees the same changes.
	checksLast := len(w.batches) > 1 && slices.ContainsFunc(w.Tables, func(t *Table) bool { return t.hasSubquery })
	if checksLast {
		if err := w.skipUsedRelations(); err != nil {
			return err
		}
	}
	for _, b := range w.batches {
		if b.isClaimed() {
			continue
		}
		if err := w.tx.briefly(w.ctx, func() error { return w.work(w.ctx, b) }); err != nil {
			return err
		}
	}
	if checksLast {
		w.unchecked = w.memberOIDs
		return w.check(w.ctx, w.Tables)
	}
	return w.tx.Ping(w.ctx) // shows that it has held its locks for the helpers
}

// skipUsedRelations adds all that the transaction uses by now to the unchecked relations.
func (w *worker) skipUsedRelations() error {
	query, _, err := w.tx.usedRelations(w.ctx)
	if err != nil {
		return err
	}
	rows, err := w.tx.ask(w.ctx, query)
	w.unchecked = slices.Concat(w.memberOIDs, slices.Concat(rows...))
	return err
}

// work does the Tasks that it can claim of a batch, and then checks what it has read.
func (w *worker) work(ctx context.Context, b *batch) error {
	connections := 1 + w.helpers
	for tasks := b.claim(connections); tasks != nil; tasks = b.claim(connections) {
		w.worked = true
		if b == w.batches[len(w.batches)-1] && b.isClaimed() {
			w.markDrained()
		}
		if err := w.doAll(ctx, tasks); err != nil {
			return err
		}
	}
	return w.check(ctx, b.tables)
}

// check returns an error if the tables' queries may not have read the snapshot's relations.
//
// The members were checked at the start, and locks have kept their files since. A name that has come to mean another
// relation shows as a lock on that one, unless it is a member too.
func (w *worker) check(ctx context.Context, tables []*Table) error {
	if w.oneQuery || !slices.ContainsFunc(tables, (*Table).mayReadOthers) {
		return nil
	}
	// A table that is read without children or subqueries can only be mistaken if a schema has been renamed,
	// which is quick to rule out.
	if !slices.ContainsFunc(tables, func(t *Table) bool { return !t.only || t.hasSubquery }) {
		touched, err := w.tx.askValue(ctx, "WITH "+touchedSchemas+" SELECT EXISTS (TABLE touched)")
		if err != nil || touched == "f" {
			return err
		}
	}
	s := suspects{skipped: w.unchecked}
	mayReadAnotherMember := func(t *Table) bool { return t.hasSubquery || t.hasNamesake && !t.checksName() }
	if len(w.Tables) > 1 && slices.ContainsFunc(tables, mayReadAnotherMember) {
		s.membersIfMoved = w.memberOIDs
	}
	changes, err := w.tx.findChanges(ctx, s)
	if err != nil {
		return err
	}
	return firstHarmful(changes, w.Tables)
}

// doAll does some Tasks. If there are several, each is one query, and they are sent together where the driver can.
func (w *worker) doAll(ctx context.Context, tasks []Task) error {
	var queries []string
	if len(tasks) > 1 {
		queries = collect(tasks, func(task Task) string { return task.Table.query(0) })
	}
	src := w.tx.conn.Pipeline(source.Of(w.tx.Tx), queries)
	defer src.Close()
	for _, task := range tasks {
		if err := w.do(ctx, src, task); err != nil {
			return err
		}
	}
	return nil
}

// do reads the Task's ranges. If it has none, a query without rows tells the columns.
func (w *worker) do(ctx context.Context, src source.Source, task Task) error {
	t := task.Table
	if int64(task.Index) >= t.ranges.count() {
		if err := w.read(ctx, src, task, t.noRows()); err != nil {
			return err
		}
	}
	for i := int64(task.Index); i < t.ranges.count(); i += int64(t.Tasks) {
		if err := w.read(ctx, src, task, t.query(i)); err != nil {
			return err
		}
		w.rangeDone(t)
	}
	return w.reader.Done(task)
}

func (w *worker) read(ctx context.Context, src source.Source, task Task, query string) error {
	t := task.Table
	err := w.reader.Read(ctx, task, src, query, t.spec.Args)
	if err == nil {
		return nil
	}
	err = explainLockWait(t.whereError(query, t.explainRename(err)), w.leader.imported)
	if len(w.Tables) > 1 {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	return err
}
