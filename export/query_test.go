package export_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx        = context.Background()
	check      = pgtest.Check
	eachDriver = pgtest.EachDriver
)

func query(db export.Queryer, opts export.Options, sql string, args ...any) (string, error) {
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, opts, sql, args...)
	return out.String(), err
}

func isValueError(t *testing.T, err error, row int64, column string) {
	t.Helper()
	if bad, ok := errors.AsType[*export.ValueError](err); !ok || bad.Row != row || bad.Column != column {
		t.Errorf("got %v, want a ValueError for row %d and column %q", err, row, column)
	}
}

func TestRefusedBeforeTheQueryRuns(t *testing.T) {
	dsn := pgtest.DSN(t)
	wrapped := pgtest.Open(t, "pgtext", dsn)
	pgtest.Exec(t, wrapped, "CREATE SEQUENCE runs")
	attempt := func(db export.Queryer, opts export.Options, args ...any) error {
		t.Helper()
		_, err := query(db, opts, "SELECT nextval('runs') AS n", args...)
		pgtest.Equal(t, "has run", pgtest.Value[bool](t, wrapped, "SELECT is_called FROM runs"), false)
		return err
	}
	refused := func(db export.Queryer, opts export.Options, want string, args ...any) {
		t.Helper()
		pgtest.Fails(t, attempt(db, opts, args...), want)
	}
	for _, opts := range []export.Options{{Delimiter: '§'}, {Format: 9}, {DecimalComma: true}, {Location: time.UTC}, {ForceQuote: []string{"m"}}} {
		pgtest.Wraps(t, fmt.Sprintf("%+v", opts), attempt(wrapped, opts), export.ErrOptions)
	}

	mocked, _, err := sqlmock.New()
	check(t, err)
	refused(pgtest.Keep(t, mocked), export.Options{}, "does not wrap")
	for _, driver := range []string{"pgx", "postgres"} {
		bare := pgtest.Open(t, driver, dsn)
		tx, err := bare.BeginTx(ctx, nil)
		check(t, err)
		for _, db := range []export.Queryer{bare, pgtest.Conn(t, bare), tx} {
			refused(db, export.Options{}, "does not wrap")
			refused(db, export.Options{}, "does not wrap", pgx.NamedArgs{})
		}
		check(t, tx.Commit())
		pgtest.Wraps(t, "after Commit", attempt(tx, export.Options{}), sql.ErrTxDone)
	}

	for _, driver := range pgtest.Drivers {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, dsn))
		for _, encoding := range []string{"SJIS", "BIG5", "GBK", "UHC", "GB18030", "JOHAB", "SHIFT_JIS_2004"} {
			pgtest.Exec(t, conn, "SET client_encoding = "+encoding)
			refused(conn, export.Options{}, "client_encoding "+encoding)
		}
		pgtest.Exec(t, conn, "SET client_encoding = LATIN1")
		refused(conn, export.Options{Format: export.Spreadsheet}, "needs client_encoding UTF8")
	}
}

func TestNotOneResult(t *testing.T) {
	for _, statement := range []string{"", "SET work_mem = 1000", "COPY (SELECT 1) TO STDOUT"} {
		out, err := query(pgtest.Open(t, "pgtext", pgtest.DSN(t)), export.Options{Header: true}, statement)
		pgtest.Fails(t, err, "returns no rows")
		pgtest.Equal(t, "output", out, "")
	}
	_, err := query(pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)), export.Options{}, "SELECT 1; SELECT 2")
	pgtest.Fails(t, err, "more than one result")
}

func TestStatsAndProgress(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		var reports []export.Progress
		largest := 0
		w := pgtest.WriterFunc(func(p []byte) (int, error) { largest = max(largest, len(p)); return len(p), nil })
		opts := export.Options{Header: true, Progress: func(p export.Progress) { reports = append(reports, p) }}
		stats, err := export.Query(ctx, w, db, opts, "SELECT 'abc' AS h FROM generate_series(1, $1::int)", 100000)
		check(t, err)
		pgtest.Equal(t, "stats", fmt.Sprint(stats.Rows, stats.Bytes, stats.Tag), "100000 400002 SELECT 100000")
		pgtest.Equal(t, "last report", reports[len(reports)-1], export.Progress{Rows: 100000, Bytes: 400002})
		if len(reports) < 5 || largest > 70000 {
			t.Errorf("not streamed: %d reports, and a write of %d bytes", len(reports), largest)
		}
	})
}

func TestRows(t *testing.T) {
	const mixed = `SELECT to_timestamp(0), '2021-02-03'::date, 1.1::float4, '\x41'::bytea, NULL, ''`
	dsn := pgtest.DSN(t, "timezone=UTC")
	for _, db := range []*sql.DB{pgtest.Open(t, "pgx", dsn), pgtest.Open(t, "postgres", dsn), pgtest.Open(t, "pgtext", dsn, "pgtext_mode=native")} {
		rows, err := db.QueryContext(ctx, mixed)
		check(t, err)
		var out strings.Builder
		_, err = export.Rows(&out, rows, export.Options{Location: time.FixedZone("", -3600)})
		check(t, err)
		pgtest.Same(t, "CSV", out.String(), "1969-12-31 23:00:00-01,2021-02-03,1.1,\\x41,,\"\"\n")

		rows, err = db.QueryContext(ctx, "SELECT 1 / (9000 - g) FROM generate_series(1, 9000) g")
		check(t, err)
		_, err = export.Rows(io.Discard, rows, export.Options{})
		pgtest.Fails(t, err, "division by zero")

		rows, err = db.QueryContext(ctx, "SELECT generate_series(1, 90000)")
		check(t, err)
		_, err = export.Rows(pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), rows, export.Options{})
		pgtest.Wraps(t, "a failed write", err, io.ErrClosedPipe)
		pgtest.Equal(t, "connections in use", db.Stats().InUse, 0)
	}
}
