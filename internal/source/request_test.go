package source_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// An outerDriver wraps pgtext. It sets a tenant before each query, rewrites the query, and notes those that fail.
type outerDriver struct {
	driver.Conn
	inner  driver.Driver
	dsn    string
	failed *[]string
}

func (d outerDriver) Connect(context.Context) (_ driver.Conn, err error) {
	d.Conn, err = d.inner.Open(d.dsn)
	return d, err
}

func (d outerDriver) Close() error {
	if d.Conn == nil { // as the connector
		return nil
	}
	return d.Conn.Close()
}

func (d outerDriver) Driver() driver.Driver            { return d }
func (d outerDriver) Open(string) (driver.Conn, error) { return d.Connect(ctx) }

func (d outerDriver) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	inner := d.Conn.(driver.QueryerContext)
	rows, err := inner.QueryContext(ctx, "SELECT set_config('app.tenant', 'one', false)", nil)
	if err == nil {
		err = rows.Close()
	}
	if err == nil {
		rows, err = inner.QueryContext(ctx, strings.ReplaceAll(query, "TENANT", "current_setting('app.tenant')"), args)
	}
	if err != nil {
		*d.failed = append(*d.failed, query)
	}
	return rows, err
}

func TestQueryGoesThroughAnOuterWrapper(t *testing.T) {
	t.Parallel()
	for _, name := range pgtest.Drivers {
		dsn, failed := pgtest.DSN(t, "timezone=UTC"), []string{}
		inner := pgtest.Open(t, name, dsn)
		pgtest.Exec(t, inner, "CREATE TABLE t AS SELECT 'one' AS tenant")
		db := pgtest.Keep(t, sql.OpenDB(outerDriver{inner: inner.Driver(), dsn: dsn, failed: &failed}))
		var out strings.Builder
		stats, err := export.Query(ctx, &out, db, export.Options{}, "SELECT TENANT, to_timestamp($1)", 0)
		check(t, err)
		pgtest.Equal(t, "the rewritten query", out.String()+stats.Tag.String(), "one,1970-01-01 00:00:00+00\nSELECT 1")
		_, err = export.Query(ctx, &out, db, export.Options{}, "TABLE t")
		check(t, err)
		pgtest.Equal(t, "the failed queries", strings.Join(failed, "; "), "")

		_, err = export.Query(ctx, &out, db, export.Options{}, "DELETE FROM t WHERE tenant = TENANT RETURNING *")
		pgtest.Fails(t, err, "run the statement in a Tx")
		pgtest.Equal(t, "the rows left", pgtest.Value[int](t, inner, "SELECT count(*) FROM t"), 1)
	}
}

func TestTableSkipsConnectionsThatTheServerHasClosed(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	for _, name := range pgtest.Drivers {
		dsn := pgtest.DSN(t)
		db, admin := pgtest.Open(t, name, dsn), pgtest.Open(t, name, dsn)
		pgtest.Exec(t, admin, "CREATE TABLE t AS SELECT 1 AS n")
		db.SetMaxIdleConns(4)
		for _, conn := range []*sql.Conn{pgtest.Conn(t, db), pgtest.Conn(t, db), pgtest.Conn(t, db), pgtest.Conn(t, db)} {
			pgtest.Exec(t, admin, "SELECT pg_terminate_backend($1, 60000)", pgtest.Value[int](t, conn, "SELECT pg_backend_pid()"))
			check(t, conn.Close())
		}
		stats, err := export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: "t"})
		check(t, err)
		pgtest.Equal(t, "rows", stats.Rows, 1)
	}
}

// The server sends a notice while it parses, and reads the argument only once the client has taken that.
func TestLargeArgumentAndLargeNoticeDoNotDeadlock(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	config, err := pgx.ParseConfig(pgtest.DSN(t, "default_query_exec_mode=exec"))
	check(t, err)
	notices := 0
	config.OnNotice = func(*pgconn.PgConn, *pgconn.Notice) { notices++ }
	conn, err := pgx.ConnectConfig(ctx, config)
	check(t, err)
	defer conn.Close(ctx)
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var out strings.Builder
	large := strings.Repeat("x", 12<<20)
	_, err = pgxexport.Query(limited, &out, conn, export.Options{}, "SELECT length($1) AS "+large, large)
	check(t, err)
	pgtest.Equal(t, "the output", out.String(), "12582912\n")
	pgtest.Equal(t, "notices that the name is cut", notices, 1)
}

// Each layer waits for the same two seconds. The limit here only tells one such wait from two.
func TestStalledTableWaitsOnlyOnce(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	for name, settings := range map[string][]string{"pgtext-pq": nil, "pgtext-pgx": nil, "pgtext": {"default_query_exec_mode=simple_protocol"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := pgtest.NewProxy(t, pgtest.DSN(t))
			db := pgtest.Open(t, name, proxy.DSN, settings...)
			defer proxy.Close()
			pgtest.Exec(t, db, "CREATE VIEW v AS "+pgtest.Endless)
			cancellable, cancel := context.WithCancel(ctx)
			defer cancel()
			var cancelled time.Time
			stall := sync.OnceFunc(func() { proxy.Stalled.Store(true); cancelled = time.Now(); cancel() })
			_, err := export.Table(cancellable, pgtest.WriterFunc(func(p []byte) (int, error) { stall(); return len(p), nil }), db,
				export.Options{}, export.TableSpec{Name: "v"})
			pgtest.Fails(t, err, "context canceled")
			if waited := time.Since(cancelled); waited >= 2*source.Grace {
				t.Errorf("the export waited for %v", waited)
			}
		})
	}
}
