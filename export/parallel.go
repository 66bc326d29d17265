package export

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/output"
	"github.com/pgtext/pgtext/internal/source"
)

// A tableExport is one run of Table or TableFiles.
type tableExport struct {
	db   *sql.DB
	spec TableSpec
	*job
	read   atomic.Int64
	split  bool
	serial string
}

// A task is piece i of the work, to be done in a transaction that sees the export's instant.
type task func(ctx context.Context, tx *sql.Tx, i int64) error

func newTableExport(db *sql.DB, w io.Writer, opts Options, spec TableSpec) (*tableExport, error) {
	j, err := newJob(opts, w)
	if err == nil {
		err = spec.Validate()
	}
	if err != nil {
		return nil, err
	}
	return &tableExport{db: db, job: j, spec: spec, split: spec.Jobs > 1 || spec.Shards > 1}, nil
}

func (e *tableExport) stats() Stats {
	stats := e.job.stats()
	stats.Serial = e.serial
	return stats
}

// run fixes the instant, has divide make tasks of the plan, and does them on up to jobs connections.
func (e *tableExport) run(ctx context.Context, jobs int, divide func(*tablePlan) (tasks int64, do task)) (err error) {
	defer func() {
		if err != nil {
			err = source.WithContextError(ctx, err)
		}
	}()
	// A caller's Tag serves one goroutine, and Text mode has the zone checked before BEGIN.
	workCtx := pgtext.ContextWithMode(pgtext.CaptureTag(ctx, nil), pgtext.Text)
	if err := source.CheckWrapped(workCtx, e.db); err != nil {
		return err
	}
	table, err := findTable(workCtx, e.db, e.spec.Name)
	if err != nil {
		return err
	}
	level := sql.LevelRepeatableRead
	if table.whole() && e.spec.Snapshot == "" {
		level = sql.LevelReadCommitted // its one query then takes its snapshot with the locks already held
	}
	leader, err := beginAt(workCtx, e.db, level, e.spec.Snapshot, table)
	if err != nil {
		return err
	}
	defer leader.Rollback()

	plan, err := e.plan(workCtx, leader, table, jobs)
	if err != nil {
		return err
	}
	c := &crew{db: e.db, table: table}
	c.tasks, c.do = divide(plan)
	helpers := min(int64(jobs), c.tasks, plan.stripes()) - 1
	if helpers > 0 {
		if c.snapshot, err = exportSnapshot(workCtx, leader); err != nil {
			return err
		}
	}
	return c.run(workCtx, leader, helpers)
}

func (e *tableExport) writeStripe(ctx context.Context, tx *sql.Tx, out output.Output, p *tablePlan, i int64) error {
	q := e.query(p.query(i))
	q.OwnSelect = true
	if _, err := e.job.run(ctx, out, source.Of(tx), q); err != nil {
		return err
	}
	if p.striped && i < p.stripes() {
		e.meter.SetFraction(float64(e.read.Add(1)) / float64(p.stripes()))
	}
	return nil
}

// A crew shares out tasks. The leader works too, so the export ends even if no helper ever gets a connection.
type crew struct {
	db       *sql.DB
	table    relation
	snapshot string
	tasks    int64
	do       task

	next     atomic.Int64
	panicked atomic.Pointer[any]
}

func (c *crew) run(ctx context.Context, leader *sql.Tx, helpers int64) error {
	group, ctx := errgroup.WithContext(ctx)
	hiring, stopHiring := context.WithCancel(ctx)
	defer stopHiring()
	var done atomic.Int64
	for range helpers {
		group.Go(func() error { return c.help(ctx, hiring, &done) })
	}
	group.Go(func() error {
		defer stopHiring()
		return c.work(ctx, leader, &done)
	})
	err := group.Wait()
	if value := c.panicked.Load(); value != nil {
		panic(*value) // on the caller's goroutine, where it can be recovered
	}
	if err == nil && done.Load() < c.tasks {
		return errors.New("export: a writer ended its goroutine")
	}
	return err
}

func (c *crew) help(ctx, hiring context.Context, done *atomic.Int64) error {
	conn, err := c.db.Conn(hiring)
	if err != nil {
		if hiring.Err() != nil {
			return nil // the work is done, or has failed elsewhere
		}
		return err
	}
	defer conn.Close()
	tx, err := beginAt(ctx, conn, sql.LevelRepeatableRead, c.snapshot, c.table)
	if errors.Is(err, errLockQueued) {
		return nil // the others do its share
	}
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return c.work(ctx, tx, done)
}

func (c *crew) work(ctx context.Context, tx *sql.Tx, done *atomic.Int64) (err error) {
	defer func() {
		if value := recover(); value != nil {
			c.panicked.CompareAndSwap(nil, &value)
			err = errors.New("export: a writer panicked")
		}
	}()
	for i := c.next.Add(1) - 1; i < c.tasks; i = c.next.Add(1) - 1 {
		if err := c.do(ctx, tx, i); err != nil {
			return err
		}
		done.Add(1)
	}
	return nil
}
