package export

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// Table writes a table's rows to w as they were at one moment, however busy its writers are. If it cannot be sure of
// that, because the table was truncated or renamed meanwhile, it fails.
//
// With several Jobs the table is split into ranges of pages, which connections that share a snapshot read side by
// side. Their rows are interleaved, in no particular order. The first failure stops them all.
// A view or a foreign table cannot be split: one connection reads it, for shard 1, and [Stats.Serial] says so.
func Table(ctx context.Context, w io.Writer, db *sql.DB, opts Options, spec TableSpec) (Stats, error) {
	j, err := newOneTableJob(opts, w, spec)
	if err != nil {
		return Stats{}, err
	}
	if err := j.open(ctx, db); err != nil {
		return Stats{}, err
	}
	defer j.scan.Close()

	out := format.NewOutput(ctx, j.format, j.meter, w)
	out.Table = j.scan.Tables[0].Name
	err = j.read(func(tablescan.Task) *format.Output { return out }, func(tablescan.Task) error { return nil })
	if err == nil {
		err = j.finish(out, &source.Result{})
	}
	return j.stats(), err
}

// TableFiles is [Table] into one file for each name. Each file has the header, and may have no rows.
// The files are written as by [WriteFile], and get their names, one after another, once all are whole.
// Missing folders are made.
//
// One name with {part} stands for a file for each of the spec's Jobs, numbered from 0001. The export fails if an
// earlier run has left a part that this one would not replace, since a reader of all the parts would get rows twice.
func TableFiles(ctx context.Context, names []string, db *sql.DB, opts Options, spec TableSpec) (Stats, error) {
	j, err := newOneTableJob(opts, nil, spec)
	if err != nil {
		return Stats{}, err
	}
	names, err = j.fileNames(ctx, names, max(1, spec.Jobs))
	if err != nil {
		return Stats{}, err
	}
	files, parts, err := feed.OpenNames(ctx, names)
	if errors.Is(err, atomicfile.ErrSameFile) {
		return Stats{}, refuse(err)
	}
	if err != nil {
		return Stats{}, err
	}
	defer files.Discard()
	outs := make([]*format.Output, len(names))
	for i, part := range parts {
		outs[i] = format.NewParts(ctx, j.format, j.meter, format.Limit{}, part)
	}

	j.scanOpts.Parts, j.scanOpts.Jobs = len(names), cmp.Or(spec.Jobs, min(len(names), maxJobs))
	if err := j.open(ctx, db); err != nil {
		return Stats{}, err
	}
	defer j.scan.Close()
	for _, out := range outs {
		out.Table = j.scan.Tables[0].Name
	}
	err = j.read(func(task tablescan.Task) *format.Output { return outs[task.Index] }, func(task tablescan.Task) error {
		return outs[task.Index].Finish(format.End{})
	})
	if err == nil {
		err = j.checkNotEmpty()
	}
	if err == nil {
		err = files.Publish(nil)
	}
	return j.stats(), err
}
