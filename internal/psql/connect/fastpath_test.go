package connect

import (
	"testing"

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
		opts := pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn().Config().Connect2Options
		pgtest.Equal(t, "pgx reads messages in its default way", opts.BuildFrontend == nil && opts.MaxProtocolMessageBodyLen == 0, true)
		return nil
	}))
}
