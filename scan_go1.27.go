//go:build go1.27

package pgtext

import (
	"bytes"
	"database/sql"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/backend/scandest"
	"github.com/pgtext/pgtext/internal/column"
)

// seesDestinations says whether database/sql tells a driver what a column is scanned into.
const seesDestinations = true

var _ driver.RowsColumnScanner = (*rows)(nil)

func (r *rows) NextRow() error {
	if r.batcher != nil {
		return r.fillBatch()
	}
	return r.advance()
}

// ScanColumn is how Go 1.27 reads a value. The scope and the kind of destination decide whether it gets text.
func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	// The commonest destinations take a short cut to what scanCell would do, if the row's strings have the column.
	form, text := r.row.at(i)
	switch d := dest.(type) {
	case *sql.NullString:
		if d != nil && form != column.AsIs {
			d.String = text
			d.Valid = form == column.Text
			return nil
		}
	case *string:
		if d != nil && form == column.Text {
			*d = text
			return nil
		}
	}
	return r.scanCell(scanCtx, i, dest)
}

// scanCell scans column i into a destination of any type.
func (r *rows) scanCell(scanCtx driver.ScanContext, i int, dest any) error {
	if err := scandest.Check(dest); err != nil && !scandest.IsEmptyScanner(dest) {
		return err
	}
	kind := scandest.Of(dest).Kind
	if !r.givesText(kind, dest) || !r.converts(i) {
		return r.source.ScanColumn(scanCtx, i, dest)
	}
	if kind != scandest.Scanner {
		return r.scanText(scanCtx, i, dest, kind)
	}
	// A Scanner that the driver sees through stands for the destination inside it.
	if unwrapper, ok := r.source.(backend.Unwrapper); ok {
		if inner, ok := unwrapper.Unwrap(i, dest); ok {
			if scandest.Check(inner) != nil || scandest.Of(inner).Kind == scandest.Typed {
				return r.source.ScanColumn(scanCtx, i, dest)
			}
			return r.scanText(scanCtx, i, inner, scandest.Of(inner).Kind)
		}
	}
	return r.scanText(scanCtx, i, dest, kind)
}

func (r *rows) givesText(kind scandest.Kind, dest any) bool {
	if _, ok := dest.(*column.Dest); ok { // export.Rows is no Scanner of the application's
		return r.scope.includesAny()
	}
	return r.scope.includes(kind)
}

// includes reports whether a kind of destination gets text. Times, and pgx's slices and ranges, never do.
func (s scope) includes(kind scandest.Kind) bool {
	switch kind {
	case scandest.Text:
		return s != textForNone
	case scandest.Converted, scandest.NamedBytes:
		return s.includesAny()
	case scandest.Scanner:
		return s == textForAll
	}
	return false
}

// scanText gives the text of column i to dest, which is of that kind.
func (r *rows) scanText(scanCtx driver.ScanContext, i int, dest any, kind scandest.Kind) error {
	form, cell, err := r.source.Text(i)
	if err != nil {
		return err
	}
	if (form == column.Text || form == column.Blob) && r.assignCell(i, dest, cell) {
		return nil
	}
	if d, ok := dest.(*column.Dest); ok && form != column.AsIs {
		d.Values.CopyCell(d.Index, form, cell)
		return nil
	}
	// A string would lose the difference between "" and NULL in a RawBytes, and does not convert to a named []byte.
	_, isRawBytes := dest.(*sql.RawBytes)
	var value driver.Value
	if isRawBytes || kind == scandest.NamedBytes || r.byteValues {
		value, err = r.byteValue(i, form, cell)
	} else {
		value, err = r.ownValue(i, form, cell)
	}
	if err != nil {
		return err
	}
	return sql.ConvertAssign(scanCtx, dest, value)
}

// assignCell serves strings and byte slices without boxing the value. It reports whether dest is one of them.
func (r *rows) assignCell(i int, dest any, cell []byte) bool {
	switch d := dest.(type) {
	case *sql.RawBytes:
		*d = cell
	case *string:
		*d = r.ownString(i, cell)
	case *[]byte:
		*d = bytes.Clone(cell)
	case *sql.NullString:
		*d = sql.NullString{String: r.ownString(i, cell), Valid: true}
	case *sql.Null[string]:
		*d = sql.Null[string]{V: r.ownString(i, cell), Valid: true}
	default:
		return false
	}
	return true
}
