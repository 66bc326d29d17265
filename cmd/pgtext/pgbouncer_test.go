//go:build unix && pgbouncer

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// In transaction mode the next client gets the same server connection, so each export must leave nothing on it.
func TestThroughPgBouncer(t *testing.T) {
	server, err := pgconn.ParseConfig(pgtest.ServerDSN())
	check(t, err)
	target := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", server.Host, server.Port, server.Database, server.User)
	if server.Password != "" {
		target += " password='" + server.Password + "'"
	}
	pooled, wait, err := pgserver.StartPgBouncer(t.Context(), t.TempDir(), target)
	check(t, err)
	t.Cleanup(wait)

	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT g AS n, to_timestamp(g) AS at, repeat('x', 400) FROM generate_series(1, 5000) g")
	s.oracle.Run(splitWithAFunction)
	schema := strings.TrimSpace(s.oracle.CSV("SELECT current_schema"))
	sorted := func(rows string) string { return strings.Join(slices.Sorted(strings.Lines(rows)), "") }
	for _, driver := range drivers {
		run := func(wantCode int, wantStderr string, args ...string) string {
			t.Helper()
			return s.expect(wantCode, wantStderr, append([]string{"export", "-d", pooled, "--driver", driver,
				"--no-header", "--timezone", "UTC", "--setting", "search_path=" + schema}, args...)...)
		}
		run(0, "one connection", "-t", "wide", "--where", "n > lowest()", "-j", "2")
		for range 2 {
			pgtest.Same(t, driver+", a table", sorted(run(0, "", "-t", "t", "-j", "4")), sorted(s.oracle.CSV("TABLE t")))
			pgtest.Same(t, driver+", statements", run(0, "", "-c", "SET TimeZone = 'Asia/Tokyo'; SELECT at, ';' FROM t WHERE n = $1", "--param", "1"),
				"1970-01-01 09:00:01+09,;\n")
			run(exitFailed, "division by zero", "-c", "SET geqo = off; DO $$BEGIN PERFORM 1/0; END$$; SELECT 1")
			run(0, "1 row", "--read-write", "-c", "CREATE TEMP TABLE x ON COMMIT DROP AS SELECT 1; TABLE x")
			run(0, "5000 rows in 2 files", "--schema", schema, "-j", "2", "--max-rows", "3000", "-o", "{table}-{part}.csv", "--manifest", "m.json")
		}

		// A cancel request that is left unanswered would crash PgBouncer 1.18, and so fail all that follows.
		sleep := "SELECT pg_sleep(60) AS " + schema
		for range 8 {
			cmd := s.command("export", "-d", pooled, "--driver", driver, "-c", sleep)
			check(t, cmd.Start())
			running := func() string {
				return s.oracle.CSV("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '" + sleep + "%'")
			}
			pgtest.Eventually(t, "the query to start", func() bool { return running() == "1\n" })
			check(t, cmd.Process.Signal(os.Interrupt))
			_, code := s.wait(cmd)
			pgtest.Equal(t, "the exit status", code, exitInterrupted)
			pgtest.Eventually(t, "the query to end", func() bool { return running() == "0\n" })
		}

		// Two open transactions hold both of the pooler's connections.
		first, second := pgtest.NewOracle(t, pooled), pgtest.NewOracle(t, pooled)
		for _, next := range []pgtest.Oracle{first, second} {
			next.Run("BEGIN")
			left := next.CSV("SELECT statement FROM pg_prepared_statements UNION ALL SELECT name FROM pg_settings " +
				"WHERE source = 'session' AND name IN ('search_path', 'geqo', 'idle_in_transaction_session_timeout')")
			pgtest.Equal(t, driver+" leaves on the connection", left, "")
		}
		first.Run("COMMIT")
		second.Run("COMMIT")
	}
}
