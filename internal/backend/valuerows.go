package backend

import (
	"database/sql/driver"
	"io"
	"time"

	"github.com/pgtext/pgtext/internal/column"
)

// ValueRows makes Rows of any driver's rows, by encoding the Go values that it decodes.
type ValueRows struct {
	Inner driver.Rows
	// BytesAreText says that bytes in a column with no type name are text, not a blob.
	BytesAreText bool
	// Restore, if set, returns what to print in place of a time that the driver has decoded from a t, or else nil.
	Restore func(at time.Time, t *column.Type) driver.Value

	onRow bool
	row   []driver.Value
	text  *column.Values // made when text is first wanted
}

// Driver implements Rows.
func (r *ValueRows) Driver() driver.Rows { return r.Inner }

// Advance implements Rows.
func (r *ValueRows) Advance() error {
	if r.row == nil {
		r.row = make([]driver.Value, len(r.Inner.Columns()))
	}
	if r.text != nil {
		r.text.Reset()
	}
	err := r.advance()
	r.onRow = err == nil
	return err
}

// NextResultSet implements Rows.
func (r *ValueRows) NextResultSet() error {
	sets, ok := r.Inner.(driver.RowsNextResultSet)
	if !ok {
		return io.EOF
	}
	r.forgetResult()
	return sets.NextResultSet()
}

func (r *ValueRows) forgetResult() {
	r.onRow = false
	r.row = nil
	r.text = nil
}

func (r *ValueRows) values() *column.Values {
	if r.text == nil {
		r.text = column.NewValues(r.Inner.Columns(), r.typeName)
	}
	return r.text
}

func (r *ValueRows) typeName(i int) (name string) {
	if names, ok := r.Inner.(driver.RowsColumnTypeDatabaseTypeName); ok {
		name = names.ColumnTypeDatabaseTypeName(i)
	}
	if name == "" && r.BytesAreText {
		return "TEXT"
	}
	return name
}

// Cell implements Rows.
func (r *ValueRows) Cell(i int) (column.Form, []byte, error) {
	value, err := r.Value(i)
	if at, ok := value.(time.Time); ok && r.Restore != nil {
		if restored := r.Restore(at, r.values().TypeOf(i, value)); restored != nil {
			value = restored
		}
	}
	form, cell := r.values().Cell(i, value)
	return form, cell, err
}

// Text implements Rows.
func (r *ValueRows) Text(i int) (column.Form, []byte, error) { return r.Cell(i) }

// Values implements Rows.
func (r *ValueRows) Values(dest []driver.Value) (err error) {
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.Value(i)
	}
	return err
}

// Type implements Rows.
func (r *ValueRows) Type(i int) *column.Type {
	var value driver.Value
	if r.onRow {
		value, _ = r.Value(i) // reading the value itself reports an error
	}
	return r.values().TypeOf(i, value)
}

// Close implements Rows.
func (r *ValueRows) Close() error {
	r.forgetResult()
	return r.Inner.Close()
}

// Tag implements Rows.
func (r *ValueRows) Tag() string { return "" }
