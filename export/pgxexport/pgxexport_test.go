package pgxexport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The tests of exactness and of faults in internal/testing/conformance run over this package too.

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check
)

func openPool(t *testing.T, dsn string, configure func(*pgxpool.Config)) *pgxpool.Pool {
	config, err := pgxpool.ParseConfig(dsn)
	check(t, err)
	if configure != nil {
		configure(config)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func acquire(t *testing.T, pool *pgxpool.Pool) *pgxpool.Conn {
	conn, err := pool.Acquire(ctx)
	check(t, err)
	t.Cleanup(conn.Release)
	return conn
}

func query(t *testing.T, db pgxexport.Queryer, sql string, args ...any) string {
	t.Helper()
	var out strings.Builder
	_, err := pgxexport.Query(ctx, &out, db, export.Options{}, sql, args...)
	check(t, err)
	return out.String()
}

func TestEveryQueryer(t *testing.T) {
	pool := openPool(t, pgtest.DSN(t, "timezone=Asia/Kolkata"), nil)
	tx, err := pool.Begin(ctx)
	check(t, err)
	defer tx.Rollback(ctx)
	nested, err := tx.Begin(ctx)
	check(t, err)
	conn := acquire(t, pool)
	for _, db := range []pgxexport.Queryer{pool, conn, conn.Conn(), tx, nested} {
		const want = "1970-01-01 05:30:01+05:30,\"{1,2}\"\n"
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
			what := fmt.Sprintf("%T, %v", db, mode)
			pgtest.Equal(t, what, query(t, db, "SELECT to_timestamp($1), $2::int[]", mode, 1, []int{1, 2}), want)
			pgtest.Equal(t, what+", by name", query(t, db, "SELECT to_timestamp(@s), @a::int[]", mode, pgx.NamedArgs{"s": 1, "a": []int{1, 2}}), want)
		}
	}
	pgtest.Equal(t, "connections in use", pool.Stat().AcquiredConns(), 2)

	_, err = conn.Conn().Prepare(ctx, "by_name", "SELECT to_timestamp($1)")
	check(t, err)
	pgtest.Equal(t, "a statement's name", query(t, conn, "by_name", 1), "1970-01-01 05:30:01+05:30\n")

	_, err = pgxexport.Query(ctx, io.Discard, struct{ *pgxpool.Pool }{pool}, export.Options{}, "SELECT 1")
	pgtest.Fails(t, err, "want a *pgx.Conn")
	_, err = pgxexport.Query(ctx, io.Discard, pool, export.Options{}, "SELECT $1::int")
	pgtest.Fails(t, err, "expected 1 arguments, got 0")
	pgtest.Equal(t, "connections in use after an error", pool.Stat().AcquiredConns(), 2)
}

func TestTransaction(t *testing.T) {
	pool := openPool(t, pgtest.DSN(t), nil)
	tx, err := pool.Begin(ctx)
	check(t, err)
	_, err = tx.Exec(ctx, "SET LOCAL app.tenant = 'a'; CREATE TABLE t AS SELECT 1")
	check(t, err)
	pgtest.Equal(t, "its setting and its rows", query(t, tx, "SELECT current_setting('app.tenant'), * FROM t"), "a,1\n")

	_, err = pgxexport.Query(ctx, io.Discard, tx, export.Options{}, "SELECT 1 / (90000 - g) FROM generate_series(1, 90000) g")
	pgtest.Fails(t, err, "division by zero")
	pgtest.Equal(t, "pgx knows that it has failed", tx.Commit(ctx), pgx.ErrTxCommitRollback)

	_, err = pgxexport.Query(ctx, io.Discard, tx, export.Options{}, "SELECT 1")
	pgtest.Equal(t, "once it has ended", err, pgx.ErrTxClosed)
}

type tracer struct {
	mu     sync.Mutex
	events []string
}

type traceKey struct{}

func (tr *tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	return context.WithValue(ctx, traceKey{}, fmt.Sprint(data.SQL, data.Args))
}

func (tr *tracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.events = append(tr.events, fmt.Sprint(ctx.Value(traceKey{}), "|", data.CommandTag, "|", data.Err != nil))
}

func TestTracerSeesTheQuery(t *testing.T) {
	var tr tracer
	pool := openPool(t, pgtest.DSN(t, "timezone=America/New_York"), func(c *pgxpool.Config) { c.ConnConfig.Tracer = &tr })
	query(t, pool, "SELECT now(), $1::int", 7)
	for _, sql := range []string{"SELECT missing", "SELECT 1 / (g - 1) FROM generate_series(1, 1) g", pgtest.Endless} {
		_, err := pgxexport.Query(ctx, pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), pool, export.Options{}, sql)
		pgtest.Equal(t, sql+" fails", err != nil, true)
	}
	pgtest.Same(t, "events", strings.Join(tr.events, "\n"), "SELECT now(), $1::int[7]|SELECT 1|false\nSELECT missing[]||true\n"+
		"SELECT 1 / (g - 1) FROM generate_series(1, 1) g[]||true\n"+pgtest.Endless+"[]||true")
}

