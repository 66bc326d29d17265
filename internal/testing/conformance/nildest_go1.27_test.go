//go:build go1.27

package conformance

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type discardScanner struct{}

func (*discardScanner) Scan(any) error { return nil }

func TestNilDestinationsAreErrors(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		for _, mode := range modes() {
			// Without the tag, Native would hand over the driver's own rows.
			wrapped := pgtext.CaptureTag(pgtext.ContextWithMode(ctx, mode), new(pgtext.Tag))
			for _, dest := range []any{
				nil, (*sql.NullString)(nil), (*sql.Null[string])(nil), (*sql.NullInt64)(nil), (*sql.NullTime)(nil), (*sql.RawBytes)(nil),
				(*string)(nil), (**string)(nil), (*[]byte)(nil), (*any)(nil), (*int)(nil), (*time.Time)(nil), (*[]int)(nil),
			} {
				for _, query := range []string{"SELECT '1'", "SELECT 1", "SELECT NULL"} {
					t.Run(fmt.Sprintf("%v %T", mode, dest), func(t *testing.T) {
						rows, err := db.QueryContext(wrapped, query)
						check(t, err)
						defer rows.Close()
						rows.Next()
						pgtest.Fails(t, rows.Scan(dest), "pointer")
					})
				}
			}
		}
		check(t, db.QueryRowContext(ctx, "SELECT 1").Scan((*discardScanner)(nil)))
	})
}
