package export

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/output"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// A TableSpec says what to export of a table, and how to split the work.
type TableSpec struct {
	// Name is read as SQL reads a name, such as orders or sales."Odd t". It is never run as SQL.
	// The table's partitions and children are included.
	Name string
	// Columns are exact names, not SQL. The default is all columns.
	Columns []string
	// Where is an SQL condition, and is run as it is: put values from outside in Args, as $1, $2 and so on.
	Where string
	Args  []any

	// Jobs is the most connections to read on. The default is one, or for TableFiles one for each file.
	// An export that gets fewer from the pool goes on with those.
	Jobs int

	// Snapshot is the ID of the instant to export, from [HoldSnapshot] or pg_export_snapshot. The default is now.
	Snapshot string
	// Shard and Shards export one share of the table, counted from 1: the shards 1 to Shards of one Snapshot
	// hold each row exactly once between them.
	Shard, Shards int
}

// Validate returns the error for a TableSpec that an export would refuse whatever the database.
func (t TableSpec) Validate() error {
	switch {
	case t.Name == "":
		return errors.New("export: no table is named")
	case t.Jobs < 0 || t.Jobs > maxJobs:
		return fmt.Errorf("export: cannot run %d jobs: the most is %d", t.Jobs, maxJobs)
	case strings.Trim(t.Snapshot, "0123456789ABCDEFabcdef-") != "":
		return fmt.Errorf("export: %q is not a snapshot ID, which looks like 00000003-0000001B-1", t.Snapshot)
	case (t.Shard != 0 || t.Shards != 0) && (t.Shard < 1 || t.Shard > t.Shards):
		return fmt.Errorf("export: there is no shard %d of %d: shards count from 1", t.Shard, t.Shards)
	case t.Shards > 1 && t.Snapshot == "":
		return errors.New("export: shards need a snapshot, or each would see another instant")
	}
	// The stripe's bounds are added to the filter, so it must be closed, and must not take their parameters.
	if n := sqlscan.Parameters(t.Where); n != len(t.Args) {
		return fmt.Errorf("export: the filter takes %d parameters, but has %d", n, len(t.Args))
	}
	depth := 0
	for token := range sqlscan.Tokens(t.Where) {
		if token.Is("(") {
			depth++
		} else if token.Is(")") {
			depth--
		}
		if depth < 0 || token.Is(";") {
			return fmt.Errorf("export: the filter must be one condition, but has a stray %q", token.Text)
		}
	}
	return nil
}

const maxJobs = 1024

// Table writes the rows of one instant of a table to w, however busy its writers are.
//
// With several Jobs the table is split into ranges of pages, which connections that share a snapshot read side by
// side. Their rows are interleaved, in no particular order. The first failure stops them all.
// A view or a foreign table cannot be split: one connection reads it, for shard 1, and [Stats.Serial] says so.
func Table(ctx context.Context, w io.Writer, db *sql.DB, opts Options, spec TableSpec) (Stats, error) {
	e, err := newTableExport(db, w, opts, spec)
	if err != nil {
		return Stats{}, err
	}
	out := output.NewStream(w, e.format, e.meter)
	defer out.Discard()
	err = e.run(ctx, max(1, spec.Jobs), func(p *tablePlan) (int64, task) {
		return max(1, p.stripes()), func(ctx context.Context, tx *sql.Tx, i int64) error {
			return e.writeStripe(ctx, tx, out, p, i)
		}
	})
	if err == nil {
		err = e.finish(out, &source.Result{})
	}
	return e.stats(), err
}

// TableFiles is [Table] into one file for each name. Each file has the header, and may have no rows.
// The files are written as by [WriteFile], and get their names, one after another, once all are whole.
func TableFiles(ctx context.Context, names []string, db *sql.DB, opts Options, spec TableSpec) (Stats, error) {
	e, err := newTableExport(db, nil, opts, spec)
	if err != nil {
		return Stats{}, err
	}
	if len(names) == 0 {
		return Stats{}, errors.New("export: no file is named")
	}
	var files []*file
	defer func() {
		for _, f := range files {
			f.discard()
		}
	}()
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(name) }) {
			return Stats{}, fmt.Errorf("export: two parts are named %s", name)
		}
		f, err := createFile(ctx, name)
		if err != nil {
			return Stats{}, err
		}
		files = append(files, f)
	}

	parts, jobs := int64(len(files)), spec.Jobs
	if jobs == 0 {
		jobs = len(files)
	}
	e.split = e.split || parts > 1
	err = e.run(ctx, jobs, func(p *tablePlan) (int64, task) {
		return parts, func(ctx context.Context, tx *sql.Tx, part int64) error {
			out := output.NewStream(files[part], e.format, e.meter)
			defer out.Discard()
			for i := part; i == part || i < p.stripes(); i += parts {
				if err := e.writeStripe(ctx, tx, out, p, i); err != nil {
					return err
				}
			}
			if err := out.Finish(format.End{}); err != nil {
				return err
			}
			return files[part].finish()
		}
	})
	if err == nil {
		err = publish(ctx, files...)
	}
	return e.stats(), err
}
