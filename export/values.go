package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// Values writes rows that the program has made, and needs no database. It gives the bytes that [Query] would give for
// those values in columns of those types. A timestamptz is printed in [Options.Location], or else in its own zone.
//
// Each row has one value for each column, which is taken as by [Row.Set]. Values is done with a row when it asks for
// the next, so the iterator may use the same slice again. An error from the iterator ends the export, and is returned.
//
// A type that pgtext does not know, such as an enum, takes strings.
func Values(w io.Writer, opts Options, columns []Column, rows iter.Seq2[[]any, error]) (Stats, error) {
	j, err := newLocalJob(opts, w)
	if err != nil {
		return Stats{}, err
	}
	if rows == nil {
		return Stats{}, refusef("Values needs an iterator")
	}
	result, err := resultOf(columns)
	if err != nil {
		return Stats{}, err
	}
	out := format.NewOutput(context.Background(), j.format, j.meter, w)
	err = j.copyValues(out, result, rows)
	if err == nil {
		err = j.finish(out, result)
	}
	return j.stats(), err
}

// resultOf describes the columns as a server would.
func resultOf(columns []Column) (*source.Result, error) {
	result := &source.Result{Columns: make([]column.Column, len(columns)), UTF8: true}
	for i, c := range columns {
		if !column.IsText([]byte(c.Name)) {
			return nil, refusef("the name of column %q is not UTF-8, or has a zero byte", c.Name)
		}
		if c.Type == "" {
			return nil, refusef("column %q has no type, such as text or bigint", c.Name)
		}
		parsed, err := column.ParseType(c.Type)
		if err != nil {
			return nil, refusef("column %q: %w", c.Name, err)
		}
		parsed.Name = c.Name
		// Most values of these types will come in binary, and a format is quickest in the form that it starts with.
		parsed.Binary = parsed.Type.IsTyped() && parsed.Type.Needs&column.TimeZone == 0
		result.Columns[i] = parsed
	}
	return result, nil
}

// copyValues is copy for rows of Go values: each is a row of NULLs in which every cell is set.
func (j *job) copyValues(out *format.Output, result *source.Result, rows iter.Seq2[[]any, error]) error {
	if err := j.takeColumns("", result); err != nil {
		return err
	}
	w, err := newRowWriter(out, result.Columns, true)
	if err != nil {
		return err
	}
	row := j.newRow("", result)
	for i := range row.cells {
		row.cells[i].converter.Pad = true
	}
	nulls := make([][]byte, len(row.cells))
	t := j.tallyOf("")
	write := w.write

	for values, err := range rows {
		if err != nil {
			return err
		}
		row.start(row.number+1, nulls)
		if err := row.setAll(values); err != nil {
			return err
		}
		err = j.offer(row, t, write)
		if errors.Is(err, errLimitReached) {
			break
		}
		if err != nil {
			return err
		}
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.encoder.Close()
}

func (r *Row) setAll(values []any) error {
	if len(values) != len(r.cells) {
		return &ValueError{Row: r.number, Err: fmt.Errorf("it has %d values, for %d columns", len(values), len(r.cells))}
	}
	for i, v := range values {
		if err := r.Set(i, v); err != nil {
			return err
		}
	}
	return nil
}
