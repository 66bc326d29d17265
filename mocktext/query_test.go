package mocktext_test

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/mocktext"
)

func oneRow() *sqlmock.Rows { return sqlmock.NewRows([]string{"id"}).AddRow(1) }

func TestQueryGivesItsTag(t *testing.T) {
	for _, mode := range []pgtext.Mode{pgtext.Text, pgtext.Native} {
		var logged strings.Builder
		db, mock := newMock(t, pgtext.WithMode(mode), pgtext.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
		mock.ExpectQuery("UPDATE").WillReturnRows(mocktext.WithTag(oneRow(), "UPDATE 1"))
		var tag pgtext.Tag
		pgtest.Check(t, db.QueryRowContext(pgtext.CaptureTag(t.Context(), &tag), "UPDATE t SET n = 1 RETURNING id").Scan(new(int)))
		pgtest.Equal(t, "the captured tag", tag.String(), "UPDATE 1")
		pgtest.Equal(t, "the tag is in "+logged.String(), strings.Contains(logged.String(), `tag="UPDATE 1"`), true)

		mock.ExpectQuery("SELECT").WillReturnRows(mocktext.WithTag(oneRow(), "SELECT 1"))
		stats, err := export.Query(t.Context(), io.Discard, db, export.Options{}, "SELECT")
		pgtest.Check(t, err)
		pgtest.Equal(t, "the export's tag", stats.Tag.String(), "SELECT 1")

		unwatched, mock := newMock(t, pgtext.WithMode(mode))
		mock.ExpectQuery("SELECT").WillReturnRows(mocktext.WithTag(oneRow(), "SELECT 1"))
		pgtest.Equal(t, "a value whose tag nobody wants", pgtest.Value[int](t, unwatched, "SELECT"), 1)
	}
}

func TestQueryThatFailsHasNoTag(t *testing.T) {
	db, mock := newMock(t)
	failure := errors.New("lost")
	for _, rows := range []*sqlmock.Rows{mocktext.WithTag(oneRow().RowError(0, failure), "SELECT 1"), oneRow().CloseError(failure)} {
		mock.ExpectQuery("SELECT").WillReturnRows(rows)
		var tag pgtext.Tag
		err := db.QueryRowContext(pgtext.CaptureTag(t.Context(), &tag), "SELECT").Scan(new(int))
		pgtest.Equal(t, "the error", errors.Is(err, failure), true)
		pgtest.Equal(t, "the tag", tag.String(), "")
	}
}

func TestSlicesGetAnArraysText(t *testing.T) {
	noon := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	for want, slice := range map[string]any{
		`{a,"b c","","NULL"}`:        []string{"a", "b c", "", "NULL"},
		`{{1,2},{3,4}}`:              [][]int{{1, 2}, {3, 4}},
		`{t,NULL}`:                   []*bool{new(true), nil},
		`{1.5,1e+15}`:                []float64{1.5, 1e15},
		`{"2024-07-01 12:00:00+00"}`: []time.Time{noon},
		`{}`:                         []int64{},
	} {
		db, mock := newMock(t)
		for range 2 {
			mock.ExpectQuery("SELECT").WithArgs(slice).WillReturnRows(mock.NewRows([]string{"list"}).AddRow(slice))
		}
		pgtest.Equal(t, "Scan", pgtest.Value[string](t, db, "SELECT", slice), want)
		var out strings.Builder
		_, err := export.Query(t.Context(), &out, db, export.Options{Format: export.Text}, "SELECT", slice)
		pgtest.Check(t, err)
		pgtest.Equal(t, "an export", out.String(), want+"\n")
	}

	db, mock := newMock(t)
	days := mock.NewColumn("days").OfType("_DATE", "")
	mock.ExpectQuery("SELECT").WillReturnRows(mock.NewRowsWithColumnDefinition(days).AddRow([]time.Time{noon}).AddRow([]time.Time(nil)))
	var out strings.Builder
	_, err := export.Query(t.Context(), &out, db, export.Options{Format: export.JSONLines}, "SELECT")
	pgtest.Check(t, err)
	pgtest.Equal(t, "a named type", out.String(), `{"days":["2024-07-01"]}`+"\n"+`{"days":null}`+"\n")
}

func TestExportThatWritesNeedsATransaction(t *testing.T) {
	const remove = "DELETE FROM jobs RETURNING id"
	db, mock := newMock(t)
	conn := pgtest.Conn(t, db)
	refused := func(query string) {
		t.Helper()
		_, err := export.Query(t.Context(), io.Discard, conn, export.Options{}, query)
		pgtest.Fails(t, err, "outside a transaction an export is read-only")
		pgtest.Equal(t, "the SQLSTATE", servererror.Code(err), "25006")
	}
	allowed := func(db export.Queryer, query string) {
		t.Helper()
		mock.ExpectQuery("").WillReturnRows(oneRow())
		_, err := export.Query(t.Context(), io.Discard, db, export.Options{}, query)
		pgtest.Check(t, err)
	}
	exec := func(statement string) {
		mock.ExpectExec("").WillReturnResult(mocktext.NewResult(""))
		pgtest.Exec(t, conn, statement)
	}

	refused(remove)
	refused("/* hi */ insert into t values (1) returning id")
	refused("WITH gone AS (" + remove + ") SELECT * FROM gone")
	allowed(conn, `SELECT 'delete', "update" FROM t`)

	mock.ExpectBegin()
	tx, err := conn.BeginTx(t.Context(), nil)
	pgtest.Check(t, err)
	allowed(tx, remove)
	mock.ExpectCommit()
	pgtest.Check(t, tx.Commit())
	refused(remove)

	exec("begin")
	exec("ROLLBACK TO SAVEPOINT s")
	exec("SET LOCAL a.b TO 1")
	allowed(conn, remove)
	exec("COMMIT;")
	refused(remove)
}
