// Package pgtest is what the tests against a real PostgreSQL share.
package pgtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// Drivers are the names of the wrapped drivers. The test's package must import pgxtext and pqtext.
var Drivers = []string{"pgtext-pgx", "pgtext-pq"}

// ServerDSN returns the server's connection string as it was given.
func ServerDSN() string { return serverDSN }

// DSN returns a connection string with a schema of the test's own on the search path, and the settings key=value.
func DSN(t testing.TB, settings ...string) string {
	t.Helper()
	schema := "pgtext_" + strings.ToLower(rand.Text())
	admin(t, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { admin(t, "DROP SCHEMA "+schema+" CASCADE") })
	return With(dsn.With(serverDSN, "search_path", schema), settings...)
}

// idleAdmin keeps a connection between calls of admin, since starting a backend costs more than most tests.
var idleAdmin = make(chan *pgconn.PgConn, 1)

func admin(t testing.TB, sql string) {
	t.Helper()
	ctx := context.Background()
	var conn *pgconn.PgConn
	var err error
	select {
	case conn = <-idleAdmin:
	default:
		conn, err = pgconn.Connect(ctx, serverDSN)
		Check(t, err)
	}
	// After a slow write pgx leaves a goroutine reading, which a test for leaks would find. SyncConn ends it.
	if err = errors.Join(conn.Exec(ctx, "SET lock_timeout = '20s';"+sql).Close(), conn.SyncConn(ctx)); err == nil {
		select {
		case idleAdmin <- conn:
			return
		default:
		}
	}
	Check(t, errors.Join(err, conn.Close(ctx)))
}

// InDatabase returns a connection string for another database of the server. lib/pq would not let a dbname key
// override the path of a URL.
func InDatabase(t testing.TB, name string) string {
	config, err := pgconn.ParseConfig(serverDSN)
	Check(t, err)
	return With("sslmode=prefer", "host="+config.Host, fmt.Sprint("port=", config.Port), "user="+config.User, "password="+config.Password, "dbname="+name)
}

// With adds settings of the form key=value to a connection string.
func With(name string, settings ...string) string {
	for _, setting := range settings {
		if key, value, ok := strings.Cut(setting, "="); ok {
			name = dsn.With(name, key, value)
		}
	}
	return name
}

// Open opens a database until the end of the test.
func Open(t testing.TB, driver, dsn string, settings ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, With(dsn, settings...))
	Check(t, err)
	return Keep(t, db)
}

// Keep closes db at the end of the test.
func Keep(t testing.TB, db *sql.DB) *sql.DB {
	t.Cleanup(func() { _ = db.Close() }) // tests break connections on purpose
	return db
}

// Conn takes one connection until the end of the test.
func Conn(t testing.TB, db *sql.DB) *sql.Conn {
	t.Helper()
	conn, err := db.Conn(context.Background())
	Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// A Runner is a *sql.DB, *sql.Conn or *sql.Tx.
type Runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Exec runs a statement that must succeed.
func Exec(t testing.TB, db Runner, query string, args ...any) {
	t.Helper()
	if _, err := db.ExecContext(context.Background(), query, args...); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
}

// Value returns the one value of a query that must succeed.
func Value[T any](t testing.TB, db Runner, query string, args ...any) (v T) {
	t.Helper()
	if err := db.QueryRowContext(context.Background(), query, args...).Scan(&v); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return v
}

// An Oracle is a connection that pgtext has no part in.
type Oracle struct {
	*pgconn.PgConn
	t testing.TB
}

// NewOracle connects until the end of the test.
func NewOracle(t testing.TB, dsn string) Oracle {
	t.Helper()
	conn, err := pgconn.Connect(context.Background(), dsn)
	Check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return Oracle{conn, t}
}

// Run runs statements that must succeed.
func (o Oracle) Run(sql string) {
	o.t.Helper()
	if err := o.Exec(context.Background(), sql).Close(); err != nil {
		o.t.Fatalf("%s: %v", sql, err)
	}
}

// TryCopy returns what COPY prints for a query with these options.
func (o Oracle) TryCopy(query, options string) (string, error) {
	var out bytes.Buffer
	_, err := o.CopyTo(context.Background(), &out, "COPY ("+query+") TO STDOUT ("+options+")")
	return out.String(), err
}

// CSV returns what COPY prints for a query that must succeed.
func (o Oracle) CSV(query string) string {
	o.t.Helper()
	out, err := o.TryCopy(query, "FORMAT csv")
	if err != nil {
		o.t.Fatalf("%s: %v", query, err)
	}
	return out
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Same is Equal for long texts: it shows the first line that differs.
func Same(t testing.TB, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	gotLines, wantLines := append(strings.SplitAfter(got, "\n"), "(end)"), append(strings.SplitAfter(want, "\n"), "(end)")
	i := 0
	for gotLines[i] == wantLines[i] {
		i++
	}
	t.Errorf("%s, line %d:\n got %.900q\nwant %.900q", what, i+1, gotLines[i], wantLines[i])
}

// Fails fails the test unless err's text holds want.
func Fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// Eventually waits for something that another process does. The limit only keeps a failure from hanging.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// Rerun runs the test again in a process of its own, with more variables and the same server.
// It is for tests that change what holds for a whole process.
func Rerun(t *testing.T, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), "PGTEXT_TEST_DSN="+serverDSN, "GORACE=atexit_sleep_ms=0"), env...)
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Errorf("with %q: %v\n%s", env, err, out)
	}
}

// A WriterFunc is an io.Writer.
type WriterFunc func(p []byte) (int, error)

func (f WriterFunc) Write(p []byte) (int, error) { return f(p) }

// Endless is a query whose result no test could read to its end, and which the server does not store first.
const Endless = "SELECT generate_series(1, 1000000000000) AS n, 'some text to fill the row' AS filler"

// Slow leaves a test out of go test -short.
func Slow(t testing.TB) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// EachDriver runs a test in parallel over each of the Drivers, each time in a schema of its own and in New York.
func EachDriver(t *testing.T, test func(t *testing.T, db *sql.DB, oracle Oracle)) {
	t.Parallel()
	for _, driver := range Drivers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			dsn := DSN(t, "timezone=America/New_York")
			test(t, Open(t, driver, dsn), NewOracle(t, dsn))
		})
	}
}
