package pgtext

import (
	"database/sql/driver"
	"reflect"

	"github.com/pgtext/pgtext/internal/column"
)

// Where the driver lacks one of these methods, the wrapper answers what database/sql would assume.
var (
	_ driver.RowsColumnTypeScanType         = (*rows)(nil)
	_ driver.RowsColumnTypeDatabaseTypeName = (*rows)(nil)
	_ driver.RowsColumnTypeLength           = (*rows)(nil)
	_ driver.RowsColumnTypeNullable         = (*rows)(nil)
	_ driver.RowsColumnTypePrecisionScale   = (*rows)(nil)
)

// ColumnTypeScanType returns the type that a destination of type any gets.
func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	if r.scope.includesAny() && r.converts(i) {
		if r.byteValues || r.source.Type(i) == column.Bytea {
			return reflect.TypeFor[[]byte]()
		}
		return reflect.TypeFor[string]()
	}
	if inner, ok := r.source.Driver().(driver.RowsColumnTypeScanType); ok {
		return inner.ColumnTypeScanType(i)
	}
	return reflect.TypeFor[any]()
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if inner, ok := r.source.Driver().(driver.RowsColumnTypeDatabaseTypeName); ok {
		return inner.ColumnTypeDatabaseTypeName(i)
	}
	return ""
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if inner, ok := r.source.Driver().(driver.RowsColumnTypeLength); ok {
		return inner.ColumnTypeLength(i)
	}
	return 0, false
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	if inner, ok := r.source.Driver().(driver.RowsColumnTypeNullable); ok {
		return inner.ColumnTypeNullable(i)
	}
	return false, false
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if inner, ok := r.source.Driver().(driver.RowsColumnTypePrecisionScale); ok {
		return inner.ColumnTypePrecisionScale(i)
	}
	return 0, 0, false
}
