//go:build go1.27

package pgxtext

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// ScanColumn scans as stdlib does: database/sql converts into the destinations that it knows, and pgx into the rest.
func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	if v := reflect.ValueOf(dest); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return sql.ConvertAssign(scanCtx, nilOf(dest), nil) // for its error
	}
	if !needsPgx(reflect.TypeOf(dest)) {
		value, err := r.Value(i)
		if err != nil {
			return err
		}
		return sql.ConvertAssign(scanCtx, dest, value)
	}
	raw, format, err := r.bareWire(i)
	if err != nil {
		return err
	}
	return r.session.conn.TypeMap().Scan(r.fields[i].DataTypeOID, format, raw, dest)
}

// nilOf returns a destination that is as nil as dest, and has no Scan method to panic in.
func nilOf(dest any) any {
	if dest == nil {
		return nil
	}
	return (*any)(nil)
}

var pgxDestinations sync.Map // by reflect.Type

func needsPgx(t reflect.Type) bool {
	needs, ok := pgxDestinations.Load(t)
	if !ok {
		needs = !convertsItself(t, 0)
		pgxDestinations.Store(t, needs)
	}
	return needs == true
}

// convertsItself reports whether database/sql knows the type. depth stops at a pointer type that points to itself.
func convertsItself(t reflect.Type, depth int) bool {
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[sql.Scanner]()):
		return true
	case t.Implements(reflect.TypeFor[pgtype.ArraySetter]()), t.Implements(reflect.TypeFor[pgtype.BytesScanner]()):
		return false
	case kind == reflect.Pointer:
		return depth < 16 && convertsItself(t.Elem(), depth+1)
	case kind == reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	case kind == reflect.Struct:
		return t.ConvertibleTo(reflect.TypeFor[time.Time]())
	default:
		return zero.CanInt() || zero.CanUint() && kind != reflect.Uintptr || zero.CanFloat() ||
			kind == reflect.Bool || kind == reflect.String || kind == reflect.Interface
	}
}
