package source_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A pqDialer has the two older methods that lib/pq asks for, and does not call.
type pqDialer struct{ *tripCounter }

func (d pqDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d pqDialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}

func countedPq(t *testing.T, dsn string) (*sql.Conn, *tripCounter) {
	connector, err := pq.NewConnector(dsn)
	check(t, err)
	trips := new(tripCounter)
	connector.Dialer(pqDialer{trips})
	return pgtest.Conn(t, pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(connector)))), trips
}

func TestAnExportTakesTwoRoundTripsOverPq(t *testing.T) {
	t.Parallel()
	conn, trips := countedPq(t, pgtest.DSN(t, "timezone=UTC"))
	pgtest.Equal(t, "text", trips.tripsOf(t, conn, "SELECT 'a'"), 2)
	pgtest.Equal(t, "a time", trips.tripsOf(t, conn, "SELECT now()"), 2)
	pgtest.Equal(t, "a time, with arguments", trips.tripsOf(t, conn, "SELECT now(), $1::int, $2::text", 1, "a"), 2)
}

func TestErrorsOverPqAreTheDriversOwn(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	conn, _ := countedPq(t, dsn)
	bare := pgtest.Open(t, "postgres", dsn)
	for query, args := range map[string][]any{
		"SELECT now(),\n nope": nil, "SELECT now() FROM": nil, "SELECT now(), 'x'::int": nil, "SELECT now(), $1::int, nope": {1},
		"SELECT now(), $1::int, $2::int": {1}, "SELECT now(), $1::int": {"x"}, "SELECT now(), 1 / 0": nil,
	} {
		_, got := export.Query(ctx, io.Discard, conn, export.Options{}, query, args...)
		_, want := bare.ExecContext(ctx, query, args...)
		pgtest.Equal(t, query, fmt.Sprint(got), want.Error())
		pgtest.Equal(t, "statements left", pgtest.Value[int](t, conn, "SELECT count(*) FROM pg_prepared_statements"), 0)
		pgtest.Equal(t, "read-only afterwards", pgtest.Value[string](t, conn, "SHOW transaction_read_only"), "off")
	}
}

func TestDescribingRunsNothingOverPq(t *testing.T) {
	t.Parallel()
	conn, _ := countedPq(t, pgtest.DSN(t, "timezone=UTC"))
	// Planning calls an immutable function, and a lock of the session outlasts the rollback.
	pgtest.Exec(t, conn, `CREATE DOMAIN required AS int NOT NULL;
		CREATE FUNCTION counted() RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql AS
		'BEGIN PERFORM pg_advisory_lock_shared(pg_backend_pid()); RETURN to_timestamp(0); END'`)
	w := way{Conn: conn}
	got := w.csv(t, "SELECT counted()") + w.csv(t, "SELECT counted() WHERE $1", true) + w.csv(t, "SELECT counted() WHERE $1::required = 1", 1)
	pgtest.Equal(t, "the rows", got, "1970-01-01 00:00:00+00\n1970-01-01 00:00:00+00\n1970-01-01 00:00:00+00\n")
	pgtest.Equal(t, "the calls", pgtest.Value[int](t, conn, "SELECT count(*) FILTER (WHERE pg_advisory_unlock_shared(pg_backend_pid())) FROM generate_series(1, 9)"), 3)
}
