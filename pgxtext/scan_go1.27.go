//go:build go1.27

package pgxtext

import (
	"database/sql"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/backend/scandest"
)

var _ backend.Unwrapper = (*rows)(nil)

// ScanColumn scans as stdlib does: database/sql converts into the destinations that it knows, and pgx into the rest.
func (r *rows) ScanColumn(scanCtx driver.ScanContext, i int, dest any) error {
	field := &r.fields[i]
	types := r.session.conn.TypeMap()
	if isMapScanner(dest) {
		innerTypes, inner, err := unwrapMapScanner(dest)
		if err != nil {
			return err
		}
		// stdlib leaves a column whose type the Scanner's map does not know to the Scanner itself.
		if _, known := innerTypes.TypeForOID(field.DataTypeOID); known {
			if err := scandest.Check(inner); err != nil {
				return err
			}
			types, dest = innerTypes, inner
		}
	}
	if scandest.Of(dest).NeedsPgx {
		return r.explain(i, types.Scan(field.DataTypeOID, field.Format, r.wire(i), dest))
	}
	value, err := r.Value(i)
	if err != nil {
		return err
	}
	return sql.ConvertAssign(scanCtx, dest, value)
}

// Unwrap implements backend.Unwrapper.
func (r *rows) Unwrap(i int, scanner any) (dest any, ok bool) {
	if !isMapScanner(scanner) {
		return nil, false
	}
	types, dest, err := unwrapMapScanner(scanner)
	if err != nil {
		return nil, true // a nil destination goes to ScanColumn, which reports the error
	}
	_, known := types.TypeForOID(r.fields[i].DataTypeOID)
	return dest, known
}
