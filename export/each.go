package export

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// A Result is what [Each] has learned of a statement. Its Bytes are 0, since nothing is written.
type Result struct {
	Stats
	// Columns are there even if no rows are, and two may have one name. They are nil for a statement without a
	// result, and after an error that came before the columns.
	Columns []Column
}

// Each runs a statement as [Query] does, and calls f with each row in place of writing it. An error of f ends the
// statement as a failed write does, and is returned. To stop early and keep a Tx, use [Options.Limit].
//
// A statement without a result, such as an UPDATE in a Tx, gives only its tag.
//
// Of the options it takes Edit, Headers, Settings, Limit, FailIfEmpty and Progress, and refuses those of a format.
func Each(ctx context.Context, db Queryer, opts Options, f func(*Row) error, query string, args ...any) (Result, error) {
	j, err := newEachJob(opts)
	if err != nil {
		return Result{}, err
	}
	if f == nil {
		return Result{}, refusef("Each needs a function to call")
	}
	q := j.forTable(j.query(query, args), "")
	q.Limit = j.tallyOf("").wanted()
	rows, err := source.Of(db).Query(ctx, q)
	if err != nil {
		return Result{}, err
	}
	defer source.Close(rows)

	columns, err := j.visit(rows, f)
	if err == nil {
		err = j.checkNotEmpty()
	}
	result := Result{Stats: j.stats(), Columns: columns}
	if err != nil {
		return result, err
	}
	if rows.Result().NoResult {
		result.Columns = nil
	}
	return result, result.Tag.UnmarshalText([]byte(rows.Result().Tag))
}

// newEachJob returns a job that has no format.
func newEachJob(opts Options) (*job, error) {
	// Header asks for what Each always gives.
	others := opts
	others.Header, others.FailIfEmpty, others.Location, others.Progress = false, false, nil, nil
	others.Edit, others.Headers, others.Settings, others.Limit = nil, nil, nil, 0
	if name := firstSetField(others); name != "" {
		return nil, refusef("the option %s is for an output, and Each has none", name)
	}
	if err := cmp.Or(opts.checkRowOptions(), opts.checkForServer()); err != nil {
		return nil, err
	}
	return makeJob(opts, nil, format.Traits{}), nil
}

// firstSetField returns the name of an option that is neither zero nor empty, or "" if there is none.
func firstSetField(opts Options) string {
	for field, value := range reflect.ValueOf(opts).Fields() {
		isEmpty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if !isEmpty {
			return field.Name
		}
	}
	return ""
}

// visit gives f the rows that Edit and Limit let through, and returns their columns.
func (j *job) visit(rows source.Rows, f func(*Row) error) ([]Column, error) {
	result := rows.Result()
	if err := j.takeColumns("", result); err != nil {
		return nil, err
	}
	row := j.newRow("", result)
	named, renamed := row.columns, slices.Clone(row.columns)
	for i := range renamed {
		renamed[i].Name = result.Columns[i].Header()
	}

	var count int64 // of the rows that the meter has not been told of
	take := func(row *Row) error {
		row.columns = renamed
		err := f(row)
		row.columns = named
		switch {
		case errors.Is(err, SkipRow):
		case err != nil:
			return err
		default:
			count++
		}
		return row.readErr
	}
	report := func() error {
		if count > 0 {
			j.meter.Add(count, 0)
			count = 0
		}
		return nil
	}
	err := j.offerRows(rows, row, take, report)
	return renamed, cmp.Or(err, report())
}
