//go:build go1.27

package pgtext

import (
	"bytes"
	"database/sql"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend/scandest"
	"github.com/pgtext/pgtext/internal/column"
)

// seesDestinations says whether database/sql tells a driver what a column is scanned into.
const seesDestinations = true

var _ driver.RowsColumnScanner = (*rows)(nil)

func (r *rows) NextRow() error { return r.advance() }

// ScanColumn is how Go 1.27 reads a value. The mode and the kind of destination decide whether it gets text.
func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	if err := scandest.Check(dest); err != nil && !scandest.IsEmptyScanner(dest) {
		return err
	}
	kind := scandest.Of(dest).Kind
	if !r.givesText(kind, dest) || !r.converts(i) {
		return r.source.ScanColumn(scanCtx, i, dest)
	}
	form, cell, err := r.source.Text(i)
	if err != nil {
		return err
	}
	if (form == column.Text || form == column.Blob) && assignBytes(dest, cell) {
		return nil
	}
	if d, ok := dest.(*column.Dest); ok && form != column.AsIs {
		d.Values.CopyCell(d.Index, form, cell)
		return nil
	}
	var value driver.Value
	// A string would lose the difference between "" and NULL in a RawBytes, and does not convert to a named []byte.
	if _, raw := dest.(*sql.RawBytes); raw || kind == scandest.NamedBytes || r.byteValues && r.mode == Text {
		value, err = r.boxer.byteValue(r.source, i, form, cell)
	} else {
		value, err = ownValue(r.source, i, form, cell)
	}
	if err != nil {
		return err
	}
	return sql.ConvertAssign(scanCtx, dest, value)
}

// givesText is the manual's table of modes and destinations.
func (c *conversion) givesText(kind scandest.Kind, dest any) bool {
	switch kind {
	case scandest.Text:
		return c.mode != Native
	case scandest.Scanner:
		_, exports := dest.(*column.Dest) // export.Rows is no Scanner of the application's
		return c.mode == Text && (c.namesText || c.byteValues || exports)
	}
	return c.mode == Text && kind != scandest.Typed
}

// assignBytes serves the commonest destinations without boxing the value.
func assignBytes(dest any, b []byte) bool {
	switch d := dest.(type) {
	case *sql.RawBytes:
		*d = b
	case *string:
		*d = string(b)
	case *[]byte:
		*d = bytes.Clone(b)
	case *sql.NullString:
		*d = sql.NullString{String: string(b), Valid: true}
	case *sql.Null[string]:
		*d = sql.Null[string]{V: string(b), Valid: true}
	default:
		return false
	}
	return true
}
