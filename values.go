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
		if !r.converts(i) {
			value, err := r.source.Value(i)
			if err != nil {
				return err
			}
			dest[i] = value
			continue
		}
		form, cell, err := r.source.Text(i)
		switch {
		case err != nil:
		case r.byteValues:
			dest[i], err = r.byteValue(i, form, cell)
		case form == column.Text: // the commonest case of ownValue, without the call
			dest[i] = r.strings.box(cell)
		default:
			dest[i], err = r.ownValue(i, form, cell)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ownValue returns the cell of column i as a value that the application may keep. Text is a string.
func (r *rows) ownValue(i int, form column.Form, cell []byte) (driver.Value, error) {
	switch form {
	case column.Null:
		return nil, nil
	case column.Text:
		return r.strings.box(cell), nil
	case column.Blob:
		return bytes.Clone(cell), nil
	}
	return r.source.Value(i)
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
