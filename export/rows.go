package export

import (
	"database/sql"
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// Rows writes the rest of the current result of rows to w. The rows may come from any driver, wrapped or not.
// It closes them unless it succeeds and they have a further result.
//
// Prefer [Query] where there is a choice. Rows cannot cancel the query, so after a failed write it waits for the
// driver to read what is left. Outside Text mode it cannot know pgx's session zone: a timestamptz is printed in
// [Options.Location], or else in the value's own zone.
func Rows(w io.Writer, rows *sql.Rows, opts Options) (Stats, error) {
	whole := false
	defer func() {
		if !whole {
			_ = rows.Close() // there is an error or a panic to report
		}
	}()
	out := &output{w: w, meter: &meter{report: opts.Progress}}
	err := writeRows(out, rows, opts)
	whole = err == nil
	return out.meter.stats(), err
}

func writeRows(out *output, rows *sql.Rows, opts Options) error {
	l, err := opts.layout()
	if err != nil {
		return err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	values := column.NewValues(len(types), func(i int) string { return types[i].DatabaseTypeName() })
	values.Location = opts.Location
	names, dests := make([]string, len(types)), make([]any, len(types))
	for i, t := range types {
		names[i], dests[i] = t.Name(), &column.Dest{Values: values, Index: i}
	}

	e := newEncoder(l)
	defer e.release()
	if err := e.start(names, values.Encoders); err != nil {
		return err
	}
	for rows.Next() {
		values.Reset()
		if err := rows.Scan(dests...); err != nil {
			return err
		}
		if err := e.addRow(values.Raw); err != nil {
			return err
		}
		if e.full() {
			if err := e.flush(out); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return e.flush(out)
}
