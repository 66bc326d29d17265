package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/pgserver"
	"github.com/pgtext/pgtext/internal/pgtest"
)

// eachDriverWithoutLeaks also checks that the test's goroutines have ended once its databases are closed.
func eachDriverWithoutLeaks(t *testing.T, test func(t *testing.T, driver string)) {
	before := goleak.IgnoreCurrent()
	eachDriver(t, test)
	var leak error
	defer func() { check(t, leak) }()
	pgtest.Eventually(t, "goroutines to end", func() bool { leak = goleak.Find(before); return leak == nil })
}

func stillUsable(t *testing.T, db *sql.DB) {
	t.Helper()
	pgtest.Eventually(t, "connections to come back", func() bool { return db.Stats().InUse == 0 })
	pgtest.Same(t, "the next export", exported(t, db, "SELECT 1"), "1\n")
}

const someRows = "SELECT g, to_timestamp(g), repeat('x', g % 50) FROM generate_series(1, 5000) g"

// readers are the two ways to read someRows as CSV.
var readers = map[string]func(context.Context, *sql.DB) (string, error){
	"Scan": func(ctx context.Context, db *sql.DB) (string, error) { return scanCSV(ctx, db, someRows) },
	"export": func(ctx context.Context, db *sql.DB) (string, error) {
		var out strings.Builder
		_, err := export.Query(ctx, &out, db, export.Options{}, someRows)
		return out.String(), err
	},
}

func TestCancelAtAnyPoint(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	want := pgtest.NewOracle(t, dsn).CSV(someRows)
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, dsn)
		for name, read := range readers {
			// The limit grows until the whole read fits, so it passes through the connect, the zone check and the rows.
			for limit := time.Duration(0); ; limit += 50*time.Microsecond + limit/8 {
				limited, cancel := context.WithTimeout(ctx, limit)
				got, err := read(limited, db)
				if cancel(); err == nil {
					pgtest.Same(t, name+" reported as whole", got, want)
					break
				}
				if limit > time.Minute {
					t.Fatalf("%s never succeeds: %v", name, err)
				}
			}
		}
		stillUsable(t, db)
	})
}

func TestExportStopsEarly(t *testing.T) {
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		db.SetMaxOpenConns(1)
		run := func(ctx context.Context, query string, w pgtest.WriterFunc) error {
			defer stillUsable(t, db)
			stats, err := export.Query(ctx, w, db, export.Options{}, query)
			pgtest.Equal(t, "tag", stats.Tag, pgtext.Tag{})
			return err
		}
		is := func(what string, err, want error) {
			if !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", what, err, want)
			}
		}
		failing := func([]byte) (int, error) { return 0, io.ErrClosedPipe }
		is("a failed write", run(ctx, pgtest.Endless, failing), io.ErrClosedPipe)
		is("a failed last write", run(ctx, "SELECT 1", failing), io.ErrClosedPipe)
		is("a short write", run(ctx, "SELECT 1", func([]byte) (int, error) { return 1, nil }), io.ErrShortWrite)
		pgtest.Fails(t, run(ctx, "SELECT 1 / (90000 - g) FROM generate_series(1, 90000) g", io.Discard.Write), "division by zero")

		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		is("a blocked writer", run(cancellable, pgtest.Endless, func(p []byte) (int, error) {
			cancel()
			pgtest.Eventually(t, "the connection, while the writer blocks", func() bool { return db.Stats().InUse == 0 })
			return len(p), nil
		}), context.Canceled)

		defer func() { pgtest.Equal(t, "panic", recover(), any("boom")) }()
		t.Error(run(ctx, pgtest.Endless, func([]byte) (int, error) { panic("boom") }))
	})
}

func TestRollbackDuringExport(t *testing.T) {
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		rollBack := pgtest.WriterFunc(func(p []byte) (int, error) { _ = tx.Rollback(); return len(p), nil })
		if _, err := export.Query(ctx, rollBack, tx, export.Options{}, "SELECT generate_series(1, 200000)"); err == nil {
			t.Error("a cut-off export was reported as whole")
		}
		stillUsable(t, db)
	})
}

