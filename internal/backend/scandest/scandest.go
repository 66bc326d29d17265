// Package scandest tells what kind of destination a column is scanned into. Only Go 1.27 shows a driver that.
package scandest

import (
	"database/sql"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"
)

// A Kind says in which modes a destination gets PostgreSQL's text. The manual's page on modes has a row for each.
type Kind uint8

// The kinds of destination.
const (
	Typed      Kind = iota // gets the driver's value in every mode: times, and pgx's slices and ranges
	Text                   // gets text in Text and Auto: strings and byte slices
	Converted              // gets text in Text: any, numbers and bools
	NamedBytes             // gets text in Text, and takes it only as bytes: json.RawMessage
	Scanner                // gets text only in a Text mode that the program has named
)

// A Dest describes a destination's type.
type Dest struct {
	Kind Kind
	// NeedsPgx says that over pgx the destination is filled by pgx's type map, not by database/sql's conversions.
	NeedsPgx bool
}

// Check refuses a nil destination, in database/sql's words. database/sql itself would call a nil Scanner, and the
// panic would leave the rows locked.
func Check(dest any) error {
	switch v := reflect.ValueOf(dest); {
	case dest == nil:
		return errors.New("destination not a pointer")
	case v.Kind() == reflect.Pointer && v.IsNil():
		return errors.New("destination pointer is nil")
	}
	return nil
}

// IsEmptyScanner reports whether dest is a Scanner with no fields, such as one that discards its column.
// Its Scan method has no use for its receiver, so it works even if that is nil.
func IsEmptyScanner(dest any) bool {
	t := reflect.TypeOf(dest)
	scanner := reflect.TypeFor[sql.Scanner]()
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().Size() == 0 && t.Implements(scanner) && !t.Elem().Implements(scanner)
}

var known sync.Map // of Dest, by reflect.Type

// Of describes a destination, which must not be the nil interface.
func Of(dest any) Dest {
	switch dest.(type) {
	case *sql.RawBytes, *string, *[]byte, *sql.NullString:
		return Dest{Kind: Text}
	case *any, *int64, *int, *float64, *bool:
		return Dest{Kind: Converted}
	case *time.Time:
		return Dest{Kind: Typed}
	}
	t := reflect.TypeOf(dest)
	cached, ok := known.Load(t)
	if !ok {
		cached = ofType(t)
		known.Store(t, cached)
	}
	d, _ := cached.(Dest)
	return d
}

// ofType follows pointers as database/sql does. The bound stops at a pointer type that points to itself.
func ofType(t reflect.Type) Dest {
	for range 16 {
		switch t {
		case reflect.TypeFor[*sql.NullString](), reflect.TypeFor[*sql.Null[string]](),
			reflect.TypeFor[*[]byte](), reflect.TypeFor[*sql.RawBytes]():
			return Dest{Kind: Text}
		case reflect.TypeFor[*sql.NullTime](), reflect.TypeFor[*sql.Null[time.Time]]():
			return Dest{Kind: Typed}
		case reflect.TypeFor[*bool]():
			return Dest{Kind: Converted}
		}
		if t.Implements(reflect.TypeFor[sql.Scanner]()) {
			return Dest{Kind: ofScanner(t)}
		}
		// This package imports no pgx, so it knows pgtype.ArraySetter and pgtype.BytesScanner by their methods.
		if _, isArray := t.MethodByName("SetDimensions"); isArray {
			return Dest{Kind: Typed, NeedsPgx: true}
		}
		if t.Kind() != reflect.Pointer { // database/sql or pgx will refuse it
			return Dest{Kind: Typed, NeedsPgx: ofTarget(t).NeedsPgx}
		}
		if t.Elem().Kind() != reflect.Pointer {
			d := ofTarget(t.Elem())
			d.NeedsPgx = d.NeedsPgx || t.Implements(reflect.TypeFor[interface{ ScanBytes([]byte) error }]())
			return d
		}
		t = t.Elem()
	}
	return Dest{Kind: Typed, NeedsPgx: true}
}

// ofScanner tells a sql.Null of a string, of bytes or of any, which takes text as they do, from other Scanners.
func ofScanner(t reflect.Type) Kind {
	if t.Kind() != reflect.Pointer || t.Elem().PkgPath() != "database/sql" || !strings.HasPrefix(t.Elem().Name(), "Null[") {
		return Scanner
	}
	value := t.Elem().Field(0).Type
	switch kind := ofType(reflect.PointerTo(value)).Kind; {
	case kind == NamedBytes:
		return NamedBytes
	case kind == Text, value.Kind() == reflect.Interface:
		return Converted
	}
	return Scanner
}

// ofTarget describes a pointer to a t that has no say in how it is scanned.
func ofTarget(t reflect.Type) Dest {
	zero := reflect.Zero(t)
	kind := t.Kind()
	switch {
	case kind == reflect.String:
		return Dest{Kind: Text}
	case zero.CanInt(), zero.CanUint(), zero.CanFloat(), kind == reflect.Interface:
		return Dest{Kind: Converted, NeedsPgx: kind == reflect.Uintptr}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return Dest{Kind: NamedBytes}
	case kind == reflect.Bool: // database/sql turns text into a plain bool only
		return Dest{Kind: Typed}
	default:
		return Dest{Kind: Typed, NeedsPgx: kind != reflect.Struct || !t.ConvertibleTo(reflect.TypeFor[time.Time]())}
	}
}
