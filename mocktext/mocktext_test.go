package mocktext_test

import (
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"go.uber.org/goleak"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/mocktext"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newMock(t *testing.T, opts ...pgtext.Option) (*sql.DB, sqlmock.Sqlmock) {
	db, mock, err := mocktext.New(opts...)
	pgtest.Check(t, err)
	t.Cleanup(func() { pgtest.Check(t, mock.ExpectationsWereMet()) })
	return pgtest.Keep(t, db), mock
}

func TestParallelMocksKeepTheirOwnRowsAndOptions(t *testing.T) {
	for i := range 16 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			mode, want := pgtext.Text, any(fmt.Sprint(i))
			if i%2 == 1 {
				mode, want = pgtext.Native, int64(i)
			}
			db, mock := newMock(t, pgtext.WithMode(mode))
			for range 2 {
				mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"n"}).AddRow(i))
				pgtest.Equal(t, "the value", pgtest.Value[any](t, db, "SELECT"), want)
				db.SetMaxIdleConns(0) // the next query needs a new connection
			}
		})
	}
}

func TestMockSeesOnlyTheApplicationsPingAndClose(t *testing.T) {
	bare, mock, err := sqlmock.New(sqlmock.MonitorPingsOption(true))
	pgtest.Check(t, err)
	db, err := mocktext.Wrap(bare, mock)
	pgtest.Check(t, err)
	mock.ExpectPing()
	mock.ExpectClose()
	pgtest.Check(t, db.PingContext(t.Context()))
	pgtest.Check(t, db.Close())
	pgtest.Check(t, mock.ExpectationsWereMet())
}

func TestBadArgumentsAreErrors(t *testing.T) {
	_, _, err := mocktext.New(pgtext.WithMode(7))
	pgtest.Fails(t, err, "unknown Mode(7)")
	_, _, err = mocktext.New(pgtext.WithTextFor(1 << 4))
	pgtest.Fails(t, err, "unknown types")
	_, err = mocktext.Wrap(nil, nil)
	pgtest.Fails(t, err, "that sqlmock.New returned")
}

func TestResultGivesItsTagToCaptureTagAndTheLog(t *testing.T) {
	var logged strings.Builder
	db, mock := newMock(t, pgtext.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
	prepared := mock.ExpectPrepare("CALL")
	stmt, err := db.PrepareContext(t.Context(), "CALL p()")
	pgtest.Check(t, err)
	defer stmt.Close()
	var tag pgtext.Tag
	ctx := pgtext.CaptureTag(t.Context(), &tag)
	for text, count := range map[string]int64{"INSERT 0 5": 5, "MERGE 12": 12, "CREATE TABLE": 0} {
		mock.ExpectExec("CALL").WillReturnResult(mocktext.NewResult(text))
		prepared.ExpectExec().WillReturnResult(mocktext.NewResult(text))
		for _, exec := range []func() (sql.Result, error){
			func() (sql.Result, error) { return db.ExecContext(ctx, "CALL p()") },
			func() (sql.Result, error) { return stmt.ExecContext(ctx) },
		} {
			logged.Reset()
			result, err := exec()
			pgtest.Check(t, err)
			affected, err := result.RowsAffected()
			pgtest.Check(t, err)
			pgtest.Equal(t, "the count", affected, count)
			pgtest.Equal(t, "the tag", tag.String(), text)
			pgtest.Equal(t, "the tag is in "+logged.String(), strings.Contains(logged.String(), fmt.Sprintf("tag=%q rows=%d", text, count)), true)
		}
	}
}

func TestTextForFollowsTheValuesOfUnnamedColumns(t *testing.T) {
	db, mock := newMock(t, pgtext.WithTextFor(pgtext.Integers))
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"v"}).AddRow(1).AddRow(true).AddRow(nil).AddRow(2))
	rows, err := db.QueryContext(t.Context(), "SELECT")
	pgtest.Check(t, err)
	defer rows.Close()
	for _, want := range []any{"1", true, nil, "2"} {
		var got any
		rows.Next()
		pgtest.Check(t, rows.Scan(&got))
		pgtest.Equal(t, "the value", got, want)
	}
	pgtest.Check(t, rows.Err())
}
