package pgtext

import (
	"bytes"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/column"
)

// This file turns the current row's cells into the values that database/sql takes.

// fillText fills dest with the text of the current row, except for the columns that WithTextFor leaves out.
func (r *rows) fillText(dest []driver.Value) error {
	for i := range dest {
		switch form, text := r.row.at(i); form {
		case column.Text:
			dest[i] = r.strings.box(text)
		case column.Null:
			dest[i] = nil
		default:
			value, err := r.textValue(i)
			if err != nil {
				return err
			}
			dest[i] = value
		}
	}
	return nil
}

// textValue returns the value that fillText gives for column i.
func (r *rows) textValue(i int) (driver.Value, error) {
	if !r.converts(i) {
		return r.source.Value(i)
	}
	form, cell, err := r.source.Text(i)
	if err != nil {
		return nil, err
	}
	if r.byteValues {
		return r.byteValue(i, form, cell)
	}
	return r.ownValue(i, form, cell)
}

// ownValue returns the cell of column i as a value that the application may keep. Text is a string.
func (r *rows) ownValue(i int, form column.Form, cell []byte) (driver.Value, error) {
	switch form {
	case column.Null:
		return nil, nil
	case column.Text:
		return r.strings.box(r.ownString(i, cell)), nil
	case column.Blob:
		return bytes.Clone(cell), nil
	}
	return r.source.Value(i)
}

// ownString returns the cell of column i as a string.
func (r *rows) ownString(i int, cell []byte) string {
	if form, text := r.row.at(i); form == column.Text {
		return text
	}
	r.wantString(i)
	return r.strings.make(cell)
}

// byteValue returns the cell of column i as bytes that last until that column's next value.
func (r *rows) byteValue(i int, form column.Form, cell []byte) (driver.Value, error) {
	switch form {
	case column.Null:
		return nil, nil
	case column.Text, column.Blob:
		return r.bytes.box(i, cell), nil
	}
	value, err := r.source.Value(i)
	if text, ok := value.(string); ok {
		return r.bytes.boxString(i, text), err
	}
	return value, err
}
