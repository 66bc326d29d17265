package tablescan_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

// These tests go through package export, since what matters is the rows that come out.

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check
)

// rows makes a table of about 300 pages: three of a shard's ranges, and more than one write for each connection.
const rows = "SELECT g AS id, repeat('x', 400) AS filler FROM generate_series(1, 5400) g"

// parted has the same rows in two partitions.
const parted = `CREATE TABLE parted (id int, filler text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (3000);
	CREATE TABLE high PARTITION OF parted FOR VALUES FROM (3000) TO (9000);
	INSERT INTO parted ` + rows + ";"

// A world is a schema of a test's own, a pool for pgtext, and a connection that pgtext has no part in.
type world struct {
	*testing.T
	pgtest.Oracle
	driver, dsn, schema string
	db                  *sql.DB
	alike               bool // its exports are told that the connections are
}

func newWorld(t *testing.T, driver, dsn string) *world {
	w := &world{T: t, Oracle: pgtest.NewOracle(t, dsn), driver: driver, dsn: dsn, db: pgtest.Open(t, driver, dsn)}
	w.schema = w.value("SELECT current_schema()")
	return w
}

// inWorld runs a test whose outcome does not depend on the driver.
func inWorld(t *testing.T, test func(w *world)) {
	t.Parallel()
	test(newWorld(t, pgtest.Drivers[0], pgtest.DSN(t)))
}

func eachDriver(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, driver, pgtest.DSN(t)))
		})
	}
}

// Run is the oracle's, not the test's.
func (w *world) Run(statements string) { w.Helper(); w.Oracle.Run(statements) }

func sorted(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func (w *world) value(query string) string { return strings.TrimSuffix(w.CSV(query), "\n") }

func (w *world) rowsOf(query string) string { return sorted(w.CSV(query)) }

// try exports a table, and calls midway before the first rows are written. It returns the rows in sorted order.
func (w *world) try(spec export.TableSpec, midway func()) (string, export.Stats, error) {
	var out strings.Builder
	var first sync.Once
	spec.AlikeConnections = w.alike
	stats, err := export.Table(ctx, pgtest.WriterFunc(func(p []byte) (int, error) {
		if midway != nil {
			first.Do(midway)
		}
		return out.Write(p)
	}), w.db, export.Options{}, spec)
	return sorted(out.String()), stats, err
}

// gives fails the test unless the export succeeds with the wanted rows.
func (w *world) gives(want string, spec export.TableSpec, midway func()) export.Stats {
	w.Helper()
	got, stats, err := w.try(spec, midway)
	check(w.T, err)
	pgtest.Same(w.T, "the rows of "+spec.Name, got, want)
	return stats
}

func (w *world) refuses(want string, spec export.TableSpec) {
	w.Helper()
	_, err := export.Table(ctx, io.Discard, w.db, export.Options{}, spec)
	pgtest.Fails(w.T, err, want)
}

func (w *world) says(what, got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Errorf("%s is %q, which lacks %q", what, got, want)
	}
}

func (w *world) hold(tables ...string) string {
	w.Helper()
	snapshot, err := export.HoldSnapshot(ctx, w.db, tables...)
	check(w.T, err)
	w.Cleanup(func() { check(w.T, snapshot.Close()) })
	return snapshot.ID()
}

// holdWithoutLocks returns a snapshot as any program can export one.
func (w *world) holdWithoutLocks() string {
	holder := pgtest.NewOracle(w.T, w.dsn)
	holder.Run("BEGIN ISOLATION LEVEL REPEATABLE READ")
	return strings.TrimSpace(holder.CSV("SELECT pg_export_snapshot()"))
}

// await returns once the query, which runs on the oracle, is true.
func (w *world) await(query string) {
	w.Helper()
	pgtest.Eventually(w.T, query, func() bool { return w.value(query) == "t" })
}

// inBackground runs statements on a new connection. The function that it returns waits for them.
func (w *world) inBackground(statements string) (wait func()) {
	other, done := pgtest.NewOracle(w.T, w.dsn), make(chan error, 1)
	go func() { done <- other.Exec(ctx, statements).Close() }()
	return func() { w.Helper(); check(w.T, <-done) }
}

func uniqueName() string { return "pgtext_" + strings.ToLower(rand.Text()) }

// newRole makes a role with the password "secret", which may use the test's schema.
func (w *world) newRole(options string) string {
	name := uniqueName()
	w.Run("CREATE ROLE " + name + " PASSWORD 'secret' " + options + "; GRANT USAGE ON SCHEMA " + w.schema + " TO " + name)
	w.Cleanup(func() { w.Run("DROP OWNED BY " + name + " CASCADE; DROP ROLE " + name) })
	return name
}

func (w *world) logInAs(role string, settings ...string) {
	config, err := pgconn.ParseConfig(w.dsn)
	check(w.T, err)
	// In a URL, lib/pq lets no parameter override the user.
	dsn := pgtest.With("password=secret", "user="+role, "host="+config.Host, fmt.Sprint("port=", config.Port), "dbname="+config.Database,
		"sslmode=disable", "search_path="+w.schema)
	w.db = pgtest.Open(w.T, w.driver, dsn, settings...)
}

func (w *world) newSchema() string {
	name := uniqueName()
	w.Run("CREATE SCHEMA " + name)
	w.Cleanup(func() { w.Run("DROP SCHEMA " + name + " CASCADE") })
	return name
}
