package source_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var failingWriter = pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })

// cancelledWhileWriting returns a context, and a writer that ends it.
func cancelledWhileWriting() (context.Context, io.Writer) {
	cancellable, cancel := context.WithCancel(ctx)
	return cancellable, pgtest.WriterFunc(func(p []byte) (int, error) {
		cancel()
		return len(p), nil
	})
}

// eachPool runs a test on a pool of that size: over each driver, and on connections that a pgxpool lends.
func eachPool(t *testing.T, size int, test func(t *testing.T, db *sql.DB)) {
	t.Parallel()
	for _, name := range append([]string{"pgxpool"}, pgtest.Drivers...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := pgtest.DSN(t, "timezone=UTC")
			var db *sql.DB
			if name == "pgxpool" {
				config, err := pgxpool.ParseConfig(dsn)
				check(t, err)
				config.MaxConns = int32(size)
				pool, err := pgxpool.NewWithConfig(ctx, config)
				check(t, err)
				t.Cleanup(pool.Close)
				db = pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetPoolConnector(pool))))
				db.SetMaxIdleConns(0)
			} else {
				db = pgtest.Open(t, name, dsn)
			}
			db.SetMaxOpenConns(size)
			test(t, db)
		})
	}
}

// abandonments are the ways to give up a query, each with the error that it must return.
var abandonments = []struct {
	name string
	run  func(db *sql.DB) error
	want error
}{
	{"a failed writer", func(db *sql.DB) error {
		_, err := export.Query(ctx, failingWriter, db, export.Options{}, pgtest.Endless)
		return err
	}, io.ErrClosedPipe},
	{"a cancelled export", func(db *sql.DB) error {
		ctx, w := cancelledWhileWriting()
		_, err := export.Query(ctx, w, db, export.Options{}, pgtest.Endless)
		return err
	}, context.Canceled},
	{"a failed writer in a Tx", func(db *sql.DB) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		_, err = export.Query(ctx, failingWriter, tx, export.Options{}, pgtest.Endless)
		return err
	}, io.ErrClosedPipe},
	{"a failed writer on a Conn", func(db *sql.DB) error {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = export.Query(ctx, failingWriter, conn, export.Options{}, pgtest.Endless)
		return err
	}, io.ErrClosedPipe},
	{"a table with a failed writer", func(db *sql.DB) error {
		_, err := export.Table(ctx, failingWriter, db, export.Options{}, export.TableSpec{Name: "t", Jobs: 2})
		return err
	}, io.ErrClosedPipe},
	{"a cancelled table", func(db *sql.DB) error {
		ctx, w := cancelledWhileWriting()
		_, err := export.Table(ctx, w, db, export.Options{}, export.TableSpec{Name: "t", Jobs: 2})
		return err
	}, context.Canceled},
	{"a cancelled Scan", func(db *sql.DB) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		rows, err := db.QueryContext(ctx, pgtest.Endless)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			cancel()
		}
		return errors.Join(rows.Err(), ctx.Err()) // lib/pq may give the server's error alone
	}, context.Canceled},
}

const (
	poolTable     = "CREATE UNLOGGED TABLE t AS SELECT g, to_timestamp(g), repeat('x', 200) FROM generate_series(1, 20000) g"
	poolTableRows = 20000
)

func TestClosedConnectionStaysOutOfThePool(t *testing.T) {
	eachPool(t, 1, func(t *testing.T, db *sql.DB) {
		for _, a := range abandonments {
			if strings.Contains(a.name, "table") {
				continue // its export may open another connection, which is sound
			}
			before := pgtest.Value[int](t, db, "SELECT pg_backend_pid()")
			if err := a.run(db); !errors.Is(err, a.want) {
				t.Errorf("%s: got %v, want %v", a.name, err, a.want)
			}
			pgtest.Eventually(t, "the connection", func() bool { return db.Stats().InUse == 0 })
			// database/sql replaces a dead connection without a word, so it shows only as another backend.
			if db.Stats().Idle > 0 {
				pgtest.Equal(t, "the pool's backend after "+a.name, pgtest.Value[int](t, db, "SELECT pg_backend_pid()"), before)
			}
		}
	})
}

// This test is for the race detector too.
func TestNoBystanderFails(t *testing.T) {
	eachPool(t, 3, func(t *testing.T, db *sql.DB) {
		pgtest.Exec(t, db, poolTable)
		bystanders := map[string]func() (rows int64, _ error){
			"Scan": func() (rows int64, _ error) {
				var at string
				err := db.QueryRowContext(ctx, "SELECT now(), $1::int", poolTableRows).Scan(&at, &rows)
				return rows, err
			},
			"Scan in a Tx": func() (rows int64, _ error) {
				tx, err := db.BeginTx(ctx, nil)
				if err != nil {
					return 0, err
				}
				err = tx.QueryRowContext(ctx, "SELECT max(g) FROM t").Scan(&rows)
				return rows, errors.Join(err, tx.Commit())
			},
			"a query's export": func() (int64, error) {
				stats, err := export.Query(ctx, io.Discard, db, export.Options{}, "SELECT g FROM t")
				return stats.Rows, err
			},
			"a table's export": func() (int64, error) {
				stats, err := export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: "t", Jobs: 2})
				return stats.Rows, err
			},
		}

		running, stop := context.WithCancel(ctx)
		var watching, abandoning sync.WaitGroup
		for name, run := range bystanders {
			watching.Go(func() {
				for done := false; !done; done = running.Err() != nil {
					if rows, err := run(); err != nil || rows != poolTableRows {
						t.Errorf("%s: got %d rows and the error %v", name, rows, err)
					}
				}
			})
		}
		for _, a := range abandonments {
			abandoning.Go(func() {
				for range 6 {
					if err := a.run(db); !errors.Is(err, a.want) {
						t.Errorf("%s: got %v, want %v", a.name, err, a.want)
					}
				}
			})
		}
		abandoning.Wait()
		stop()
		watching.Wait()
		pgtest.Eventually(t, "the connections", func() bool { return db.Stats().InUse == 0 })
	})
}
