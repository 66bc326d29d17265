package export

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// A job is one export whose options have been checked. It joins sources to outputs, through its format.
type job struct {
	opts   Options
	format format.Format
	traits format.Traits
	meter  *format.Meter
	// utf8 says that the format or the output promises UTF-8.
	utf8 bool
	// severalResults says that a name in AsText may be that of a later result's column.
	severalResults bool
	notice         string // for Stats

	mu     sync.Mutex
	unseen []string // the names in AsText that no result has had yet
}

// newJob is for the functions that run the query themselves. w is where the export goes, or nil for a set of files.
func newJob(opts Options, w io.Writer) (*job, error) {
	if opts.Location != nil {
		return nil, refusef("Location is only for Rows: set the session's TimeZone instead")
	}
	return newRowsJob(opts, w)
}

func newRowsJob(opts Options, w io.Writer) (*job, error) {
	f, err := opts.format()
	if err != nil {
		return nil, err
	}
	j := &job{opts: opts, format: f, traits: f.Traits(), meter: new(format.Meter), unseen: slices.Clone(opts.AsText)}
	j.utf8 = j.traits.UTF8
	if declarer, ok := w.(format.Declarer); ok {
		promised, err := declarer.Declare(j.traits, opts.AnyFileName)
		if err != nil {
			return nil, err
		}
		j.utf8 = j.utf8 || promised
	}
	if opts.Progress != nil {
		j.meter.Report = func(rows, bytes int64, fraction float64) { opts.Progress(Progress{rows, bytes, fraction}) }
	}
	return j, nil
}

// query returns the statement, with what the job's format needs of its result.
func (j *job) query(sql string, args []any) source.Query {
	verbatim := j.traits.Kind == format.CSV || j.traits.Kind == format.Text
	return source.Query{SQL: sql, Args: args, Verbatim: verbatim, JSON: j.traits.JSON, Typed: j.traits.Typed, Describe: j.traits.Typed != nil,
		CheckEncoding: j.checkEncoding, CheckColumns: j.checkColumns}
}

// checkColumns refuses a result with these column names.
func (j *job) checkColumns(names []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unseen = slices.DeleteFunc(j.unseen, func(name string) bool { return slices.Contains(names, name) })
	if check := j.traits.CheckColumns; check != nil {
		if err := check(names); err != nil {
			return refuse(err)
		}
	}
	if check := j.traits.CheckHeaders; check != nil {
		if err := check(names); err != nil {
			return refuse(err)
		}
	}
	if j.severalResults {
		return nil
	}
	return j.checkAsText()
}

// checkAsText comes after the last result's columns. A misspelled name would leave its column typed without a word.
func (j *job) checkAsText() error {
	if len(j.unseen) > 0 {
		return refusef("column %q is to be written as text, but the export has no such column", j.unseen[0])
	}
	return nil
}

// run runs one query into out, which it does not finish.
func (j *job) run(ctx context.Context, out *format.Output, src source.Source, q source.Query) (*source.Result, error) {
	rows, err := src.Query(ctx, q)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	result := rows.Result()
	return result, j.copy(out, rows)
}

// finish ends an output after its last result, unless the options refuse an empty export.
func (j *job) finish(out *format.Output, result *source.Result) error {
	if err := j.checkNotEmpty(); err != nil {
		return err
	}
	return out.Finish(format.End{Tag: result.Tag, NoResult: result.NoResult})
}

// checkNotEmpty returns ErrEmpty if the whole export has no rows, and the options refuse that.
func (j *job) checkNotEmpty() error {
	if j.opts.FailIfEmpty && j.stats().Rows == 0 {
		return ErrEmpty
	}
	return nil
}

// stats may be called once the writers have stopped.
func (j *job) stats() Stats {
	rows, bytes := j.meter.Totals()
	stats := Stats{Rows: rows, Bytes: bytes, Notice: j.notice}
	if f, ok := j.format.(format.Noticer); ok {
		stats.Notice = strings.Trim(j.notice+"; "+f.Notice(), "; ")
	}
	return stats
}
