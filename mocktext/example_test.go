package mocktext_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/mocktext"
)

func ExampleNew() {
	db, mock, err := mocktext.New()
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	rows := sqlmock.NewRowsWithColumnDefinition(sqlmock.NewColumn("due").OfType("DATE", time.Time{}), sqlmock.NewColumn("paid"))
	mock.ExpectQuery("SELECT").WillReturnRows(rows.AddRow(time.Date(2024, 7, 31, 0, 0, 0, 0, time.UTC), true))
	var due, paid string
	err = db.QueryRowContext(context.Background(), "SELECT due, paid FROM orders").Scan(&due, &paid)
	fmt.Println(due, paid, err)
	// Output: 2024-07-31 t <nil>
}

func ExampleWrap() {
	bare, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(sqlmock.QueryMatcherEqual))
	if err != nil {
		log.Fatal(err)
	}
	db, err := mocktext.Wrap(bare, mock)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	mock.ExpectQuery("SELECT sum(total) FROM orders").WillReturnRows(sqlmock.NewRows([]string{"sum"}).AddRow(1e15))
	var sum string
	err = db.QueryRowContext(context.Background(), "SELECT sum(total) FROM orders").Scan(&sum)
	fmt.Println(sum, err)
	// Output: 1e+15 <nil>
}

func ExampleNewResult() {
	db, mock, err := mocktext.New()
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	mock.ExpectExec("INSERT").WillReturnResult(mocktext.NewResult("INSERT 0 5"))
	var tag pgtext.Tag
	_, err = db.ExecContext(pgtext.CaptureTag(context.Background(), &tag), "INSERT INTO archive TABLE orders")
	fmt.Println(tag, err)
	// Output: INSERT 0 5 <nil>
}
