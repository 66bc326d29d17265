package tablescan

import (
	"context"
	"errors"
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

// Notice says what the user should know of the run, such as that it had fewer connections than it wanted.
func (s *Scan) Notice() string { return strings.Join(s.notices, "; ") }

func (s *Scan) note(text string) { s.notices = append(s.notices, text) }

// A run is the state that a Scan's connections share.
type run struct {
	*Scan
	reader      Reader
	batches     []*batch
	memberOIDs  []string        // of all the tables
	drained     context.Context // ends when no Task is left to claim, or the run has failed
	markDrained context.CancelFunc
	rangeDone   func(*Table)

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
	run := &run{
		Scan:        s,
		reader:      r,
		batches:     makeBatches(s.Tables, s.opts.InOrder),
		memberOIDs:  memberOIDs(s.Tables),
		drained:     drained,
		markDrained: markDrained,
		rangeDone:   s.progress(r.Progress),
	}

	var group sync.WaitGroup
	helpers := make([]*helper, s.helpers)
	for i := range helpers {
		helpers[i] = &helper{worker: run.newWorker(nil)}
		group.Go(func() { run.guard(helpers[i].help) })
	}
	group.Go(func() {
		defer s.leader.Close() // at once, since a statement that waits for its locks keeps all other readers waiting
		leader := run.newWorker(s.leader)
		run.guard(leader.lead)
	})
	group.Wait()

	if run.panicked != nil {
		panic(run.panicked)
	}
	absent := filter(helpers, func(h *helper) bool { return !h.worked && h.whyAbsent != nil })
	if len(absent) > 0 && run.err == nil {
		s.noteFewerConnections(1+s.helpers-len(absent), 1+s.helpers, absent[0].whyAbsent.Error())
	}
	return run.err
}

func (r *run) newWorker(tx *Tx) worker { return worker{run: r, tx: tx, unchecked: r.memberOIDs} }

// guard calls work, and stops the run if that fails in any way.
func (r *run) guard(work func() error) {
	err := errors.New("export: a writer ended its goroutine") // unless work returns or panics
	defer func() {
		value := recover()
		if value != nil || err != nil {
			r.failing.Do(func() { r.err = source.Explain(r.ctx, err) })
			if value != nil {
				r.panicking.Do(func() { r.panicked = value })
			}
			r.cancel()
		}
	}()
	err = work()
}
