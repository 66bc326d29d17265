package tablescan_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/tablescan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

func (w *world) awaitReaders(table string, count int) {
	w.Helper()
	w.await(fmt.Sprintf("SELECT count(*) = %d FROM pg_locks WHERE granted AND relation = '%s'::regclass", count, table))
}

// awaitGivenUp returns a midway function that waits until a helper has come and gone, and left the leader alone.
// The pool must have a second connection, and must not keep it.
func (w *world) awaitGivenUp() func() {
	return func() {
		w.db.SetMaxIdleConns(0)
		pgtest.Eventually(w.T, "the helper to give up", func() bool { s := w.db.Stats(); return s.MaxIdleClosed > 0 && s.OpenConnections == 1 })
	}
}

func TestFewerConnectionsThanJobs(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN CONNECTION LIMIT 2")
		w.Run("CREATE TABLE t AS " + rows + "; GRANT SELECT ON t TO " + role)
		want := w.rowsOf("TABLE t")

		w.db.SetMaxOpenConns(2)
		stats := w.gives(want, export.TableSpec{Name: "t", Jobs: 4}, func() {
			w.awaitReaders("t", 2)
			pgtest.Eventually(w.T, "helpers to wait for the pool", func() bool { return w.db.Stats().WaitCount == 2 })
		})
		w.says("Notice with a small pool", stats.Notice, "only 2 of 4 connections")

		w.logInAs(role)
		first, second := pgtest.Conn(w.T, w.db), pgtest.Conn(w.T, w.db) // two that race can both be refused
		check(w.T, errors.Join(first.Close(), second.Close()))
		stats = w.gives(want, export.TableSpec{Name: "t", Jobs: 4}, func() {
			w.awaitReaders("t", 2)
			w.await("SELECT true FROM pg_sleep(0.2)") // all four have been started by now
			pgtest.Eventually(w.T, "helpers to be refused", func() bool { return w.db.Stats().OpenConnections == 2 })
		})
		w.says("Notice", stats.Notice, "only 2 of 4 connections")
		w.says("Notice", stats.Notice, "too many connections")
	})
}

// A helper that the server has answered is only slow, as on a busy machine, and says nothing of a pooler.
func TestSlowHelperIsNoNews(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS " + rows)
		importing, watcher := make(chan struct{}), newWorld(t, w.driver, w.dsn)
		holdUp := func(_ []string, a slog.Attr) slog.Attr {
			if strings.HasPrefix(a.Value.String(), "SET TRANSACTION SNAPSHOT") {
				close(importing)
				watcher.awaitReaders("t", 0)
			}
			return a
		}
		db, err := pgxtext.Open(w.dsn, pgtext.WithLogger(slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: holdUp}))))
		check(t, err)
		w.db = pgtest.Keep(t, db)
		stats := w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2}, func() {
			<-importing
			w.Run("SELECT pg_sleep(0.2)")
		})
		pgtest.Equal(t, "Notice", stats.Notice, "")
	})
}

// beforeQuery is a tracer of pgx's that is called before each statement is sent.
type beforeQuery func(sql string)

func (f beforeQuery) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	f(data.SQL)
	return ctx
}

func (beforeQuery) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// A pooler whose pool is full keeps BEGIN waiting. So does a busy machine, but not for long.
func TestOnlyALongWaitForBeginIsNews(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS " + rows)
		want, watcher := w.rowsOf("TABLE t"), newWorld(t, w.driver, w.dsn)
		noticeAfter := func(wait time.Duration) string {
			var begins atomic.Int64
			beginning := make(chan struct{})
			config, err := pgx.ParseConfig(w.dsn)
			check(t, err)
			config.Tracer = beforeQuery(func(sql string) {
				if strings.HasPrefix(sql, "begin") && begins.Add(1) == 2 {
					close(beginning)
					watcher.awaitReaders("t", 0)
				}
			})
			w.db = pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config))))
			return w.gives(want, export.TableSpec{Name: "t", Jobs: 2}, func() {
				<-beginning
				time.Sleep(wait)
			}).Notice
		}
		w.says("Notice after a long wait", noticeAfter(time.Second), "behind a pooler")

		started := time.Now()
		notice := noticeAfter(50 * time.Millisecond)
		if time.Since(started) < time.Second {
			pgtest.Equal(t, "Notice after a short wait", notice, "")
		}
	})
}

