package export_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func ExampleQuery() {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	stats, err := export.Query(context.Background(), os.Stdout, db, export.Options{Header: true},
		"SELECT date '2026-01-31' + $1::int AS due, '' AS note, NULL AS paid", 28)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stats.Tag)
	// Output:
	// due,note,paid
	// 2026-02-28,"",
	// SELECT 1
}

func ExampleOptions_Validate() {
	fmt.Println(export.Options{Format: export.CSV, Delimiter: '"'}.Validate())
	// Output: export: the delimiter and the quote must differ
}

func ExampleRows() {
	db, mock, err := sqlmock.New()
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"at", "note"}).AddRow(time.Unix(0, 0), "").AddRow(nil, "a,b"))

	rows, err := db.QueryContext(context.Background(), "SELECT at, note FROM orders")
	if err == nil {
		_, err = export.Rows(os.Stdout, rows, export.Options{Header: true, Location: time.UTC})
	}
	fmt.Println(err)
	// Output:
	// at,note
	// 1970-01-01 00:00:00+00,""
	// ,"a,b"
	// <nil>
}
