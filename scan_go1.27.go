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
	if r.scope == textForNone || r.untouched != 0 {
		return r.scanAny(scanCtx, i, dest)
	}
	// The two commonest destinations take a short cut to what scanAny would do.
	switch d := dest.(type) {
	case *string:
		form, cell, err := r.source.Text(i)
		if d != nil && form == column.Text && err == nil {
			*d = r.strings.make(cell)
			return nil
		}
	case *sql.NullString:
		form, cell, err := r.source.Text(i)
		if d != nil && form == column.Text && err == nil {
			*d = sql.NullString{String: r.strings.make(cell), Valid: true}
			return nil
		}
		if d != nil && form == column.Null && err == nil {
			*d = sql.NullString{}
			return nil
		}
	}
	return r.scanAny(scanCtx, i, dest)
}

// scanAny scans column i into a destination of any type.
func (r *rows) scanAny(scanCtx driver.ScanContext, i int, dest any) error {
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

// scanText gives the text of column i to dest, which is of that kind.
func (r *rows) scanText(scanCtx driver.ScanContext, i int, dest any, kind scandest.Kind) error {
	form, cell, err := r.source.Text(i)
	if err != nil {
		return err
	}
	if (form == column.Text || form == column.Blob) && r.assignCell(dest, cell) {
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
func (r *rows) assignCell(dest any, cell []byte) bool {
	switch d := dest.(type) {
	case *sql.RawBytes:
		*d = cell
	case *string:
		*d = r.strings.make(cell)
	case *[]byte:
		*d = bytes.Clone(cell)
	case *sql.NullString:
		*d = sql.NullString{String: r.strings.make(cell), Valid: true}
	case *sql.Null[string]:
		*d = sql.Null[string]{V: r.strings.make(cell), Valid: true}
	default:
		return false
	}
	return true
}
