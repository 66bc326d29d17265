package copytext_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check
)

func eachDriver(t *testing.T, test func(t *testing.T, db *sql.DB, oracle pgtest.Oracle)) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			dsn := pgtest.DSN(t, "timezone=America/New_York")
			test(t, pgtest.Open(t, driver, dsn), pgtest.NewOracle(t, dsn))
		})
	}
}

func query(db export.Queryer, opts export.Options, sql string) (string, error) {
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, opts, sql)
	return out.String(), err
}
