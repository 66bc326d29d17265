package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const someRows = "SELECT g, to_timestamp(g), repeat('x', g % 50) FROM generate_series(1, 2000) g"

func isError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func TestCancelAtAnyPointGivesAllRowsOrAnError(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	want := pgtest.NewOracle(t, dsn).CSV(someRows)
	withoutLeaks(t)
	eachSource(t, func(t *testing.T, source string) {
		p := openPool(t, source, dsn)
		for name, read := range p.readers() {
			// The limit grows until the whole read fits, so it passes through the connect, the zone check and the rows.
			for limit := time.Duration(0); ; limit += 50*time.Microsecond + limit/4 {
				limited, cancel := context.WithTimeout(ctx, limit)
				got, err := read(limited, someRows)
				if cancel(); err == nil {
					pgtest.Same(t, name+" reported as whole", got, want)
					break
				}
				if limit > time.Minute {
					t.Fatalf("%s never succeeds: %v", name, err)
				}
			}
		}
		p.stillUsable(t)
	})
}

func TestFailedExportReportsItsCauseAndFreesTheConnection(t *testing.T) {
	pgtest.Slow(t)
	withoutLeaks(t)
	eachSource(t, func(t *testing.T, source string) {
		p := openPool(t, source, pgtest.DSN(t))
		run := func(ctx context.Context, query string, w pgtest.WriterFunc) error {
			defer p.stillUsable(t)
			stats, err := p.export(ctx, w, query)
			pgtest.Equal(t, "tag", stats.Tag, pgtext.Tag{})
			return err
		}
		failing := func([]byte) (int, error) { return 0, io.ErrClosedPipe }
		isError(t, "a failed write", run(ctx, pgtest.Endless, failing), io.ErrClosedPipe)
		isError(t, "a failed last write", run(ctx, "SELECT 1", failing), io.ErrClosedPipe)
		isError(t, "a short write", run(ctx, "SELECT 1", func([]byte) (int, error) { return 1, nil }), io.ErrShortWrite)
		pgtest.Fails(t, run(ctx, "SELECT 1 / (90000 - g) FROM generate_series(1, 90000) g", io.Discard.Write), "division by zero")

		p.exec(t, "CREATE TABLE t (n int)")
		pgtest.Fails(t, run(ctx, "INSERT INTO t VALUES (1) RETURNING n", io.Discard.Write), "read-only")

		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		isError(t, "a blocked writer", run(cancellable, pgtest.Endless, func(b []byte) (int, error) {
			if cancel(); source != nativePgx {
				pgtest.Eventually(t, "the connection, while the writer blocks", func() bool { return p.inUse() == 0 })
			}
			return len(b), nil
		}), context.Canceled)

		defer func() { pgtest.Equal(t, "panic", recover(), any("boom")) }()
		t.Error(run(ctx, pgtest.Endless, func([]byte) (int, error) { panic("boom") }))
	})
}

// A query that sends nothing does not notice that its client has gone, so only a cancel request ends it.
func TestCancelledExportEndsItsQuery(t *testing.T) {
	withoutLeaks(t)
	eachSource(t, func(t *testing.T, source string) {
		for _, mode := range []string{"", "default_query_exec_mode=simple_protocol"} {
			if mode != "" && source == "pgtext-pq" {
				continue
			}
			dsn := pgtest.DSN(t)
			admin, p := pgtest.Open(t, "pgx", dsn), openPool(t, source, pgtest.With(dsn, mode))
			pid := strings.TrimSpace(p.mustCSV(t, "SELECT pg_backend_pid()"))
			sleeps := func() bool {
				return pgtest.Value[bool](t, admin, "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid = "+pid)
			}
			cancellable, cancel := context.WithCancel(ctx)
			done := make(chan error)
			go func() { _, err := p.csv(cancellable, "SELECT pg_sleep(3600)"); done <- err }()
			pgtest.Eventually(t, "the query to start", sleeps)
			cancel()
			isError(t, "the export", <-done, context.Canceled)
			pgtest.Eventually(t, "the query to end", func() bool { return !sleeps() })
		}
	})
}

