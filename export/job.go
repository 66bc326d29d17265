package export

import (
	"context"
	"io"
	"maps"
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
	// severalResults says that a name in AsText or Headers may be that of a later result's column.
	severalResults bool
	notice         string // for Stats
	textRules      []textRule

	mu sync.Mutex
	// These are the text rules and the names in Headers that no result's column has matched yet.
	unseenAsText  []textRule
	unseenHeaders []string
	tallies       map[string]*tally // by table
}

// newJob is for the functions that run the query themselves. w is where the export goes, or nil for a set of files.
func newJob(opts Options, w io.Writer) (*job, error) {
	if err := opts.checkForServer(); err != nil {
		return nil, err
	}
	return newFormatJob(opts, w)
}

// newLocalJob is for the functions that are given their rows.
func newLocalJob(opts Options, w io.Writer) (*job, error) {
	if len(opts.Settings) > 0 {
		return nil, refusef("Settings need a query to run: for a time zone give Location instead")
	}
	return newFormatJob(opts, w)
}

func newFormatJob(opts Options, w io.Writer) (*job, error) {
	f, err := opts.format()
	if err != nil {
		return nil, err
	}
	j := makeJob(opts, f, f.Traits())
	rules, err := opts.textRules()
	if err != nil {
		return nil, err
	}
	j.setTextRules(rules)
	if declarer, ok := w.(format.Declarer); ok {
		promised, err := declarer.Declare(j.traits, opts.AnyFileName)
		if err != nil {
			return nil, err
		}
		j.utf8 = j.utf8 || promised
	}
	return j, nil
}

func makeJob(opts Options, f format.Format, traits format.Traits) *job {
	j := &job{opts: opts, format: f, traits: traits, meter: new(format.Meter), utf8: traits.UTF8}
	j.unseenHeaders = slices.Sorted(maps.Keys(opts.Headers))
	if opts.Progress != nil {
		j.meter.Report = func(rows, bytes int64, fraction float64) { opts.Progress(Progress{rows, bytes, fraction}) }
	}
	return j
}

// query returns the statement, with what the job needs of its result.
func (j *job) query(sql string, args []any) source.Query {
	givesRows := j.opts.Edit != nil || j.format == nil
	return source.Query{
		SQL:           sql,
		Args:          args,
		Verbatim:      !givesRows && (j.traits.Kind == format.CSV || j.traits.Kind == format.Text),
		JSON:          j.traits.JSON,
		NeedsText:     givesRows,
		Describe:      givesRows || j.traits.Typed || j.traits.Kind == format.XLSX, // a workbook names the zone
		Settings:      j.opts.Settings,
		MaySkip:       j.opts.Edit != nil,
		CheckEncoding: j.checkEncoding,
	}
}

// forTable adds to a query what depends on the name of its table, which is "" for a query that has none.
func (j *job) forTable(q source.Query, table string) source.Query {
	q.CheckColumns = func(names []string) error { return j.checkColumns(table, names) }
	if j.traits.Typed {
		q.Typed = func(column string) bool { return !j.isText(table, column) }
	}
	return q
}

// run runs one query into out, which it does not finish.
func (j *job) run(ctx context.Context, out *format.Output, src source.Source, q source.Query) (*source.Result, error) {
	if j.opts.Limit > 0 {
		t := j.tallyOf(out.Table)
		if t.truncated() && out.Started() { // by another range of the same table
			return new(source.Result), nil
		}
		q.Limit = t.wanted()
	}
	rows, err := src.Query(ctx, j.forTable(q, out.Table))
	if err != nil {
		return nil, err
	}
	defer source.Close(rows)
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
	stats := Stats{Rows: rows, Bytes: bytes, Truncated: j.truncated(), Notice: j.notice}
	if f, ok := j.format.(format.Noticer); ok {
		stats.Notice = strings.Trim(j.notice+"; "+f.Notice(), "; ")
	}
	return stats
}
