package pgxtext

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
)

// These methods answer as stdlib's rows do. The parity test holds them to that, for every built-in type.

// lengthHeader is added to a declared length or precision in a type modifier. A modifier of -1 declares nothing.
const lengthHeader = 4

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	oid := r.fields[i].DataTypeOID
	if t, ok := r.session.conn.TypeMap().TypeForOID(oid); ok {
		return strings.ToUpper(t.Name)
	}
	return strconv.FormatUint(uint64(oid), 10)
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	length = int64(r.fields[i].TypeModifier)
	switch r.fields[i].DataTypeOID {
	case pgtype.VarcharOID, pgtype.BPCharOID:
		length -= lengthHeader
	case pgtype.TextOID, pgtype.ByteaOID, pgtype.VarbitOID:
	default:
		return 0, false
	}
	if length < 0 {
		length = math.MaxInt64
	}
	return length, true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	modifier := int64(r.fields[i].TypeModifier)
	switch r.printers[i].Type {
	case column.Numeric:
		if modifier != -1 {
			modifier -= lengthHeader
			return int64(uint16(modifier >> 16)), int64(uint16(modifier)), true
		}
	case column.Time, column.TimeTZ, column.Timestamp, column.TimestampTZ, column.Interval:
		// The low half is the digits of the fraction, or all ones for the default.
		if digits := uint16(modifier); digits != math.MaxUint16 {
			return 0, int64(digits), true
		}
		return 0, 6, true
	}
	return 0, 0, false
}

var scanTypes = map[*column.Type]reflect.Type{
	column.Bool:        reflect.TypeFor[bool](),
	column.Bytea:       reflect.TypeFor[[]byte](),
	column.Int2:        reflect.TypeFor[int16](),
	column.Int4:        reflect.TypeFor[int32](),
	column.Int8:        reflect.TypeFor[int64](),
	column.Float4:      reflect.TypeFor[float32](),
	column.Float8:      reflect.TypeFor[float64](),
	column.Numeric:     reflect.TypeFor[float64](),
	column.Date:        reflect.TypeFor[time.Time](),
	column.Timestamp:   reflect.TypeFor[time.Time](),
	column.TimestampTZ: reflect.TypeFor[time.Time](),
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	if t, ok := scanTypes[r.printers[i].Type]; ok {
		return t
	}
	return reflect.TypeFor[string]()
}
