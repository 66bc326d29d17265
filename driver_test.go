package pgtext_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"go/version"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var (
	ctx   = context.Background()
	check = pgtest.Check
	noon  = time.Date(2024, 7, 1, 12, 0, 0, 250e6, time.FixedZone("", 19800))
	mocks atomic.Int64 // numbers the mocks, which need a name each
)

// mocked wraps a new mock. keys are pgtext's own, which must not reach the mock: it would not know its name.
func mocked(t *testing.T, keys string, opts ...pgtext.Option) (*sql.DB, sqlmock.Sqlmock) {
	name := fmt.Sprintf("mock=%d", mocks.Add(1))
	bare, mock, err := sqlmock.NewWithDSN(name)
	check(t, err)
	pgtest.Keep(t, bare)
	db, err := backend.OpenDB(pgtext.Wrap(bare.Driver(), opts...), strings.TrimSpace(name+" "+keys))
	check(t, err)
	pgtest.Keep(t, db)
	t.Cleanup(func() { check(t, mock.ExpectationsWereMet()) })
	return db, mock
}

func oneValue(v driver.Value) *sqlmock.Rows { return sqlmock.NewRows([]string{"v"}).AddRow(v) }

func TestAnyDriversValuesBecomeText(t *testing.T) {
	db, mock := mocked(t, "")
	for _, c := range []struct {
		typeName string
		value    driver.Value
		want     any
	}{
		{"", 42, "42"}, {"", true, "t"}, {"", 1e15, "1e+15"}, {"", "", ""}, {"", nil, nil},
		{"", noon, "2024-07-01 12:00:00.25+05:30"},
		{"DATE", noon, "2024-07-01"},
		{"timestamp", noon, "2024-07-01 12:00:00.25"},
		{"TIME", noon, "12:00:00.25"},
		{"time with time zone", noon, "12:00:00.25+05:30"},
		{"FLOAT4", float32(1.1), "1.1"},
		{"FLOAT4", 7.038531e-26, "7.038531e-26"},
		{"NUMERIC", 1e15, "1000000000000000"},
		{"JSONB", []byte("{}"), "{}"},
	} {
		rows := oneValue(c.value)
		if c.typeName != "" {
			rows = mock.NewRowsWithColumnDefinition(mock.NewColumn("v").OfType(c.typeName, c.value)).AddRow(c.value)
		}
		mock.ExpectQuery("SELECT").WillReturnRows(rows)
		pgtest.Equal(t, fmt.Sprint(c.typeName, " ", c.value), pgtest.Value[any](t, db, "SELECT"), c.want)
	}

	blob := []byte{0, 255}
	mock.ExpectQuery("SELECT").WillReturnRows(oneValue(bytes.Clone(blob)))
	if got, _ := pgtest.Value[any](t, db, "SELECT").([]byte); !bytes.Equal(got, blob) {
		t.Errorf("a blob became %v", got)
	}
}

func TestExportOverAMockSendsOnlyItsQuery(t *testing.T) {
	db, mock := mocked(t, "pgtext_mode=native")
	mock.ExpectBegin()
	mock.ExpectQuery("SELECT").WithArgs(7).WillReturnRows(
		sqlmock.NewRows([]string{"a", "b,c"}).AddRow(noon, []byte{0, 255}).AddRow(nil, "").AddRow(false, `x"y`))
	mock.ExpectCommit()
	tx, err := db.BeginTx(ctx, nil)
	check(t, err)
	var out strings.Builder
	stats, err := export.Query(ctx, &out, tx, export.Options{Header: true}, "SELECT", 7)
	check(t, errors.Join(err, tx.Commit()))
	pgtest.Same(t, "CSV", out.String(), "a,\"b,c\"\n2024-07-01 12:00:00.25+05:30,\\x00ff\n,\"\"\nf,\"x\"\"y\"\n")
	pgtest.Equal(t, "stats", stats, export.Stats{Rows: 3, Bytes: int64(out.Len())})
}

func TestContextBeatsKeyBeatsOption(t *testing.T) {
	text, native := pgtext.ContextWithMode(ctx, pgtext.Text), pgtext.ContextWithMode(ctx, pgtext.Native)
	for _, c := range []struct {
		option           pgtext.Mode
		keys             string
		prepare, execute context.Context
		want             any
	}{
		{pgtext.Native, "", ctx, ctx, true},
		{pgtext.Native, "pgtext_mode=text", ctx, ctx, "t"},
		{pgtext.Text, "pgtext_mode=NATIVE", ctx, ctx, true},
		{pgtext.Text, "pgtext_mode=native", ctx, text, "t"},
		{pgtext.Text, "", native, ctx, "t"},
		{pgtext.Text, "", text, native, true},
	} {
		db, mock := mocked(t, c.keys, pgtext.WithMode(c.option))
		mock.ExpectPrepare("SELECT").ExpectQuery().WillReturnRows(oneValue(true))
		stmt, err := db.PrepareContext(c.prepare, "SELECT")
		check(t, err)
		defer stmt.Close()
		var got any
		check(t, stmt.QueryRowContext(c.execute).Scan(&got))
		pgtest.Equal(t, fmt.Sprint(c), got, c.want)
	}
}

