package pgtext_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// steady drops the attributes that differ from run to run.
func steady(_ []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey, "duration", "driver_duration", "tx_duration", "conn_id", "tx_id":
		return slog.Attr{}
	}
	return a
}

// logged returns a mock, and a function that gives what has been logged since its last call.
func logged(t *testing.T, opts ...pgtext.LogOption) (*sql.DB, sqlmock.Sqlmock, func() string) {
	var out strings.Builder
	db, mock := mocked(t, "", pgtext.WithLogger(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: steady})), opts...))
	return db, mock, func() string {
		defer out.Reset()
		return strings.TrimSpace(out.String())
	}
}

func TestLogOptions(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	db, mock, take := logged(t)
	mock.ExpectQuery("SELECT").WillReturnRows(oneValue(1).AddRow(2))
	pgtest.Value[int](t, db, "SELECT")
	pgtest.Equal(t, "record", take(), `level=INFO msg=statement sql=SELECT rows=1`)
}

func TestPasswordsStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	db, mock, take := logged(t, pgtext.LogArgs())
	for _, c := range [][2]string{
		{"ALTER ROLE a ENCRYPTED Password /* new */ E'hunter2'\n'hunter2' VALID UNTIL 'infinity'"},
		{"CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password $$hunter2$$)"},
		{"CREATE SUBSCRIPTION s CONNECTION 'host=h password=hunter2' PUBLICATION p"},
		{"DO $$ BEGIN CREATE ROLE a PASSWORD 'hunter2'; END $$"},
		{"DO $$ BEGIN EXECUTE format('ALTER ROLE a PASSWORD %L', 'hunter2'); END $$"},
		{"DO $$ BEGIN ALTER ROLE a PASSWORD $p$hunter2$p$; END $$"},
		{"ALTER ROLE a PASSWORD $1", "hunter2"},
		{"UPDATE u SET password = $1", "hunter2"},
		{"INSERT INTO u (pwd) VALUES (crypt($1, gen_salt('bf')))", "hunter2"},
		{"SELECT format('alter role r password %L', $1::text)", "hunter2"},
		{"DO $$begin alter role r password'hunter2';end$$"},
		{`ALTER ROLE a PASSWORD 'a\' hunter2'`},
		{"SELECT dblink_connect('postgres://u@corp:hunter2@h/d')"},
		{"SELECT f($1)", "postgresql+psycopg://u:hunter2@h/d"},
		{"SELECT dblink_connect($1)", "postgres://a:hunter2@h/db"},
	} {
		mock.ExpectExec("").WillReturnResult(sqlmock.NewResult(0, 0))
		pgtest.Exec(t, db, c[0], c[1])
		if record := take(); strings.Contains(record, "hunter2") {
			t.Errorf("the password is in %s", record)
		} else if !strings.Contains(record, "{redacted}") {
			t.Errorf("nothing is marked as hidden in %s", record)
		}
	}
}

func TestLogLevels(t *testing.T) {
	t.Parallel()
	quiet := pgtext.LogLevel(slog.LevelDebug)
	failures, slow := pgtext.LogErrorLevel(slog.LevelError), pgtext.LogSlowLevel(0, slog.LevelWarn)
	for name, c := range map[string]struct {
		opts             []pgtext.LogOption
		success, failure string
	}{
		"failures":            {[]pgtext.LogOption{quiet, failures}, "", "level=ERROR"},
		"slow":                {[]pgtext.LogOption{quiet, slow}, "level=WARN", "level=WARN"},
		"not slow":            {[]pgtext.LogOption{pgtext.LogSlowLevel(time.Hour, slog.LevelWarn)}, "level=INFO", "level=INFO"},
		"slow failure":        {[]pgtext.LogOption{failures, slow}, "level=WARN", "level=ERROR"},
		"failures made quiet": {[]pgtext.LogOption{pgtext.LogErrorLevel(slog.LevelDebug)}, "level=INFO", ""},
		"slow, but left out":  {[]pgtext.LogOption{slow, pgtext.LogSlowerThan(time.Hour)}, "", "level=WARN"},
	} {
		db, mock, take := logged(t, c.opts...)
		for err, want := range map[error]string{nil: c.success, errors.New("bad"): c.failure} {
			mock.ExpectExec("DO").WillReturnResult(sqlmock.NewResult(0, 0)).WillReturnError(err)
			_, _ = db.ExecContext(ctx, "DO")
			level, _, _ := strings.Cut(take(), " ")
			pgtest.Equal(t, fmt.Sprint(name, ", error ", err), level, want)
		}
	}
}

func TestLoggedRowsAreOfTheFirstResult(t *testing.T) {
	t.Parallel()
	db, mock, take := logged(t, pgtext.LogRows(9))
	mock.ExpectQuery("SELECT").WillReturnRows(
		sqlmock.NewRows([]string{"a", "b"}).AddRow("", "\xff"), sqlmock.NewRows([]string{"password"}).AddRow("x"))
	rows, err := db.QueryContext(ctx, "SELECT")
	check(t, err)
	for rows.Next() || rows.NextResultSet() { //nolint:revive // the rows are only read
	}
	check(t, errors.Join(rows.Err(), rows.Close()))
	pgtest.Equal(t, "record", take(), `level=INFO msg=statement sql=SELECT rows=2 columns="[a b]" first_rows="('', '{unrenderable bytes}')"`)
}
