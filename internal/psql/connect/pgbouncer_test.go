//go:build pgbouncer

package connect

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// PgBouncer keeps the first three settings for each client, and is told to ignore extra_float_digits. An old one refuses
// them all in the key options.
func TestSettingsThroughPgBouncer(t *testing.T) {
	server, err := pgserver.FromEnv("PGTEXT_TEST_DSN")
	pgtest.Check(t, err)
	defer server.Close()
	config, err := pgconn.ParseConfig(server.DSN)
	pgtest.Check(t, err)
	target := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", config.Host, config.Port, config.Database, config.User)
	if config.Password != "" {
		target += " password='" + config.Password + "'"
	}
	pooled, wait, err := pgserver.StartPgBouncer(t.Context(), t.TempDir(), target)
	pgtest.Check(t, err)
	t.Cleanup(wait)

	t.Setenv("PGDATESTYLE", "ISO, DMY")
	t.Setenv("PGTZ", "Asia/Tokyo")
	for _, pq := range []bool{false, true} {
		db, err := Open(t.Context(), Options{Database: pooled + " standard_conforming_strings=on extra_float_digits=3", PQ: pq})
		pgtest.Check(t, err)
		got := pgtest.Value[string](t, db.Pool, "SELECT current_setting('DateStyle') || ' ' || current_setting('TimeZone')")
		pgtest.Equal(t, "settings", got, "ISO, DMY Asia/Tokyo")
		pgtest.Equal(t, "the connection is direct", db.IsDirect(t.Context()), false)
		pgtest.Check(t, db.Close())
	}
}
