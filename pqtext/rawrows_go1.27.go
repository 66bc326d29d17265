//go:build go1.27

package pqtext

import (
	"database/sql"
	"database/sql/driver"
)

func (r *rawRows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	value, err := r.Value(i)
	if err != nil {
		return err
	}
	return sql.ConvertAssign(scanCtx, dest, value)
}