// The rows are read past pgx, which must still hear all else that the server says.
func TestPgxStaysInStep(t *testing.T) {
	pgtest.Slow(t)
	for name, configure := range map[string]func(*pgx.ConnConfig){
		"pgx's Frontend": func(*pgx.ConnConfig) {},
		"another Frontend": func(c *pgx.ConnConfig) {
			c.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend { return pgproto3.NewFrontend(io.MultiReader(r), w) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			dsn, notices := pgtest.DSN(t, "timezone=UTC"), 0
			conn := acquire(t, openPool(t, dsn, func(c *pgxpool.Config) {
				configure(c.ConnConfig)
				c.ConnConfig.OnNotice = func(*pgconn.PgConn, *pgconn.Notice) { notices++ }
			})).Conn()
			_, err := conn.Exec(ctx, `LISTEN pgxexport_test; CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS
				$$ BEGIN IF n % 1000 = 0 THEN RAISE NOTICE '%', repeat('x', n * 10); END IF; RETURN n; END $$`)
			check(t, err)
			const noisy = "SELECT noisy(g), to_timestamp(g) FROM generate_series(1, 40000) g"
			pgtest.Same(t, "rows between notices", query(t, conn, noisy), pgtest.NewOracle(t, dsn).CSV(noisy))
			pgtest.Equal(t, "notices", notices, 40)

			check(t, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
				query(t, tx, "SELECT set_config('TimeZone', 'Asia/Tokyo', false)")
				pgtest.Equal(t, "the new setting", conn.PgConn().ParameterStatus("TimeZone"), "Asia/Tokyo")
				return nil
			}))

			// A notification that comes during an export is sent behind its last row.
			payload, other := dsn[len(dsn)-20:], pgtest.Open(t, "pgx", dsn)
			var nestedErr error
			meddling := pgtest.WriterFunc(func(p []byte) (int, error) {
				if nestedErr == nil {
					_, nestedErr = conn.Exec(ctx, "SELECT 1")
					pgtest.Exec(t, other, "SELECT pg_notify('pgxexport_test', $1)", payload)
				}
				return len(p), nil
			})
			stats, err := pgxexport.Query(ctx, meddling, conn, export.Options{}, "SELECT generate_series(1, 500000)")
			check(t, err)
			pgtest.Fails(t, nestedErr, "conn busy")
			pgtest.Equal(t, "rows", stats.Rows, 500000)
			soon, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			for found := false; !found; {
				notification, err := conn.WaitForNotification(soon)
				check(t, err)
				found = notification.Payload == payload
			}
			check(t, conn.Ping(ctx))
		})
	}
}

func TestTable(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run("CREATE TABLE t AS SELECT g, to_timestamp(g * 1e4), repeat('x', 100) FROM generate_series(1, 30000) g")
	sorted := func(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
	for _, size := range []int32{1, 4} {
		var tr tracer
		pool := openPool(t, dsn, func(c *pgxpool.Config) { c.MaxConns, c.ConnConfig.Tracer = size, &tr })
		var out strings.Builder
		_, err := pgxexport.Table(ctx, &out, pool, export.Options{}, export.TableSpec{Name: "t", Jobs: 3, Where: "g > $1", Args: []any{5}})
		check(t, err)
		pgtest.Same(t, fmt.Sprint("a pool of ", size), sorted(out.String()), sorted(oracle.CSV("SELECT * FROM t WHERE g > 5")))
		pgtest.Equal(t, "the tracer saw the rows' query", slices.ContainsFunc(tr.events, func(e string) bool { return strings.Contains(e, "g > $1") }), true)
		pgtest.Eventually(t, "the connections", func() bool { return pool.Stat().AcquiredConns() == 0 })

		_, err = pgxexport.Table(ctx, pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), pool, export.Options{}, export.TableSpec{Name: "t", Jobs: 3})
		pgtest.Equal(t, "a failed write", errors.Is(err, io.ErrClosedPipe), true)
		pgtest.Eventually(t, "the connections after it", func() bool { return pool.Stat().AcquiredConns() == 0 })
	}
}