func TestConnectionsThatDifferAreLeftOut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, value, other string }{
		{"TimeZone", "Asia/Tokyo", "UTC"}, {"extra_float_digits", "1", "-5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Run("CREATE TABLE t AS SELECT *, to_timestamp(id), id / 7::float8 AS f FROM (" + rows + ") r")
				leader, helper := pgtest.Conn(t, w.db), pgtest.Conn(t, w.db)
				pgtest.Exec(t, leader, "SELECT set_config($1, $2, false)", c.name, c.value)
				pid := pgtest.Value[string](t, helper, "SELECT pg_backend_pid() FROM set_config($1, $2, false)", c.name, c.other)
				check(t, errors.Join(helper.Close(), leader.Close())) // the pool hands out its newest first

				w.Run(fmt.Sprintf("SET %s = '%s'", c.name, c.value))
				stats := w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2}, func() {
					// Until the helper has taken that connection, awaitGivenUp would close it as idle.
					w.await("SELECT query NOT LIKE '%FROM set_config($1%' FROM pg_stat_activity WHERE pid = " + pid)
					w.awaitGivenUp()()
				})
				w.says("Notice", stats.Notice, "a different "+c.name)
			})
		})
	}
}

func TestHelpersDoNotQueueBehindAlterTable(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t AS " + rows)
		w.db.SetMaxOpenConns(2)
		spare := pgtest.Conn(w.T, w.db) // keeps the helper out until the ALTER TABLE is queued
		var wait func()
		stats := w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2}, func() {
			wait = w.inBackground("ALTER TABLE t ADD more int")
			w.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 't'::regclass")
			pgtest.Eventually(w.T, "the helper to wait for the pool", func() bool { return w.db.Stats().WaitCount > 0 })
			check(w.T, spare.Close())
			w.awaitGivenUp()()
		})
		wait()
		w.says("Notice", stats.Notice, "ALTER TABLE is waiting")
	})
}

func TestFinishedLeaderLetsGo(t *testing.T) {
	inWorld(t, func(w *world) {
		// The leader waits in the first range until the helper has the second. The helper then stays in that one.
		w.Run(`CREATE TABLE t AS SELECT g AS id, repeat('x', 1900) FROM generate_series(1, 8) g;
			CREATE FUNCTION gate() RETURNS bool LANGUAGE sql AS
			$$SELECT pg_advisory_xact_lock_shared(hashtext(current_schema()), pg_backend_pid()) IS NOT NULL$$`)
		leader, helper := pgtest.Conn(t, w.db), pgtest.Conn(t, w.db)
		var keys []string
		for _, conn := range []*sql.Conn{leader, helper} {
			keys = append(keys, "(hashtext(current_schema()), "+pgtest.Value[string](t, conn, "SELECT pg_backend_pid()")+")")
			w.Run("SELECT pg_advisory_lock" + keys[len(keys)-1])
		}
		check(t, errors.Join(helper.Close(), leader.Close()))
		done := make(chan error)
		go func() {
			_, err := export.Table(ctx, io.Discard, w.db, export.Options{}, export.TableSpec{Name: "t", Where: "gate()", Jobs: 2, AlikeConnections: true})
			done <- err
		}()
		w.await("SELECT count(*) = 2 FROM pg_locks WHERE NOT granted AND pid IN (SELECT pid FROM pg_locks WHERE relation = 't'::regclass)")
		w.Run("SELECT pg_advisory_unlock" + keys[0])
		w.awaitReaders("t", 1)
		w.Run("SELECT pg_advisory_unlock_all()")
		check(t, <-done)
	})
}

