package source

import (
	"cmp"
	"database/sql"
	"io"
	"slices"
	"time"

	"github.com/pgtext/pgtext/internal/column"
)

// Scanned returns Rows for the rest of the current result of rows, which may come from any driver. Their Close leaves
// rows open. If location is set, each timestamptz is printed in it.
func Scanned(rows *sql.Rows, location *time.Location) (Rows, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name()
	}
	r := &scannedRows{rows: rows, stop: func() {}}
	r.values = column.NewValues(names, func(i int) string { return types[i].DatabaseTypeName() })
	for i, t := range types {
		r.values.Columns[i].SetPrecisionScale(t.DecimalSize())
		r.dests = append(r.dests, &column.Dest{Values: r.values, Index: i})
	}
	r.result.Columns = slices.Clone(r.values.Columns)

	wrapper, isWrapper := wrapperOf(rows)
	if isWrapper {
		r.wrapperFills, r.stop = wrapper.StartExport(r.result.Columns, &r.batch)
	}
	if location == nil {
		return r, nil
	}
	hasTypeNames := slices.ContainsFunc(types, func(t *sql.ColumnType) bool { return t.DatabaseTypeName() != "" })
	return relocated(r, location, isWrapper || hasTypeNames), nil
}

// scannedRows make batches of sql.Rows. They scan each row, unless the wrapper fills the batch for them.
type scannedRows struct {
	rows   *sql.Rows
	result Result
	batch  column.Batch
	err    error // what has ended the rows, to be returned after the last batch

	wrapperFills bool
	stop         func() // ends what StartExport began

	values  *column.Values // the row that was scanned last
	dests   []any
	pending bool // that row is not in a batch yet
}

func (r *scannedRows) Result() *Result { return &r.result }

func (r *scannedRows) Next() (*column.Batch, error) {
	r.batch.Reset()
	switch {
	case r.result.Stopped:
		return nil, io.EOF // the rest is the application's
	case r.err != nil:
	case r.wrapperFills:
		r.err = r.advance()
	default:
		r.err = r.scanBatch()
	}
	if r.batch.Len() > 0 {
		return &r.batch, nil
	}
	return nil, r.err
}

func (r *scannedRows) advance() error {
	if r.rows.Next() {
		return nil
	}
	return cmp.Or(r.rows.Err(), io.EOF)
}

// scanBatch fills the batch. Where the driver names no type, a column has that of its Go value, which can change from
// row to row. A batch ends before such a row, since the result's columns describe all of it.
func (r *scannedRows) scanBatch() error {
	for !r.batch.Full() {
		if !r.pending {
			if err := r.scanRow(); err != nil {
				return err
			}
		}
		if r.batch.Len() == 0 {
			r.takeTypes()
		}
		r.pending = !r.hasSameTypes()
		if r.pending {
			break
		}
		r.batch.Add(r.values.Raw)
	}
	return nil
}

func (r *scannedRows) scanRow() error {
	r.values.Reset()
	if err := r.advance(); err != nil {
		return err
	}
	return r.rows.Scan(r.dests...)
}

// takeTypes gives the result's columns the types of the row that was scanned last.
func (r *scannedRows) takeTypes() {
	for i := range r.result.Columns {
		r.result.Columns[i].Encoder = r.values.Columns[i].Encoder
	}
}

// hasSameTypes reports whether the result's columns describe the row that was scanned last.
func (r *scannedRows) hasSameTypes() bool {
	for i, value := range r.values.Raw {
		got, want := &r.values.Columns[i], &r.result.Columns[i]
		if value != nil && (got.Type != want.Type || got.Binary != want.Binary) {
			return false
		}
	}
	return true
}

func (r *scannedRows) Close() { r.stop() }