func TestTerminatedBackend(t *testing.T) {
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		dsn := pgtest.DSN(t)
		admin, db := pgtest.Open(t, "pgx", dsn), pgtest.Open(t, driver, dsn)
		pid := pgtest.Value[int](t, db, "SELECT pg_backend_pid()")
		terminate := pgtest.WriterFunc(func(p []byte) (int, error) {
			pgtest.Exec(t, admin, "SELECT pg_terminate_backend($1)", pid)
			return len(p), nil
		})
		if _, err := export.Query(ctx, terminate, db, export.Options{}, pgtest.Endless); err == nil {
			t.Error("a cut-off export was reported as whole")
		}
		stillUsable(t, db)

		// A sequence is not rolled back, so it counts how often a statement has run.
		pgtest.Exec(t, admin, "CREATE SEQUENCE runs")
		const suicide = "SELECT CASE g WHEN 1 THEN nextval('runs') > 0 WHEN 9000 THEN pg_terminate_backend(pg_backend_pid()) END FROM generate_series(1, 99000) g"
		var tag pgtext.Tag
		_, execErr := db.ExecContext(pgtext.CaptureTag(ctx, &tag), suicide)
		_, scanErr := scanCSV(ctx, db, suicide)
		_, exportErr := export.Query(ctx, io.Discard, db, export.Options{}, suicide)
		if execErr == nil || scanErr == nil || exportErr == nil {
			t.Errorf("want three errors: %v, %v, %v", execErr, scanErr, exportErr)
		}
		pgtest.Equal(t, "runs", pgtest.Value[int](t, admin, "SELECT last_value FROM runs"), 3)
	})
}

func TestServerRestart(t *testing.T) {
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		server, err := pgserver.Start(0, map[string]string{"TimeZone": "America/New_York"})
		check(t, err)
		defer server.Close()
		config, err := pgconn.ParseConfig(server.DSN)
		check(t, err)
		db := pgtest.Open(t, driver, server.DSN)
		stop := pgtest.WriterFunc(func(p []byte) (int, error) { return len(p), server.Close() })
		if _, err := export.Query(ctx, stop, db, export.Options{}, pgtest.Endless); err == nil {
			t.Error("a cut-off export was reported as whole")
		}

		again, err := pgserver.Start(uint32(config.Port), map[string]string{"TimeZone": "Asia/Kolkata"})
		check(t, err)
		defer again.Close()
		agrees(t, "after the restart", db, "SELECT to_timestamp(0)", "1970-01-01 05:30:00+05:30\n")
	})
}

// cutter is a proxy to the test's server that closes a connection once budget bytes have come from the server.
func cutter(t *testing.T, dsn string, budget *atomic.Int64) string {
	config, err := pgconn.ParseConfig(dsn)
	check(t, err)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			network, address := pgconn.NetworkAddress(config.Host, config.Port)
			server, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				_ = client.Close()
				continue
			}
			pass := func(to io.Writer, from io.Reader) {
				_, _ = io.Copy(to, from)
				_, _ = client.Close(), server.Close()
			}
			go pass(server, client)
			go pass(client, io.LimitReader(server, budget.Load()))
		}
	}()
	return fmt.Sprintf("host=127.0.0.1 port=%d sslmode=disable user=%s password='%s' dbname=%s timezone=UTC",
		listener.Addr().(*net.TCPAddr).Port, config.User, config.Password, config.Database)
}

func TestConnectionCutInMidRow(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=UTC")
	want := pgtest.NewOracle(t, dsn).CSV(someRows)
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
		var budget atomic.Int64
		db := pgtest.Open(t, driver, cutter(t, dsn, &budget))
		db.SetMaxIdleConns(0)
		for name, read := range readers {
			// Halving finds the least budget that succeeds, so the cuts close in on the last bytes of the result.
			low, high := int64(0), int64(1<<20)
			for high-low > 1 {
				budget.Store((low + high) / 2)
				if got, err := read(ctx, db); err != nil {
					low = budget.Load()
				} else {
					high = budget.Load()
					pgtest.Same(t, name+" reported as whole", got, want)
				}
			}
			if high == 1<<20 {
				t.Errorf("%s never succeeded", name)
			}
		}
	})
}

func TestCrowdedPool(t *testing.T) {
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
	eachDriverWithoutLeaks(t, func(t *testing.T, driver string) {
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
				for range 8 {
					got, err := once(worker, r)
					pgtest.Equal(t, "error", err, nil)
					pgtest.Same(t, fmt.Sprint("worker ", worker), got, want[worker])
				}
			})
		}
		workers.Wait()
	})
}
