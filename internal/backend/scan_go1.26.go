//go:build !go1.27

package backend

import "database/sql/driver"

type columnScanner interface{} //nolint:modernize // it has a method from Go 1.27 on

func (r *ValueRows) advance() error { return r.Inner.Next(r.row) }

// Value implements Rows.
func (r *ValueRows) Value(i int) (driver.Value, error) { return r.row[i], nil }
