package source

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/pgtext/pgtext/internal/column"
)

// WrapperRows are the driver.Rows of package pgtext, which can serve an export better than through Scan.
type WrapperRows interface {
	// StartExport prepares the rows for an export of these columns, until stop is called.
	//
	// If fillsBatch is true, each call of sql.Rows.Next adds rows to batch, even the one that returns false, and
	// columns now says how their values come. Otherwise the export must scan the rows.
	StartExport(columns []column.Column, batch *column.Batch) (fillsBatch bool, stop func())
}

// driverRowsField is the private field in which sql.Rows keeps the driver's rows. It is set once, before the
// application gets them.
var driverRowsField = "rowsi"

// wrapperOf returns the driver's rows if they are pgtext's own. database/sql has no public way to them. If it has no
// such field, or another wrapper stands around pgtext and may change the values, the rows are scanned like any others.
func wrapperOf(rows *sql.Rows) (WrapperRows, bool) {
	field := reflect.ValueOf(rows).Elem().FieldByName(driverRowsField)
	if !field.IsValid() || field.Type() != reflect.TypeFor[driver.Rows]() {
		return nil, false
	}
	inner := *(*driver.Rows)(field.Addr().UnsafePointer())
	wrapper, ok := inner.(WrapperRows)
	return wrapper, ok
}
