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

	scratch column.Scratch

	// The columns whose Go values have been wanted once are parsed together, since they will be wanted in each row.
	wanted []bool
	values []driver.Value
	parsed bool // values has those of the current row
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
	r.parsed = false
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
	if cell != nil && !e.Binary && e.Type != column.Bytea { // as most are; this spares them a call
		return column.Text, cell, nil
	}
	return e.Cell(&r.scratch, cell)
}

func (r *rawRows) Encoder(i int) column.Encoder { return r.encoders[i] }

func (r *rawRows) Wire(i int) []byte { return r.cells[i] }

func (r *rawRows) Type(i int) *column.Type { return r.encoders[i].Type }

func (r *rawRows) Value(i int) (driver.Value, error) {
	if r.wanted == nil {
		r.wanted = make([]bool, len(r.cells))
		r.values = make([]driver.Value, len(r.cells))
	}
	if !r.parsed || !r.wanted[i] {
		r.wanted[i] = true
		if err := r.parseWanted(); err != nil {
			clear(r.wanted) // so that the other columns can still be read
			return nil, err
		}
	}
	return r.values[i], nil
}

// parseWanted has lib/pq parse a copy of the row, with NULL for each cell that is not wanted.
func (r *rawRows) parseWanted() error {
	width := len(r.wanted)
	for !r.wanted[width-1] {
		width--
	}
	body := column.Row(be.AppendUint16(r.scratch.Buffer(), uint16(width)))
	for i, cell := range r.cells[:width] {
		if !r.wanted[i] {
			cell = nil
		}
		body = body.Append(cell)
	}
	err := r.access.parse(r.inner, r.scratch.Keep(body), r.values[:width])
	r.parsed = err == nil
	return err
}

func (r *rawRows) Values(dest []driver.Value) (err error) {
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.Value(i)
	}
	return err
}

func (r *rawRows) Close() error {
	clear(r.cells) // the last row may be large
	clear(r.values)
	r.scratch = nil
	return r.inner.Close()
}

func (r *rawRows) Tag() string { return tagOfRows(r.inner) }
