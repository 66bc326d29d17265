package main

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
)

func init() {
	// All mocks share one driver, so any of them will do to register it wrapped.
	db, _, err := sqlmock.New()
	if err != nil {
		panic(err)
	}
	defer db.Close()
	sql.Register("pgtext-mock", pgtext.Wrap(db.Driver()))
}

func newMock(t *testing.T) (*sql.DB, sqlmock.Sqlmock) {
	name := fmt.Sprintf("%p", t)
	bare, mock, err := sqlmock.NewWithDSN(name)
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("pgtext-mock", name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := mock.ExpectationsWereMet(); err != nil {
			t.Error(err)
		}
		_, _ = db.Close(), bare.Close() // the mock complains of a Close that it was not told to expect
	})
	return db, mock
}

func TestWriteCalendar(t *testing.T) {
	db, mock := newMock(t)
	// Without its type's name, a time.Time would be printed as a timestamptz.
	rows := mock.NewRowsWithColumnDefinition(mock.NewColumn("day").OfType("DATE", time.Time{}), mock.NewColumn("weekend"))
	mock.ExpectQuery("SELECT day").WithArgs(1).WillReturnRows(rows.AddRow(time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC), true))

	var out strings.Builder
	if err := writeCalendar(t.Context(), &out, db, 1); err != nil {
		t.Fatal(err)
	}
	if want := "day,weekend\n2026-01-03,t\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
