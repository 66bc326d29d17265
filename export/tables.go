package export

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/outfile"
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
// FailIfEmpty refuses a named table without rows, and an export without any. With an error, no file has been
// replaced, and only the Stats of the Manifest are set.
func Tables(ctx context.Context, files Files, db *sql.DB, opts Options, specs ...TableSpec) (Manifest, error) {
	j, err := newTableJob(opts, nil, specs...)
	if err != nil {
		return Manifest{}, err
	}
	feed, err := j.openFeed(ctx, files)
	if err != nil {
		return Manifest{}, err
	}
	defer feed.Discard()
	if err := j.open(ctx, db); err != nil {
		return Manifest{}, err
	}
	defer j.scan.Close()
	if err := j.readInto(feed); err != nil {
		return Manifest{Stats: j.stats()}, err
	}

	m, err := j.publish(feed)
	for i := range m.Tables {
		m.Tables[i].Serial = j.scan.Tables[i].Serial
	}
	m.Stats = j.stats()
	return m, err
}

// readInto gives each table its files in the feed, and finishes them as soon as its last task is done.
func (j *tableJob) readInto(feed *feed) error {
	names := make([]string, len(j.scan.Tables))
	for i, t := range j.scan.Tables {
		names[i] = t.Name
	}
	outs, err := feed.AddTables(names)
	if err != nil {
		return err
	}
	tasksDone := make([]atomic.Int64, len(outs))
	err = j.read(func(task tablescan.Task) *format.Output { return outs[task.Table.Index].Output }, func(task tablescan.Task) error {
		if t := task.Table; tasksDone[t.Index].Add(1) == int64(t.Tasks) {
			return j.finishTable(t, outs[t.Index])
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := j.checkNotEmpty(); err != nil {
		return err
	}
	j.meter.SetFraction(1) // the planner may have expected more rows
	return nil
}

func (j *tableJob) finishTable(t *tablescan.Table, out *outfile.Parts) error {
	if err := out.Finish(format.End{}); err != nil {
		return err
	}
	out.Describe(t.Types(column.Names(out.Columns())), j.scan.Settings())
	hasRows := slices.ContainsFunc(out.Files, func(f outfile.FileEntry) bool { return f.Rows > 0 })
	if j.opts.FailIfEmpty && t.IsNamed() && !hasRows {
		return fmt.Errorf("%w in %s", errEmpty, t.Name)
	}
	return nil
}
