package export

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// Tables writes several tables to files, all as they were at one moment. A spec with a Name is read as by [Table].
// One with a Schema gives each row of that schema once, in a form that COPY FROM loads back: a partitioned table
// but not its partitions, a parent without its children's rows, no generated columns, and no views or foreign tables.
// A table that is both named and in a schema is written once, as named.
//
// The largest Jobs of the specs is the number of connections for all the tables. They take the largest table first,
// and split it if it is large. A Snapshot or Settings in any spec hold for all, and must not disagree.
//
// In the xlsx format, a pattern without {table} gives one workbook with a sheet for each table, in the order given.
//
// FailIfEmpty refuses a named table without rows, and an export without any. With an error, only the Stats
// of the Manifest are set. No file has been replaced then, unless the renames at the end failed halfway: the error says
// so, and the old manifest is gone.
func Tables(ctx context.Context, files Files, db *sql.DB, opts Options, specs ...TableSpec) (Manifest, error) {
	j, err := newTableJob(opts, nil, specs...)
	if err != nil {
		return Manifest{}, err
	}
	run, err := j.openFeed(ctx, files)
	if err != nil {
		return Manifest{}, err
	}
	defer run.Discard()
	j.scanOpts.Describe = true
	j.planSheets(run, specs)
	if err := j.open(ctx, db); err != nil {
		return Manifest{}, err
	}
	defer j.scan.Close()
	if err := j.readInto(ctx, run); err != nil {
		return Manifest{Stats: j.stats()}, err
	}
	m := run.manifest(j.scan.Settings())
	j.describe(&m)
	m, err = run.publish(m)
	m.Stats = j.stats()
	return m, err
}

// readInto gives each table its files in the feed, and finishes them as soon as its last task is done.
func (j *tableJob) readInto(ctx context.Context, run *feedRun) error {
	names := make([]string, len(j.scan.Tables))
	var alone []string
	for i, t := range j.scan.Tables {
		names[i] = t.Name
		if t.IsLarge() && j.scan.UsesOneConnection() {
			alone = append(alone, t.Name)
		}
	}
	if err := run.addTables(ctx, names, alone...); err != nil {
		return err
	}
	tasksDone := make([]atomic.Int64, len(names))
	err := j.read(func(task tablescan.Task) *format.Output { return run.outs[task.Table.Index] }, func(task tablescan.Task) error {
		t, out := task.Table, run.outs[task.Table.Index]
		if tasksDone[t.Index].Add(1) < int64(t.Tasks) {
			return nil
		}
		if j.opts.FailIfEmpty && t.IsNamed() && out.Rows() == 0 {
			return fmt.Errorf("%w in %s", ErrEmpty, t.Name)
		}
		return out.Finish(format.End{})
	})
	if err == nil {
		err = run.Wait()
	}
	if err != nil {
		return err
	}
	if err := j.checkNotEmpty(); err != nil {
		return err
	}
	j.meter.SetFraction(1) // the planner may have expected more rows
	return nil
}
