package conformance

import (
	"context"
	"database/sql"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/goleak"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// nativePgx names the source that is package pgxexport, beside the names of the wrapped drivers.
const nativePgx = "pgxexport"

var allSources = append([]string{nativePgx}, pgtest.Drivers...)

// A pool is a pool of connections of any source.
type pool struct {
	db     *sql.DB // nil for native pgx
	native *pgxpool.Pool
}

// openPool opens a pool of at most one connection, so that a test knows which one it gets.
func openPool(t *testing.T, source, dsn string) pool {
	if source != nativePgx {
		db := pgtest.Open(t, source, dsn)
		db.SetMaxOpenConns(1)
		return pool{db: db}
	}
	native, err := pgxpool.New(ctx, pgtest.With(dsn, "pool_max_conns=1"))
	check(t, err)
	t.Cleanup(native.Close)
	return pool{native: native}
}

func (p pool) export(ctx context.Context, w io.Writer, query string) (export.Stats, error) {
	if p.db == nil {
		return pgxexport.Query(ctx, w, p.native, export.Options{}, query)
	}
	return export.Query(ctx, w, p.db, export.Options{}, query)
}

func (p pool) csv(ctx context.Context, query string) (string, error) {
	var out strings.Builder
	_, err := p.export(ctx, &out, query)
	return out.String(), err
}

func (p pool) mustCSV(t *testing.T, query string) string {
	t.Helper()
	text, err := p.csv(ctx, query)
	check(t, err)
	return text
}

func (p pool) exec(t *testing.T, sql string) {
	t.Helper()
	if p.db != nil {
		pgtest.Exec(t, p.db, sql)
		return
	}
	_, err := p.native.Exec(ctx, sql)
	check(t, err)
}

func (p pool) inUse() int {
	if p.db == nil {
		return int(p.native.Stat().AcquiredConns())
	}
	return p.db.Stats().InUse
}

// dropIdle closes the connection if it is not in use.
func (p pool) dropIdle() {
	if p.db == nil {
		p.native.Reset()
		return
	}
	p.db.SetMaxIdleConns(0)
	p.db.SetMaxIdleConns(1)
}

func (p pool) stillUsable(t *testing.T) {
	t.Helper()
	pgtest.Eventually(t, "connections to come back", func() bool { return p.inUse() == 0 })
	pgtest.Same(t, "the next export", p.mustCSV(t, "SELECT 1"), "1\n")
}

// readers returns the ways to read a query as CSV.
func (p pool) readers() map[string]func(context.Context, string) (string, error) {
	readers := map[string]func(context.Context, string) (string, error){"export": p.csv}
	if p.db != nil {
		readers["Scan"] = func(ctx context.Context, query string) (string, error) { return scanCSV(ctx, p.db, query) }
	}
	return readers
}

func eachSource(t *testing.T, test func(t *testing.T, source string)) {
	for _, source := range allSources {
		t.Run(source, func(t *testing.T) { test(t, source) })
	}
}

// withoutLeaks checks, at the end of the test, that the goroutines it started have ended.
func withoutLeaks(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() {
		var leak error
		defer func() { check(t, leak) }()
		pgtest.Eventually(t, "goroutines to end", func() bool { leak = goleak.Find(before); return leak == nil })
	})
}

// exportedNatively exports with pgxexport, in the session of db. ok is false unless db is a pool or a connection of pgx.
func exportedNatively(t testing.TB, db export.Queryer, query string, args ...any) (text string, ok bool) {
	t.Helper()
	conn, _ := db.(*sql.Conn)
	if pool, isPool := db.(*sql.DB); isPool {
		var err error
		conn, err = pool.Conn(ctx)
		check(t, err)
		defer conn.Close()
	}
	if conn == nil {
		return "", false
	}
	var out strings.Builder
	check(t, conn.Raw(func(driverConn any) (err error) {
		var std *stdlib.Conn
		if std, ok = pgtext.Unwrap(driverConn).(*stdlib.Conn); ok {
			_, err = pgxexport.Query(ctx, &out, std.Conn(), export.Options{}, query, args...)
		}
		return err
	}))
	return out.String(), ok
}
