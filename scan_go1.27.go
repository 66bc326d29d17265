//go:build go1.27

package pgtext

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/column"
)

// seesDestinations says whether database/sql tells a driver what a column is scanned into.
const seesDestinations = true

var _ driver.RowsColumnScanner = (*rows)(nil)

func (r *rows) NextRow() error { return r.advance() }

func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	kind := kindOf(dest)
	if r.mode == Native || kind == typedDest || r.mode == Auto && kind != textDest {
		return r.source.ScanColumn(scanCtx, i, dest)
	}
	form, cell, err := r.source.Cell(i)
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
	if _, raw := dest.(*sql.RawBytes); raw || kind == namedBytesDest || r.byteValues && r.mode == Text {
		value, err = r.boxer.byteValue(r.source, i, form, cell)
	} else {
		value, err = ownValue(r.source, i, form, cell)
	}
	if err != nil {
		return err
	}
	return sql.ConvertAssign(scanCtx, dest, value)
}

// assignBytes serves the commonest destinations without boxing the value.
func assignBytes(dest any, b []byte) bool {
	switch d := dest.(type) {
	case *sql.RawBytes:
		return set(d, b)
	case *string:
		return set(d, string(b))
	case *[]byte:
		return set(d, bytes.Clone(b))
	case *sql.NullString:
		return set(d, sql.NullString{String: string(b), Valid: true})
	case *sql.Null[string]:
		return set(d, sql.Null[string]{V: string(b), Valid: true})
	}
	return false
}

// set leaves a nil pointer for database/sql to complain of.
func set[T any](p *T, v T) bool {
	if p != nil {
		*p = v
	}
	return p != nil
}

// A destKind is a row of the table in the manual's page on modes.
type destKind uint8

const (
	typedDest      destKind = iota // gets the bare driver's value in every mode
	textDest                       // gets text in Text and Auto
	convertedDest                  // gets text in Text: any, Scanners, numbers and bools
	namedBytesDest                 // likewise, but only takes it as bytes
)

var destKinds sync.Map // by reflect.Type

func kindOf(dest any) destKind {
	switch dest.(type) {
	case *sql.RawBytes, *string, *[]byte, *sql.NullString:
		return textDest
	case *any, *int64, *int, *float64, *bool, *column.Dest:
		return convertedDest
	case *time.Time, nil:
		return typedDest
	}
	t := reflect.TypeOf(dest)
	cached, ok := destKinds.Load(t)
	if !ok {
		cached = kindOfType(t)
		destKinds.Store(t, cached)
	}
	kind, _ := cached.(destKind)
	return kind
}

func kindOfType(t reflect.Type) destKind {
	// Pointers are followed as database/sql follows them. The bound stops at a pointer type that points to itself.
	for range 16 {
		switch t {
		case reflect.TypeFor[*sql.NullString](), reflect.TypeFor[*sql.Null[string]](),
			reflect.TypeFor[*[]byte](), reflect.TypeFor[*sql.RawBytes]():
			return textDest
		case reflect.TypeFor[*sql.NullTime](), reflect.TypeFor[*sql.Null[time.Time]]():
			return typedDest
		case reflect.TypeFor[*bool]():
			return convertedDest
		}
		if t.Implements(reflect.TypeFor[sql.Scanner]()) {
			return convertedDest
		}
		if t.Kind() != reflect.Pointer {
			break
		}
		switch target := reflect.Zero(t.Elem()); {
		case target.Kind() == reflect.String:
			return textDest
		case target.CanInt(), target.CanUint(), target.CanFloat(), target.Kind() == reflect.Interface:
			return convertedDest
		case target.Kind() == reflect.Slice && t.Elem().Elem().Kind() == reflect.Uint8:
			if _, pgxArray := t.MethodByName("SetDimensions"); !pgxArray {
				return namedBytesDest
			}
		}
		t = t.Elem()
	}
	return typedDest
}
