package source

import (
	"database/sql"
	"io"
	"time"

	"github.com/pgtext/pgtext/internal/column"
)

// Scanned returns Rows for the rest of the current result of rows, which may come from any driver. Their Close does
// nothing. A timestamptz that comes as a time.Time is printed in location, if that is set.
func Scanned(rows *sql.Rows, location *time.Location) (Rows, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name()
	}
	r := &scannedRows{rows: rows, values: column.NewValues(names, func(i int) string { return types[i].DatabaseTypeName() })}
	r.values.Location, r.result.Columns = location, r.values.Columns
	for i, t := range types {
		r.values.Columns[i].SetPrecisionScale(t.DecimalSize())
		r.dests = append(r.dests, &column.Dest{Values: r.values, Index: i})
	}
	return r, nil
}

type scannedRows struct {
	rows   *sql.Rows
	values *column.Values
	dests  []any
	result Result
}

func (r *scannedRows) Result() *Result { return &r.result }

func (r *scannedRows) Next() (*column.Batch, error) {
	if !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	r.values.Reset()
	if err := r.rows.Scan(r.dests...); err != nil {
		return nil, err
	}
	return r.values.Batch(), nil
}

func (r *scannedRows) Close() {}
