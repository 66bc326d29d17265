package conformance

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// These tests hold an export to what a new COPY would print, whatever ran on the connection before or beside it.

var execModes = []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"}

// eachWay runs a test on one connection of lib/pq, and of pgx in each of its modes.
func eachWay(t *testing.T, test func(t *testing.T, conn *sql.Conn)) {
	t.Run("pq", func(t *testing.T) {
		test(t, pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", pgtest.DSN(t, "timezone=UTC"))))
	})
	for _, mode := range execModes {
		t.Run(mode, func(t *testing.T) {
			test(t, pgtest.Conn(t, pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC"), "default_query_exec_mode="+mode)))
		})
	}
}

func TestExportIsParsedAfresh(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Exec(t, conn, "CREATE TABLE t AS SELECT 1 AS a")
		for _, c := range []struct{ query, before, change, after string }{
			{"SELECT '03/04/2020'::date", "2020-03-04\n", "SET DateStyle = 'ISO, DMY'", "2020-04-03\n"},
			{"VALUES('03/04/2020'::date)", "2020-04-03\n", "SET DateStyle = 'ISO, MDY'", "2020-03-04\n"},
			{"SELECT '2020-01-01 00:00'::timestamptz", "2020-01-01 00:00:00+00\n", "SET TimeZone = 'Asia/Tokyo'", "2020-01-01 00:00:00+09\n"},
			{"SELECT * FROM t", "1\n", "ALTER TABLE t ADD b date DEFAULT '2020-01-02'", "1,2020-01-02\n"},
			{"SELECT a FROM t", "1\n", "ALTER TABLE t ALTER a TYPE numeric(3, 1)", "1.0\n"},
		} {
			// The application has both prepared and run the same SQL.
			check(t, prepared(conn, c.query, func(*sql.Stmt) error {
				pgtest.Equal(t, "Scan of "+c.query, scanned(t, conn, c.query), c.before)
				pgtest.Equal(t, c.query, exported(t, conn, c.query), c.before)
				pgtest.Exec(t, conn, c.change)
				pgtest.Equal(t, c.query+" after "+c.change, exported(t, conn, c.query), c.after)
				return nil
			}))
		}
	})
}

func TestReusedCursorOrStatementNameGivesItsNewColumns(t *testing.T) {
	t.Parallel()
	t.Run("in a transaction", func(t *testing.T) { reuseNames(t, "BEGIN") })
	t.Run("outside one", func(t *testing.T) { reuseNames(t, "SELECT") })
}

func reuseNames(t *testing.T, first string) {
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Exec(t, conn, first)
		for query, define := range map[string]string{
			"/* all */ FETCH ALL FROM c": "CLOSE ALL; DECLARE c CURSOR WITH HOLD FOR ", "EXECUTE p": "PREPARE p AS ",
		} {
			var stmt *sql.Stmt
			for _, c := range [][2]string{{"1::int8", "1"}, {"'2020-01-02 03:04'::timestamp", "2020-01-02 03:04:00"}, {"1.5::float8", "1.5"}} {
				// Each way to read gets a new cursor, since it uses it up.
				with := func(what string, read func() string) {
					pgtest.Exec(t, conn, define+"SELECT "+c[0])
					pgtest.Equal(t, what+" of "+query, read(), c[1]+"\n")
					if query == "EXECUTE p" {
						pgtest.Exec(t, conn, "DEALLOCATE p")
					}
				}
				with("an export", func() string {
					var out strings.Builder
					_, err := export.Query(ctx, &out, conn, export.Options{}, query)
					check(t, err)
					return out.String()
				})
				with("Scan", func() string { return scanned(t, conn, query) })
				with("a prepared Scan", func() (text string) {
					if stmt == nil {
						var err error
						stmt, err = conn.PrepareContext(ctx, query)
						check(t, err)
					}
					check(t, stmt.QueryRowContext(ctx).Scan(&text))
					return text + "\n"
				})
			}
			check(t, stmt.Close())
		}
		pgtest.Exec(t, conn, "ROLLBACK")
	})
}

func TestSecondResultIsAnError(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Equal(t, "one statement", exported(t, conn, "SELECT ';select 2'; -- select 3"), ";select 2\n")
		_, err := export.Query(ctx, io.Discard, conn, export.Options{}, "select 1; select 2")
		if text := fmt.Sprint(err); !strings.Contains(text, "more than one result") && !strings.Contains(text, "multiple commands") {
			t.Errorf("got error %v", err)
		}
	})
}

// A hook runs a query of its own, with the context that it is given, before each of the application's.
type hook struct {
	*sql.DB
	t       *testing.T
	rewrite func(string) string
}

func (h hook) run(ctx context.Context) {
	var text string
	check(h.t, h.QueryRowContext(ctx, "SELECT 'from the hook'").Scan(&text))
	pgtest.Equal(h.t, "the hook's value", text, "from the hook")
}

func (h hook) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	h.run(ctx)
	return h.DB.QueryContext(ctx, h.rewrite(query), args...)
}

func (h hook) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	h.run(ctx)
	var same int // the export's own SQL too
	check(h.t, h.QueryRowContext(ctx, data.SQL).Scan(&same))
	return ctx
}

func (hook) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestHooksDoNotTakeOverAnExport(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	eachDriver(t, func(t *testing.T, driver string) {
		h := hook{pgtest.Open(t, driver, dsn), t, func(sql string) string { return sql + " /* traceparent='1' */" }}
		pgtest.Equal(t, "behind a wrapper", exported(t, h, "SELECT 7"), "7\n")

		h.rewrite = func(sql string) string { return strings.ReplaceAll(sql, "7", "8") }
		pgtest.Equal(t, "rewritten", exported(t, h, "SELECT 7"), "8\n")

		config, err := pgx.ParseConfig(dsn)
		check(t, err)
		config.Tracer = h
		traced := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config,
			stdlib.OptionBeforeConnect(func(ctx context.Context, _ *pgx.ConnConfig) error { h.run(ctx); return nil })))))
		var out strings.Builder
		stats, err := export.Query(ctx, &out, traced, export.Options{}, "SELECT generate_series(7, 8)")
		check(t, err)
		pgtest.Equal(t, "under a tracer", out.String()+stats.Tag.String(), "7\n8\nSELECT 2")
	})
}

func TestStatementWithoutAResultIsAnError(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Exec(t, conn, "BEGIN")
		for _, statement := range []string{"CREATE TABLE t AS SELECT 1 AS n", "SELECT 1 INTO u", "CREATE TABLE none AS TABLE t LIMIT 0", "DELETE FROM t", "-- nothing"} {
			_, err := export.Query(ctx, io.Discard, conn, export.Options{}, statement)
			pgtest.Fails(t, err, "returns no rows")
		}
		pgtest.Equal(t, "no columns and no rows", exported(t, conn, "SELECT FROM t"), "")
		pgtest.Equal(t, "no columns", exported(t, conn, "SELECT FROM u"), "\n")
		pgtest.Exec(t, conn, "ROLLBACK")
	})
}