// The test would hang if an export waited for the network.
func TestCancelEndsAnExportOnAStalledNetwork(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	for _, source := range allSources {
		for _, when := range []string{"connecting", "starting", "reading"} {
			t.Run(source+"/"+when, func(t *testing.T) {
				t.Parallel()
				proxy := pgtest.NewProxy(t, pgtest.DSN(t))
				p := openPool(t, source, proxy.DSN)
				defer proxy.Close() // before the pool, which may be waiting for it
				if when != "connecting" {
					p.mustCSV(t, "SELECT 1")
				}
				cancellable, cancel := context.WithCancel(ctx)
				defer cancel()
				stall := sync.OnceFunc(func() { proxy.Stalled.Store(true); time.AfterFunc(300*time.Millisecond, cancel) })
				if when != "reading" {
					stall()
				}
				_, err := p.export(cancellable, pgtest.WriterFunc(func(b []byte) (int, error) { stall(); return len(b), nil }), pgtest.Endless)
				isError(t, "the export", err, context.Canceled)
			})
		}
	}
}

func TestStatementTimeoutSaysHowToLiftIt(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	eachSource(t, func(t *testing.T, source string) {
		p := openPool(t, source, pgtest.DSN(t))
		p.exec(t, "SET statement_timeout = 100")
		_, err := p.csv(ctx, "SELECT pg_sleep(3600)")
		pgtest.Fails(t, err, "set statement_timeout to 0")
	})
}

func TestRollbackFailsARunningExport(t *testing.T) {
	withoutLeaks(t)
	eachDriver(t, func(t *testing.T, driver string) {
		p := openPool(t, driver, pgtest.DSN(t))
		tx, err := p.db.BeginTx(ctx, nil)
		check(t, err)
		rollBack := pgtest.WriterFunc(func(p []byte) (int, error) { _ = tx.Rollback(); return len(p), nil })
		if _, err := export.Query(ctx, rollBack, tx, export.Options{}, "SELECT generate_series(1, 200000)"); err == nil {
			t.Error("a cut-off export was reported as whole")
		}
		p.stillUsable(t)
	})
}

func TestTerminatedBackendFailsTheStatementWithoutARetry(t *testing.T) {
	withoutLeaks(t)
	eachSource(t, func(t *testing.T, source string) {
		dsn := pgtest.DSN(t)
		admin, p := pgtest.Open(t, "pgx", dsn), openPool(t, source, dsn)
		pid := strings.TrimSpace(p.mustCSV(t, "SELECT pg_backend_pid()"))
		terminate := pgtest.WriterFunc(func(p []byte) (int, error) {
			pgtest.Exec(t, admin, "SELECT pg_terminate_backend("+pid+")")
			return len(p), nil
		})
		if _, err := p.export(ctx, terminate, pgtest.Endless); err == nil {
			t.Error("a cut-off export was reported as whole")
		}
		p.stillUsable(t)

		// A sequence is not rolled back, so it counts how often a statement has run.
		pgtest.Exec(t, admin, "CREATE SEQUENCE runs")
		const suicide = "SELECT CASE g WHEN 1 THEN nextval('runs') > 0 WHEN 9000 THEN pg_terminate_backend(pg_backend_pid()) END FROM generate_series(1, 99000) g"
		if p.db == nil {
			return
		}
		ways := p.readers()
		delete(ways, "export") // it is read-only: see TestStatementIsNotRunAgainAfterALostConnection
		ways["Exec"] = func(ctx context.Context, query string) (string, error) {
			_, err := p.db.ExecContext(pgtext.CaptureTag(ctx, new(pgtext.Tag)), query)
			return "", err
		}
		for name, run := range ways {
			_, err := run(ctx, suicide)
			pgtest.Equal(t, name+" fails", err != nil, true)
		}
		pgtest.Equal(t, "runs", pgtest.Value[int](t, admin, "SELECT last_value FROM runs"), len(ways))
	})
}

