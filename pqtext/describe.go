package pqtext

import (
	"context"
	"database/sql/driver"
	"reflect"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// lib/pq keeps to itself some of what the server tells it. This file reads that from its fields, and changes none.
// Each function says what happens with a version of lib/pq that lacks the field.

// private returns the zero Value unless the struct, or pointer to one, has such a field.
func private(v reflect.Value, name string, kind reflect.Kind) reflect.Value {
	if v = reflect.Indirect(v); v.Kind() == reflect.Struct && v.FieldByName(name).Kind() == kind {
		return v.FieldByName(name)
	}
	return reflect.Value{}
}

// fieldsOf returns the columns of a statement or of rows. Without lib/pq's fields, those of a statement are nil, and
// those of rows have built-in types only and no modifiers.
func fieldsOf(described any) (fields []source.Field) {
	v := reflect.ValueOf(described)
	names, types := private(v, "colNames", reflect.Slice), private(v, "colTyps", reflect.Slice)
	for i := 0; names.IsValid() && types.IsValid() && i < types.Len(); i++ {
		if oid, modifier := private(types.Index(i), "OID", reflect.Uint32), private(types.Index(i), "Mod", reflect.Int); oid.IsValid() && modifier.IsValid() {
			fields = append(fields, source.Field{Name: names.Index(i).String(), OID: uint32(oid.Uint()), Modifier: int32(modifier.Int())})
		}
	}
	if rows, ok := described.(driver.RowsColumnTypeDatabaseTypeName); ok && fields == nil {
		for i, name := range rows.Columns() {
			fields = append(fields, source.Field{Name: name, OID: column.TypeOfName(rows.ColumnTypeDatabaseTypeName(i)).OID, Modifier: -1})
		}
	}
	return fields
}

// takesBytea reports whether a statement's parameter, counted from 0, is known to be a bytea.
func takesBytea(stmt driver.Stmt, i int) bool {
	types := private(reflect.ValueOf(stmt), "paramTyps", reflect.Slice)
	return types.IsValid() && i < types.Len() && types.Index(i).CanUint() && types.Index(i).Uint() == uint64(column.Bytea.OID)
}

// inTransaction asks the server if it must: a transaction starts when its first statement does.
func (s *pqSession) inTransaction(ctx context.Context) (bool, error) {
	if status := private(reflect.ValueOf(s.conn), "txnStatus", reflect.Uint8); status.IsValid() {
		return status.Uint() != 'I', nil
	}
	first, err := s.Ask(ctx, "SELECT 'yes' WHERE pg_catalog.now() OPERATOR(pg_catalog.=) pg_catalog.statement_timestamp()")
	return first == nil, err
}
