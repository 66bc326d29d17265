package pgtext_test

import (
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/pgtest"
)

// logged returns a mock, and a function that gives what has been logged since its last call.
func logged(t *testing.T, opts ...pgtext.LogOption) (*sql.DB, sqlmock.Sqlmock, func() string) {
	var out strings.Builder
	steady := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == "duration" {
			return slog.Attr{}
		}
		return a
	}
	db, mock := mocked(t, "", pgtext.WithLogger(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: steady})), opts...))
	return db, mock, func() string {
		defer out.Reset()
		return strings.TrimSpace(out.String())
	}
}

func TestLogOptions(t *testing.T) {
	second := pgtext.LogRedact(func(query string, n int, text string) bool { return query == "DO $1, $2" && n == 2 && text == "secret" })
	for _, c := range []struct {
		opts []pgtext.LogOption
		err  error
		want string
	}{
		{nil, nil, `level=INFO msg=statement sql="DO $1, $2" rows=3`},
		{nil, errors.New("bad secret"), `level=INFO msg=statement sql="DO $1, $2" rows=0 error=*errors.errorString`},
		{[]pgtext.LogOption{pgtext.LogErrorMessages()}, errors.New("bad"), `level=INFO msg=statement sql="DO $1, $2" rows=0 error=bad`},
		{[]pgtext.LogOption{pgtext.LogLevel(slog.LevelWarn)}, nil, `level=WARN msg=statement sql="DO $1, $2" rows=3`},
		{[]pgtext.LogOption{pgtext.LogLevel(slog.LevelDebug)}, nil, ``},
		{[]pgtext.LogOption{pgtext.LogSlowerThan(time.Hour)}, nil, ``},
		{[]pgtext.LogOption{pgtext.LogSlowerThan(time.Nanosecond)}, nil, `level=INFO msg=statement sql="DO $1, $2" rows=3`},
		{[]pgtext.LogOption{pgtext.LogSlowerThan(time.Hour)}, errors.New("bad"), `level=INFO msg=statement sql="DO $1, $2" rows=0 error=*errors.errorString`},
		{
			[]pgtext.LogOption{pgtext.LogArgs(), pgtext.LogArgLimit(3), second}, nil,
			`level=INFO msg=statement sql="DO $1, $2" rows=3 args="['é'{cut from 6 bytes} {redacted}]" replay="DO 'é'{cut from 6 bytes}, {redacted};"`,
		},
	} {
		db, mock, take := logged(t, c.opts...)
		mock.ExpectExec("DO").WillReturnResult(sqlmock.NewResult(0, 3)).WillReturnError(c.err)
		_, err := db.ExecContext(ctx, "DO $1, $2", "ééé", "secret")
		pgtest.Equal(t, "error", err, c.err)
		pgtest.Equal(t, "record", take(), c.want)
	}
}

func TestLogCountsRowsWithoutATag(t *testing.T) {
	db, mock, take := logged(t)
	mock.ExpectQuery("SELECT").WillReturnRows(oneValue(1).AddRow(2))
	pgtest.Value[int](t, db, "SELECT")
	pgtest.Equal(t, "record", take(), `level=INFO msg=statement sql=SELECT rows=1`)
}

func TestPasswordsStayOutOfTheLog(t *testing.T) {
	db, mock, take := logged(t, pgtext.LogArgs())
	for _, c := range [][2]string{
		{"ALTER ROLE a ENCRYPTED Password /* new */ E'secret'\n'secret' VALID UNTIL 'infinity'"},
		{"CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password $$secret$$)"},
		{"CREATE SUBSCRIPTION s CONNECTION 'host=h password=secret' PUBLICATION p"},
		{"DO $$ BEGIN CREATE ROLE a PASSWORD 'secret'; END $$"},
		{"DO $$ BEGIN EXECUTE format('ALTER ROLE a PASSWORD %L', 'secret'); END $$"},
		{"DO $$ BEGIN ALTER ROLE a PASSWORD $p$secret$p$; END $$"},
		{"ALTER ROLE a PASSWORD $1", "secret"},
		{"SELECT dblink_connect($1)", "postgres://a:secret@h/db"},
	} {
		mock.ExpectExec("").WillReturnResult(sqlmock.NewResult(0, 0))
		pgtest.Exec(t, db, c[0], c[1])
		if record := take(); strings.Contains(record, "secret") || !strings.Contains(record, "{redacted}") {
			t.Error(record)
		}
	}
}
