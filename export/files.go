package export

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/outfile"
	"github.com/pgtext/pgtext/internal/source"
)

// Files says how output is spread over files.
//
// No file gets its name before all are whole, so after a failure the last run's files and manifest are untouched.
// A file that looks like a part of one of the tables, but that this run does not replace, would double rows.
// It is removed if the old manifest lists it. Otherwise the export fails.
type Files struct {
	// Pattern is the name of the files, such as feed/{table}-{part}.csv.zst. Missing folders are made, and the
	// extension chooses the compression, as for [WriteFile].
	//
	// {table} stands for the schema and the name, as in sales.orders, with unusual characters escaped as in a URL.
	// {part} counts from 0001, with more digits for all parts of a table that has over 9,999.
	Pattern string
	// MaxRows and MaxBytes start a new part before a row that would exceed them. Zero means no limit.
	// Bytes are counted before compression, with the header. Only a part of one row can have more.
	MaxRows, MaxBytes int64
	// Manifest is the name of a JSON file that describes the others, or "" for none. It gets its name last, so a
	// loader can wait for it. The files must be in or below its folder.
	Manifest string
}

// Validate returns the error for Files that an export with these options would refuse whatever its rows.
func (f Files) Validate(opts Options) error {
	chosen, err := opts.format()
	if err != nil {
		return err
	}
	return outfile.Layout(f).Check(chosen.Traits())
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
	if strings.Contains(files.Pattern, outfile.TableMark) {
		return Manifest{}, fmt.Errorf("export: a query has no name to put for %s in %s", outfile.TableMark, files.Pattern)
	}
	feed, err := j.openFeed(ctx, files)
	if err != nil {
		return Manifest{}, err
	}
	defer feed.Discard()
	outs, err := feed.AddTables([]string{"query"})
	if err != nil {
		return Manifest{}, err
	}

	q := j.query(query, args)
	q.Describe = true
	result, err := j.run(ctx, outs[0].Output, source.Of(db), q)
	if err == nil {
		types := make([]string, len(result.Columns))
		for i, c := range result.Columns {
			types[i] = cmp.Or(c.TypeName, "unknown")
		}
		outs[0].Describe(types, result.Settings)
		err = j.finish(outs[0].Output, result)
	}
	var stats Stats
	if err == nil {
		err = stats.Tag.UnmarshalText([]byte(result.Tag))
	}
	if err != nil {
		return Manifest{Stats: j.stats()}, err
	}
	m, err := j.publish(feed)
	if err == nil {
		m.Stats.Tag = stats.Tag
	}
	return m, err
}
