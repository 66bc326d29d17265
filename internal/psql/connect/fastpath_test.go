package connect

import (
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// With another Frontend an export gives the same bytes at nearly twice the cost, so no other test would notice.
func TestExportsMayReadTheSocket(t *testing.T) {
	pgtest.Slow(t)
	server, err := pgserver.FromEnv("PGTEXT_TEST_DSN")
	pgtest.Check(t, err)
	defer server.Close()
	db, err := Open(t.Context(), Options{Database: server.DSN})
	pgtest.Check(t, err)
	defer db.Pool.Close()
	pgtest.Equal(t, "the connection is direct", db.IsDirect(t.Context()), true)
	conn, err := db.Pool.Conn(t.Context())
	pgtest.Check(t, err)
	defer conn.Close()
	pgtest.Check(t, conn.Raw(func(driverConn any) error {
		build := pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn().Config().BuildFrontend
		pgtest.Equal(t, "BuildFrontend", reflect.ValueOf(build).Pointer(), reflect.ValueOf(pgproto3.NewFrontend).Pointer())
		return nil
	}))
}
