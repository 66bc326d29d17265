package pgxtext

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/querylog"
)

// A logged argument is encoded twice: by pgx, and then for the log. A onceValuer keeps that from calling a Valuer twice.
type onceValuer struct {
	valuer driver.Valuer
	asked  bool
	answer driver.Value
	err    error
}

func (o *onceValuer) Value() (driver.Value, error) {
	if !o.asked {
		o.asked = true
		o.answer, o.err = o.valuer.Value()
	}
	return o.answer, o.err
}

// GoString keeps pgx's errors, which quote the argument, as they would be without the stand-in.
func (o *onceValuer) GoString() string { return fmt.Sprintf("%#v", o.valuer) }

var valuerType = reflect.TypeFor[driver.Valuer]()

// standIn returns a replacement for a Valuer, or for a slice of them, that pgx encodes in the same way.
// It reports false for an argument that needs none.
func standIn(types *pgtype.Map, oid uint32, arg any) (_ any, ok bool) {
	if querylog.IsPlain(arg) {
		return arg, false
	}
	v := reflect.ValueOf(arg)
	if valuer, ok := arg.(driver.Valuer); ok {
		if v.Kind() == reflect.Pointer && v.IsNil() && v.Type().Elem().Implements(valuerType) {
			return arg, false // pgx sends NULL without asking
		}
		// pgx prefers its own interfaces and registered codecs to Value. The plan shows which it will use.
		once := &onceValuer{valuer: valuer}
		differs := func(format int16) bool {
			return reflect.TypeOf(types.PlanEncode(oid, format, arg)) != reflect.TypeOf(types.PlanEncode(oid, format, once))
		}
		if differs(types.FormatCodeForOID(oid)) || differs(pgtype.TextFormatCode) { // which pgx falls back on
			return arg, false
		}
		return once, true
	}
	if !isValuerSlice(v) || v.NumMethod() > 0 {
		return arg, false
	}
	if t, known := types.TypeForOID(oid); known {
		if array, isArray := t.Codec.(*pgtype.ArrayCodec); isArray {
			elements := make([]any, v.Len())
			for i := range elements {
				elements[i], _ = standIn(types, array.ElementType.OID, v.Index(i).Interface())
			}
			return elements, !v.IsNil()
		}
	}
	return arg, false
}

// isValuerSlice reports whether v is a slice whose elements may be Valuers.
func isValuerSlice(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && (v.Type().Elem().Implements(valuerType) || v.Type().Elem().Kind() == reflect.Interface)
}
