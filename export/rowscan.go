package export

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/pgtext/pgtext/internal/backend/scandest"
	"github.com/pgtext/pgtext/internal/column"
)

// Scan copies column i into dest, with the conversions of [sql.Rows.Scan].
//
// Strings and byte slices get PostgreSQL's text, but for a bytea they get its bytes. Any other destination, such as a
// Scanner or an any, is given an int64, a float64, a bool or a time.Time for a column of that kind, a []byte for bytea
// and JSON, and otherwise a string. A timestamptz is in the session's zone, and a date or a timestamp in UTC.
//
// A value that does not suit dest is a [*ValueError].
func (r *Row) Scan(i int, dest any) error {
	if err := r.checkIndex(i); err != nil {
		return err
	}
	if err := scandest.Check(dest); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	if r.scanDirectly(i, dest) {
		return nil
	}
	kind := scandest.Of(dest).Kind
	value, err := r.goValue(i, kind == scandest.Text || kind == scandest.NamedBytes)
	if err == nil {
		err = assign(dest, value)
	}
	if err != nil {
		return r.valueError(i, err)
	}
	return nil
}

// scanDirectly serves the commonest destinations without putting the value in an interface, which would allocate.
// It leaves every failure to the general way.
func (r *Row) scanDirectly(i int, dest any) bool {
	raw, encoder := r.cell(i)
	if raw == nil {
		return false
	}
	switch d := dest.(type) {
	case *time.Time:
		return encoder.Type.Class == column.DateTime && store(d)(r.goTime(i))
	case *int64:
		return encoder.Type.Class == column.Integer && store(d)(strconv.ParseInt(string(r.Text(i)), 10, 64))
	case *int:
		return encoder.Type.Class == column.Integer && store(d)(strconv.Atoi(string(r.Text(i))))
	case *float64:
		return encoder.Type.IsNumber() && store(d)(strconv.ParseFloat(string(r.Text(i)), 64))
	case *sql.RawBytes:
		_, cell, err := encoder.Cell(&r.scratch, raw)
		return store(d)(cell, err)
	}
	return false
}

// store returns a function that takes a call's results, and stores the value in dest unless there is an error.
func store[T any](dest *T) func(T, error) bool {
	return func(value T, err error) bool {
		if err == nil {
			*dest = value
		}
		return err == nil
	}
}

// goValue returns column i as a driver would hand it over. Its bytes last only as long as the row.
func (r *Row) goValue(i int, asText bool) (driver.Value, error) {
	raw, encoder := r.cell(i)
	form, text, err := encoder.Cell(&r.scratch, raw)
	switch t := encoder.Type; {
	case err != nil || form == column.Null:
		return nil, err
	case asText || form == column.Blob || t == column.JSON || t == column.JSONB:
		return text, nil
	case t.Class == column.Integer:
		return strconv.ParseInt(string(text), 10, 64)
	case t.Class == column.Float:
		return strconv.ParseFloat(string(text), 64)
	case t == column.Bool:
		return strconv.ParseBool(string(text))
	case t.Class == column.DateTime:
		at, err := r.goTime(i)
		if !errors.Is(err, column.ErrInfinite) { // which is a string, as in pgx
			return at, err
		}
	}
	return string(text), nil
}

func (r *Row) goTime(i int) (time.Time, error) {
	raw, encoder := r.cell(i)
	if encoder.Type != column.TimestampTZ {
		return encoder.GoTime(&r.scratch, raw, nil)
	}
	return encoder.GoTime(&r.scratch, raw, r.location())
}

// assign stores a driver's value in dest. Go 1.26 exports database/sql's conversions only through sql.Null.
func assign(dest any, value driver.Value) error {
	switch d := dest.(type) {
	case sql.Scanner:
		return d.Scan(value)
	case *sql.RawBytes:
		*d, _ = value.([]byte) // it is that or nil
		return nil
	case *any:
		if b, ok := value.([]byte); ok {
			value = bytes.Clone(b)
		}
		*d = value
		return nil
	}
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer {
		return errors.New("destination not a pointer")
	}
	target := pointer.Elem()
	convert := converterFor(target.Type())
	switch {
	case value == nil && (target.Kind() == reflect.Pointer || target.Kind() == reflect.Slice):
		target.SetZero()
		return nil
	case value == nil:
		return fmt.Errorf("converting NULL to %s is unsupported", target.Type())
	case target.Kind() == reflect.Pointer && target.Type().Elem() != target.Type():
		target.Set(reflect.New(target.Type().Elem()))
		return assign(target.Interface(), value)
	case convert == nil:
		return fmt.Errorf("unsupported Scan, storing a %T into a %T", value, dest)
	}
	return convert(target, value)
}

type converter func(target reflect.Value, value driver.Value) error

var convertersByKind = map[reflect.Kind]converter{
	reflect.String:  convertTo[string],
	reflect.Bool:    convertTo[bool],
	reflect.Int:     convertTo[int],
	reflect.Int8:    convertTo[int8],
	reflect.Int16:   convertTo[int16],
	reflect.Int32:   convertTo[int32],
	reflect.Int64:   convertTo[int64],
	reflect.Uint:    convertTo[uint],
	reflect.Uint8:   convertTo[uint8],
	reflect.Uint16:  convertTo[uint16],
	reflect.Uint32:  convertTo[uint32],
	reflect.Uint64:  convertTo[uint64],
	reflect.Float32: convertTo[float32],
	reflect.Float64: convertTo[float64],
}

// converterFor returns nil for a type that database/sql cannot scan into.
func converterFor(t reflect.Type) converter {
	switch {
	case t.Kind() == reflect.Slice && reflect.TypeFor[[]byte]().ConvertibleTo(t):
		return convertTo[[]byte]
	case t.Kind() == reflect.Struct && reflect.TypeFor[time.Time]().ConvertibleTo(t):
		return convertTo[time.Time]
	}
	return convertersByKind[t.Kind()]
}

func convertTo[T any](target reflect.Value, value driver.Value) error {
	var converted sql.Null[T]
	if err := converted.Scan(value); err != nil {
		return err
	}
	target.Set(reflect.ValueOf(converted.V).Convert(target.Type()))
	return nil
}
