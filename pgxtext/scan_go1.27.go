//go:build go1.27

package pgxtext

import (
	"database/sql"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend/scandest"
)

// ScanColumn scans as stdlib does: database/sql converts into the destinations that it knows, and pgx into the rest.
func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	if !scandest.Of(dest).NeedsPgx {
		value, err := r.Value(i)
		if err != nil {
			return err
		}
		return sql.ConvertAssign(scanCtx, dest, value)
	}
	return r.explain(i, r.session.conn.TypeMap().Scan(r.fields[i].DataTypeOID, r.fields[i].Format, r.raw[i], dest))
}
