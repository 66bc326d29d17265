package pgxtext

import (
	"database/sql/driver"
	"reflect"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/backend"
)

// A logged argument is encoded twice: by pgx, and then for the log. This file keeps that from calling a Valuer twice.

// repeatable returns an argument that pgx encodes just as it would encode arg, and that can be encoded twice.
// If there is none, it returns arg and false.
func repeatable(types *pgtype.Map, oid uint32, arg any) (_ any, ok bool) {
	v := reflect.ValueOf(arg)
	if !v.IsValid() || !mayHoldValuer(v.Type(), 0) {
		return arg, true
	}
	if valuer, ok := arg.(driver.Valuer); ok {
		if v.Kind() == reflect.Pointer && v.IsNil() && v.Type().Elem().Implements(valuerType) {
			return arg, true // pgx sends NULL without asking
		}
		// pgx prefers its own interfaces and registered codecs to Value. The plan shows which it will use.
		once := &backend.OnceValuer{Valuer: valuer}
		asksForValue := func(format int16) bool {
			return reflect.TypeOf(types.PlanEncode(oid, format, arg)) == reflect.TypeOf(types.PlanEncode(oid, format, once))
		}
		switch {
		case !asksForValue(types.FormatCodeForOID(oid)):
			return arg, !hasParts(v.Type())
		case !asksForValue(pgtype.TextFormatCode): // which pgx falls back on
			return arg, false
		}
		return once, true
	}
	if oid == pgtype.JSONOID || oid == pgtype.JSONBOID {
		return arg, true // encoding/json calls no Valuer
	}

	t, known := types.TypeForOID(oid)
	if !known || v.Kind() != reflect.Slice || v.NumMethod() > 0 {
		return arg, false
	}
	array, isArray := t.Codec.(*pgtype.ArrayCodec)
	if !isArray || v.IsNil() {
		return arg, isArray
	}
	elements := make([]any, v.Len())
	for i := range elements {
		if elements[i], ok = repeatable(types, array.ElementType.OID, v.Index(i).Interface()); !ok {
			return arg, false
		}
	}
	return elements, true
}

var valuerType = reflect.TypeFor[driver.Valuer]()

// hasParts reports whether a t is an array or range to pgx, whose methods can return values of any type.
func hasParts(t reflect.Type) bool {
	_, indexed := t.MethodByName("Index")
	_, bounded := t.MethodByName("Bounds")
	return indexed || bounded
}

// mayHoldValuer reports whether encoding a t could call a Valuer of the application's.
// Those of pgx and database/sql only read their fields.
func mayHoldValuer(t reflect.Type, depth int) bool {
	base := t
	if t.Kind() == reflect.Pointer {
		base = t.Elem()
	}
	own := base.PkgPath() == "database/sql" || base.PkgPath() == "github.com/jackc/pgx/v5/pgtype"
	if depth > 8 || !own && (t.Implements(valuerType) || hasParts(t)) {
		return true
	}
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayHoldValuer(t.Elem(), depth+1)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() && mayHoldValuer(field.Type, depth+1) {
				return true
			}
		}
	}
	return false
}