func TestRestartFailsExportsAndLaterOnesFollowTheNewServer(t *testing.T) {
	pgtest.Slow(t)
	withoutLeaks(t)
	server, err := pgserver.Start(0, map[string]string{"TimeZone": "America/New_York"})
	check(t, err)
	defer server.Close()
	config, err := pgconn.ParseConfig(server.DSN)
	check(t, err)

	// The server stops once every source is in the middle of an export.
	pools := map[string]pool{}
	var started, exports sync.WaitGroup
	for _, source := range allSources {
		p := openPool(t, source, server.DSN)
		pools[source] = p
		started.Add(1)
		start := sync.OnceFunc(started.Done)
		exports.Go(func() {
			defer start()
			wait := pgtest.WriterFunc(func(b []byte) (int, error) { start(); started.Wait(); return len(b), nil })
			if stats, err := p.export(ctx, wait, pgtest.Endless); err == nil || stats.Bytes == 0 {
				t.Errorf("%s: a cut-off export gave %d bytes and the error %v", source, stats.Bytes, err)
			}
		})
	}
	started.Wait()
	check(t, server.Close())
	exports.Wait()

	again, err := pgserver.Start(uint32(config.Port), map[string]string{"TimeZone": "Asia/Kolkata"})
	check(t, err)
	defer again.Close()
	for source, p := range pools {
		for name, read := range p.readers() {
			got, err := read(ctx, "SELECT to_timestamp(0)")
			check(t, err)
			pgtest.Equal(t, source+": "+name+" after the restart", got, "1970-01-01 05:30:00+05:30\n")
		}
	}
}

func TestCutConnectionGivesAllRowsOrAnError(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=UTC")
	want := pgtest.NewOracle(t, dsn).CSV(someRows)
	withoutLeaks(t)
	eachSource(t, func(t *testing.T, source string) {
		proxy := pgtest.NewProxy(t, dsn)
		p := openPool(t, source, proxy.DSN)
		for name, read := range p.readers() {
			// Halving finds the least budget that succeeds, so the cuts close in on the last bytes of the result.
			low, high := int64(0), int64(1<<18)
			for high-low > 1 {
				p.dropIdle()
				proxy.Budget.Store((low + high) / 2)
				if got, err := read(ctx, someRows); err != nil {
					low = proxy.Budget.Load()
				} else {
					high = proxy.Budget.Load()
					pgtest.Same(t, name+" reported as whole", got, want)
				}
			}
			if high == 1<<18 {
				t.Errorf("%s never succeeded", name)
			}
		}
	})
}

func TestCrowdedPoolKeepsEachSessionsText(t *testing.T) {
	pgtest.Slow(t)
	zones := []string{"UTC", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "UTC+3"}
	dsn := pgtest.DSN(t)
	query := func(worker int) string {
		return fmt.Sprintf("SELECT g * %d, to_timestamp(g * 1e6), repeat('%[1]d', g %% 70), '%[1]d'::bytea FROM generate_series(1, 300) g", worker)
	}
	oracle := pgtest.NewOracle(t, dsn)
	var want [64]string
	for worker := range want {
		oracle.Run("SET TimeZone = '" + zones[worker%len(zones)] + "'")
		want[worker] = oracle.CSV(query(worker))
	}
	withoutLeaks(t)
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, dsn, "pgtext_values=bytes")
		db.SetMaxOpenConns(8)
		db.SetMaxIdleConns(8)
		once := func(worker int, r *rand.Rand) (got string, _ error) {
			conn, err := db.Conn(ctx)
			if err != nil {
				return "", err
			}
			defer conn.Close()
			if _, err := conn.ExecContext(ctx, "SET TimeZone = '"+zones[worker%len(zones)]+"'"); err != nil {
				return "", err
			}
			mode := oneOf(r, modes()...)
			inMode := pgtext.ContextWithMode(ctx, mode)
			var first, rest sql.NullString
			if err := conn.QueryRowContext(inMode, query(worker)).Scan(&first, &rest, &rest, &rest); err != nil || first.String != strconv.Itoa(worker) {
				return first.String, err // its rows were closed early
			}
			if mode != pgtext.Native && r.IntN(2) == 0 {
				return scanCSV(inMode, conn, query(worker))
			}
			var out strings.Builder
			_, err = export.Query(inMode, &out, conn, export.Options{}, query(worker))
			return out.String(), err
		}
		var workers sync.WaitGroup
		for worker := range want {
			workers.Go(func() {
				r := rand.New(rand.NewPCG(uint64(worker), 0))
				for range 4 {
					got, err := once(worker, r)
					pgtest.Equal(t, "error", err, nil)
					pgtest.Same(t, fmt.Sprint("worker ", worker), got, want[worker])
				}
			})
		}
		workers.Wait()
	})
}
