package main

import (
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/mocktext"
)

func TestCalendarHasDatesAndBools(t *testing.T) {
	db, mock, err := mocktext.New()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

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
	if err := mock.ExpectationsWereMet(); err != nil {
		t.Error(err)
	}
}
