package querylog

import (
	"bytes"
	"net/netip"
	"reflect"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
)

// snapshot returns a value that encodes as arg does now, whatever the application does to arg later.
// Copying is far cheaper than encoding. If arg cannot be copied, snapshot returns it and false.
func snapshot(arg any) (_ any, ok bool) {
	switch arg := arg.(type) {
	case nil, string, int, int32, int64, float64, bool, time.Time:
		return arg, true
	case []byte:
		return bytes.Clone(arg), true
	}
	v := reflect.ValueOf(arg)
	if isImmutable(v.Type()) {
		return arg, true
	}
	copied := reflect.New(v.Type()).Elem()
	if copied.Set(v); !unshare(copied, 0) {
		return arg, false
	}
	return copied.Interface(), true
}

// maxDepth ends the copying of a value that refers to itself.
const maxDepth = 64

// unshare replaces all the memory that v refers to with copies, and reports whether it could.
func unshare(v reflect.Value, depth int) bool {
	t := v.Type()
	switch {
	case isImmutable(t) || v.IsZero():
		return true
	case depth > maxDepth || !v.CanSet(): // an unexported field cannot be set
		return false
	case t == reflect.TypeFor[backend.OnceValuer]():
		// The Valuer is never called again, so only its answer matters.
		return v.FieldByName("Asked").Bool() && unshare(v.FieldByName("Answer"), depth+1)
	}
	switch t.Kind() {
	case reflect.Pointer:
		target, ok := copyOf(v.Elem(), depth)
		v.Set(target.Addr())
		return ok
	case reflect.Interface:
		inner, ok := copyOf(v.Elem(), depth)
		v.Set(inner)
		return ok
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		return isImmutable(t.Elem()) || unshareEach(v.Len(), v.Index, depth)
	case reflect.Array:
		return unshareEach(v.Len(), v.Index, depth)
	case reflect.Struct:
		return isPlainData(t) && unshareEach(v.NumField(), v.Field, depth)
	case reflect.Map:
		copied := reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			value, ok := copyOf(value, depth)
			if !ok {
				return false
			}
			copied.SetMapIndex(key, value)
		}
		v.Set(copied)
		return isImmutable(t.Key())
	}
	return false
}

// isPlainData reports whether all the fields of a struct are safe to read. Other goroutines may be using a field that
// is left out of the JSON, or one that the struct's methods guard with a lock.
func isPlainData(t reflect.Type) bool {
	if path := t.PkgPath(); path == "database/sql" || path == "github.com/jackc/pgx/v5/pgtype" {
		return true
	}
	for field := range t.Fields() {
		if field.Tag.Get("json") == "-" {
			return false
		}
	}
	return reflect.PointerTo(t).NumMethod() == 0
}

func copyOf(v reflect.Value, depth int) (_ reflect.Value, ok bool) {
	if isImmutable(v.Type()) && !v.CanAddr() {
		return v, true
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied, unshare(copied, depth+1)
}

func unshareEach(n int, part func(int) reflect.Value, depth int) bool {
	for i := range n {
		if !unshare(part(i), depth+1) {
			return false
		}
	}
	return true
}

// isImmutable reports whether assigning a t copies all of it that can change.
// It says no for most structs, whose fields unshare then looks at.
func isImmutable(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return isImmutable(t.Elem())
	case reflect.Struct:
		return t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[netip.Addr]() || t == reflect.TypeFor[netip.Prefix]()
	default:
		return kind <= reflect.Complex128 || kind == reflect.String
	}
}