func TestSettingsHoldOnEachConnectionAndDoNotStay(t *testing.T) {
	eachDriver(t, func(w *world) {
		reader := w.newRole("")
		login := w.newRole("LOGIN NOINHERIT IN ROLE " + reader)
		w.Run("CREATE TABLE t AS SELECT *, to_timestamp(id) FROM (" + rows + ") r; GRANT SELECT ON t TO " + reader + "; SET TimeZone = 'Asia/Kathmandu'")
		w.logInAs(login, "search_path=pg_catalog", "timezone=UTC")
		w.db.SetMaxIdleConns(3)
		w.alike = true
		const odd = `'; RESET ROLE; --\ "`
		spec := export.TableSpec{Name: "t", Jobs: 3, Where: "current_setting('app.odd') = $1", Args: []any{odd}, Settings: map[string]string{
			"ROLE": reader, "search_path": "pg_catalog, " + w.schema, "TimeZone": "Asia/Kathmandu", "app.odd": odd,
		}}
		stats := w.gives(w.rowsOf("TABLE t"), spec, func() { w.awaitReaders("t", 3) })
		pgtest.Equal(w.T, "Notice", stats.Notice, "")
		for range 3 {
			left := pgtest.Value[string](w.T, pgtest.Conn(w.T, w.db), `SELECT concat_ws('|', current_user, current_setting('TimeZone'),
				current_setting('search_path'), current_setting('app.odd', true), current_setting('lock_timeout'))`)
			pgtest.Equal(w.T, "what stays on a connection", left, login+"|UTC|pg_catalog||0")
		}

		w.refuses("cannot apply the settings", export.TableSpec{Name: "t", Settings: map[string]string{"no_such": "1"}})
		w.refuses("read-write mode", export.TableSpec{Name: "t", Settings: map[string]string{"transaction_read_only": "off"}})
		w.refuses("two values", export.TableSpec{Name: "t", Settings: map[string]string{"timezone": "UTC", "TimeZone": "CET"}})
	})
}

func TestOnlyIdleTimeoutsAreLifted(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN")
		w.Run("CREATE TABLE t AS SELECT 1 AS n; GRANT SELECT ON t TO " + role)
		names := strings.Fields(w.CSV("SELECT name FROM pg_settings WHERE name ~ '^(idle_in_transaction_session|transaction)_timeout'"))
		for _, name := range append(names, "statement_timeout") {
			w.Run("ALTER ROLE " + role + " SET " + name + " = '1h'")
		}
		w.logInAs(role)
		lifted := "current_setting('statement_timeout') = '1h'"
		for _, name := range names {
			lifted += " AND current_setting('" + name + "') = '0'"
		}
		w.gives("1\n", export.TableSpec{Name: "t", Where: lifted}, nil)

		tx, err := tablescan.Begin(ctx, w.db, tablescan.TxOptions{ReadWrite: true})
		check(w.T, err)
		defer tx.Close()
		pgtest.Exec(w.T, tx, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE") // which fails once there is a snapshot
		pgtest.Equal(w.T, lifted, pgtest.Value[bool](w.T, tx, "SELECT "+lifted), true)
		check(w.T, errors.Join(tx.CheckRelations(ctx), tx.Commit(), tx.Close()))
		pgtest.Equal(w.T, "connections in use", w.db.Stats().InUse, 0)

		w.refuses("statement_timeout", export.TableSpec{Name: "t", Where: "pg_sleep(60) IS NULL", Settings: map[string]string{"statement_timeout": "300"}})
	})
}

func TestCancellingEndsTheQueries(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t AS " + rows)
		for _, stalled := range []bool{false, true} {
			proxy := pgtest.NewProxy(w.T, w.dsn)
			db := pgtest.Open(w.T, w.driver, proxy.DSN)
			cancellable, cancel := context.WithCancel(ctx)
			done := make(chan error)
			go func() {
				_, err := export.Table(cancellable, io.Discard, db, export.Options{}, export.TableSpec{Name: "t", Where: "pg_sleep(3600) IS NULL", Jobs: 2})
				done <- err
			}()
			const readers = " FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid IN (SELECT pid FROM pg_locks WHERE relation = 't'::regclass)"
			w.await("SELECT count(*) = 2" + readers)
			proxy.Stalled.Store(stalled)
			cancel()
			hung := time.AfterFunc(30*time.Second, proxy.Close) // only so that a failure does not hang
			pgtest.Equal(w.T, "the error is the context's", errors.Is(<-done, context.Canceled), true)
			pgtest.Equal(w.T, "it returned while the network was still there", hung.Stop(), true)
			if stalled {
				w.Run("SELECT pg_terminate_backend(pid)" + readers)
			}
			w.awaitReaders("t", 0)
			pgtest.Equal(w.T, "connections in use", db.Stats().InUse, 0)
		}
	})
}

func TestSnapshotEndsWithItsContext(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t ()")
		cancellable, cancel := context.WithCancel(ctx)
		snapshot, err := export.HoldSnapshot(cancellable, w.db, "t")
		check(w.T, err)
		w.awaitReaders("t", 1)
		cancel()
		w.awaitReaders("t", 0)
		pgtest.Eventually(w.T, "the connection", func() bool { return w.db.Stats().InUse == 0 })
		check(w.T, snapshot.Close())
	})
}