func TestAutoNeedsGo127(t *testing.T) {
	db, mock := mocked(t, "")
	auto := pgtext.ContextWithMode(ctx, pgtext.Auto)
	var text string
	var typed time.Time
	if version.Compare(strings.Fields(runtime.Version())[0], "go1.27") < 0 {
		_, openErr := backend.OpenDB(db.Driver(), "pgtext_mode=auto")
		for _, err := range []error{openErr, db.QueryRowContext(auto, "SELECT").Scan(&text)} {
			pgtest.Fails(t, err, "use Native (pgtext_mode=native) to keep the driver's values, or Text")
		}
		return
	}
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"a", "b"}).AddRow(noon, noon))
	check(t, db.QueryRowContext(auto, "SELECT").Scan(&text, &typed))
	pgtest.Equal(t, "string", text, "2024-07-01 12:00:00.25+05:30")
	pgtest.Equal(t, "time", typed, noon)
}

func TestBadKeysAreErrors(t *testing.T) {
	db, _ := mocked(t, "")
	for dsn, want := range map[string]string{
		"pgtext_mod=text": `unknown connection string key "pgtext_mod"`,
		"postgres://u:secret@h/db?pgtext_mode=fast":          `invalid pgtext_mode "fast": want one of text, auto, native`,
		"pgtext_text_for=times,texts":                        `invalid pgtext_text_for "texts": want a list of times, integers`,
		"pgtext_values= password=secret":                     `invalid pgtext_values "password..."`,
		"postgres://h?pgtext_server_text=on;password=secret": `invalid pgtext_server_text "on..."`,
	} {
		_, err := backend.OpenDB(db.Driver(), dsn)
		if pgtest.Fails(t, err, want); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the password is in %q", err)
		}
	}
	_, err := db.ExecContext(pgtext.ContextWithMode(ctx, 7), "SELECT")
	pgtest.Fails(t, err, "unknown Mode(7)")
}

func TestTagIsNeverGuessedFromAnotherDriversResult(t *testing.T) {
	db, mock := mocked(t, "")
	mock.ExpectExec("INSERT").WillReturnResult(sqlmock.NewResult(9, 5))
	var tag pgtext.Tag
	result, err := db.ExecContext(pgtext.CaptureTag(ctx, &tag), "INSERT INTO t VALUES (1)")
	check(t, err)
	pgtest.Equal(t, "tag", tag, pgtext.Tag{})
	pgtest.Equal(t, "result", fmt.Sprint(result.LastInsertId())+fmt.Sprint(result.RowsAffected()), "9 <nil>5 <nil>")
}

// keeper is a Scanner that keeps the type of what it is given.
type keeper string

func (k *keeper) Scan(v any) error { *k = keeper(fmt.Sprintf("%T", v)); return nil }

func TestScannerGetsTextOnBothVersionsOnlyIfTheProgramNamesIt(t *testing.T) {
	unnamed := keeper("time.Time")
	if version.Compare(strings.Fields(runtime.Version())[0], "go1.27") < 0 {
		unnamed = "string"
	}
	for _, c := range []struct {
		ctx  context.Context
		keys string
		opt  pgtext.Option
		want keeper
	}{
		{ctx, "", nil, unnamed},
		{ctx, "pgtext_values=strings", pgtext.WithTextFor(pgtext.Times), unnamed},
		{ctx, "", pgtext.WithMode(pgtext.Text), "string"},
		{ctx, "pgtext_mode=text", nil, "string"},
		{pgtext.ContextWithMode(ctx, pgtext.Text), "", nil, "string"},
		{ctx, "", pgtext.WithByteValues(), "[]uint8"},
	} {
		db, mock := mocked(t, c.keys, c.opt)
		mock.ExpectQuery("SELECT").WillReturnRows(oneValue(noon))
		var got keeper
		check(t, db.QueryRowContext(c.ctx, "SELECT").Scan(&got))
		pgtest.Equal(t, fmt.Sprint(c), got, c.want)
	}
}
