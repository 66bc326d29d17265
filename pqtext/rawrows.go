package pqtext

import (
	"database/sql/driver"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// rawRows are the rows of a Scan, whose cells lib/pq has left as the server sent them. So their text is the server's
// own, and costs nothing. A cell is given to lib/pq to parse only when its Go value is wanted.
type rawRows struct {
	inner  driver.Rows
	access rowAccess

	// These are set for each result.
	encoders []column.Encoder
	cells    [][]byte // of the current row, with nil for NULL
	// unprintable lists the columns that come in a binary form which only the session's settings would explain.
	unprintable []int

	row     int64 // the current one, counted from 1
	scratch column.Scratch

	// These are made when a Go value is first wanted.
	values []goValue
	dest   []driver.Value // what lib/pq parses into
}

// A goValue is what lib/pq has made of a column's cell.
type goValue struct {
	value  driver.Value
	row    int64 // the row that it is from, counted from 1
	wanted bool  // the application has asked for this column's Go value, in some row
	chosen bool  // the cell is among those that parse is working on
}

func newRawRows(inner driver.Rows, access rowAccess) *rawRows {
	r := &rawRows{inner: inner, access: access}
	r.startResult()
	return r
}

func (r *rawRows) startResult() {
	width := len(r.inner.Columns())
	*r = rawRows{inner: r.inner, access: r.access, encoders: make([]column.Encoder, width), cells: make([][]byte, width)}
	names, _ := r.inner.(driver.RowsColumnTypeDatabaseTypeName) // the proof has used it
	for i := range r.encoders {
		name := names.ColumnTypeDatabaseTypeName(i)
		if name == "" { // a type that is not built in
			name = "TEXT"
		}
		e := column.Encoder{Type: column.TypeOfName(name), Binary: r.access.isBinary(i)}
		if e.Binary && e.Type != column.Bytea && e.Type != column.UUID && e.Type.Class != column.Integer {
			r.unprintable = append(r.unprintable, i)
		}
		r.encoders[i] = e
	}
}

func (r *rawRows) Driver() driver.Rows { return r.inner }

func (r *rawRows) Advance() error {
	r.scratch.Reset()
	r.row++
	if err := r.inner.Next(nil); err != nil {
		return err
	}
	if err := r.access.row().Split(r.cells); err != nil {
		return err
	}
	for _, i := range r.unprintable {
		if r.cells[i] == nil {
			continue
		}
		if _, err := r.Value(i); err != nil { // lib/pq 1.12 cannot read such a column either, as from a binary cursor
			return err
		}
		return fmt.Errorf("pgtext: lib/pq has taken column %q in binary, which has no text here: cast it to text", r.inner.Columns()[i])
	}
	return nil
}

func (r *rawRows) NextResultSet() error {
	sets, ok := r.inner.(driver.RowsNextResultSet)
	if !ok {
		return io.EOF
	}
	err := sets.NextResultSet()
	r.startResult()
	return err
}

func (r *rawRows) Cell(i int) (column.Form, []byte, error) { return r.Text(i) }

func (r *rawRows) Text(i int) (column.Form, []byte, error) {
	e := &r.encoders[i]
	cell := r.cells[i]
	if cell != nil && !e.Binary && e.Type != column.Bytea { // most cells are such, and this spares them a call
		return column.Text, cell, nil
	}
	return e.Cell(&r.scratch, cell)
}

func (r *rawRows) Type(i int) *column.Type { return r.encoders[i].Type }

// smallCell is the size up to which parsing a cell in vain costs less than another call of lib/pq might.
const smallCell = 256

// Value parses other cells along with that of column i, since each call of lib/pq takes time for every column.
func (r *rawRows) Value(i int) (driver.Value, error) {
	if r.values == nil {
		r.values = make([]goValue, len(r.cells))
		r.dest = make([]driver.Value, len(r.cells))
	}
	v := &r.values[i]
	isNew := !v.wanted
	v.wanted = true
	if v.row == r.row {
		return v.value, nil
	}
	// A column that was wanted in an earlier row will be wanted in this one. When a column is wanted for the first
	// time, others are likely to follow, so all small cells are parsed with it.
	for j := range r.values {
		other := &r.values[j]
		other.chosen = other.row != r.row && (other.wanted || isNew && len(r.cells[j]) <= smallCell)
	}
	err := r.parse()
	if err != nil { // the fault may be another cell's
		for j := range r.values {
			r.values[j].chosen = j == i
		}
		err = r.parse()
	}
	if err != nil {
		return nil, err
	}
	return v.value, nil
}

// parse has lib/pq parse a copy of the row, which has NULL for each cell that is not chosen.
func (r *rawRows) parse() error {
	body := column.Row(be.AppendUint16(r.scratch.Buffer(), uint16(len(r.cells))))
	for i, cell := range r.cells {
		if !r.values[i].chosen {
			cell = nil
		}
		body = body.Append(cell)
	}
	if err := r.access.parse(r.inner, r.scratch.Keep(body), r.dest); err != nil {
		return err
	}
	for i := range r.values {
		if v := &r.values[i]; v.chosen {
			v.value = r.dest[i]
			v.row = r.row
		}
	}
	return nil
}

func (r *rawRows) Values(dest []driver.Value) (err error) {
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.Value(i)
	}
	return err
}

func (r *rawRows) Close() error {
	clear(r.cells) // the last row may be large
	r.values = nil
	r.dest = nil
	r.scratch = nil
	return r.inner.Close()
}

func (r *rawRows) Tag() string { return tagOfRows(r.inner) }
