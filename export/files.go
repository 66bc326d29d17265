package export

import (
	"context"
	"strings"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// Files says how output is spread over files.
//
// No file gets its name before all are whole, so after a failure the last run's files and manifest are untouched.
// A file that looks like a part of one of the tables, but that this run does not replace, would double rows.
// It is removed if the old manifest lists it. Otherwise the export fails, as it does rather than replace a file that
// another manifest lists.
type Files struct {
	// Pattern is the name of the files, such as feed/{table}-{part}.csv.zst. Missing folders are made, and the
	// extension chooses the compression, as for [WriteFile].
	//
	// {table} stands for the schema and the name, as in sales.orders, with unusual characters escaped as in a URL.
	// {part} counts from 0001, with more digits for all parts of a table that has over 9,999.
	// Any other mark is an error, as is a URL.
	Pattern string
	// MaxRows and MaxBytes start a new part before a row that would exceed them. Zero means no limit.
	// Bytes are counted before compression, with the header. Only a part of one row can have more.
	MaxRows, MaxBytes int64
	// Manifest is the name of a JSON file that describes the others, or "" for none. It gets its name last, so a
	// loader can wait for it. The files must be in or below its folder.
	Manifest string

	// Finish, if set, is called once the files are on the disk, and before Commit. It is for the last work that the
	// files depend on, such as a check or a further statement. If it fails, the export fails and leaves nothing.
	Finish interface{ Finish() error }

	// Commit, if set, is committed once the files are on the disk, and before they get their names. It is usually the
	// *sql.Tx that the export runs in, so that the rows of a DELETE … RETURNING are always in the table or in a file.
	// If the export fails earlier, Commit is not called, and rolling back is left to the caller. The export also fails
	// rather than commit if [Options.Limit] has left rows out.
	//
	// If the commit fails, the old files stay. The new ones are removed if the server has refused the commit. After any
	// other error it may have gone through, so they are kept as NAME.*.kept, and the export's error names them.
	Commit interface{ Commit() error }
}

// Validate returns the error for Files that an export with these options would refuse whatever its rows.
func (f Files) Validate(opts Options) error {
	chosen, err := opts.format()
	if err != nil {
		return err
	}
	return f.check(chosen.Traits(), opts.AnyFileName)
}

func (f Files) check(traits format.Traits, anyName bool) error {
	layout := f.layout()
	if layout.Cuts() && !traits.Parts {
		return refusef("the %s format cannot be cut into parts, since it is written only at the end", traits.Name)
	}
	if err := layout.Check(); err != nil {
		return refuse(err)
	}
	return checkExtension(f.Pattern, traits, anyName)
}

func (f Files) layout() feed.Layout {
	return feed.Layout{Pattern: f.Pattern, MaxRows: f.MaxRows, MaxBytes: f.MaxBytes, Manifest: f.Manifest}
}

// QueryFiles is [Query] into files. Each part is a whole file with its own header, and the parts sort by name in the
// order of the rows. A result without rows gives one file. The manifest has one table, which is named "query".
// The pattern cannot have {table}.
//
// With an error, only the Stats of the Manifest are set.
func QueryFiles(ctx context.Context, files Files, db Queryer, opts Options, query string, args ...any) (Manifest, error) {
	j, err := newJob(opts, nil)
	if err != nil {
		return Manifest{}, err
	}
	if strings.Contains(files.Pattern, feed.TableMark) {
		return Manifest{}, refusef("a query has no name to put for %s in %s", feed.TableMark, files.Pattern)
	}
	run, err := j.openFeed(ctx, files)
	if err != nil {
		return Manifest{}, err
	}
	defer run.Discard()
	if err := run.addTables(ctx, []string{"query"}); err != nil {
		return Manifest{}, err
	}

	q := j.query(query, args)
	q.Describe = true
	result, err := j.run(ctx, run.outs[0], source.Of(db), q)
	if err != nil {
		return Manifest{Stats: j.stats()}, err
	}
	if err := j.finish(run.outs[0], result); err != nil {
		return Manifest{Stats: j.stats()}, err
	}
	var tag pgtext.Tag
	if err := tag.UnmarshalText([]byte(result.Tag)); err != nil {
		return Manifest{Stats: j.stats()}, err
	}
	m, err := run.publish(run.manifest(result.Settings))
	if err != nil {
		return m, err
	}
	m.Stats.Tag = tag
	return m, nil
}
