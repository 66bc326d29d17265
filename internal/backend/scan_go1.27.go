//go:build go1.27

package backend

import (
	"database/sql"
	"database/sql/driver"
)

type columnScanner interface {
	// ScanColumn scans a column of the current row as the bare driver does.
	ScanColumn(scanCtx driver.ScanContext, i int, dest any) error
}

// A driver that scans columns itself may rely on database/sql never calling its Next.

func (r *ValueRows) advance() error {
	if scanner, ok := r.Inner.(driver.RowsColumnScanner); ok {
		return scanner.NextRow()
	}
	return r.Inner.Next(r.row)
}

// Value implements Rows.
func (r *ValueRows) Value(i int) (driver.Value, error) {
	scanner, ok := r.Inner.(driver.RowsColumnScanner)
	if !ok {
		return r.row[i], nil
	}
	var value any
	err := scanner.ScanColumn(driver.ScanContext{}, i, &value)
	return value, err
}

// ScanColumn implements Rows.
func (r *ValueRows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	if scanner, ok := r.Inner.(driver.RowsColumnScanner); ok {
		return scanner.ScanColumn(scanCtx, i, dest)
	}
	return sql.ConvertAssign(scanCtx, dest, r.row[i])
}
