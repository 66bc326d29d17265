package pgtext_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
)

// db stands for a database opened with sql.Open("pgtext", dsn).
var db *sql.DB

func ExampleWrap() {
	bare, mock, err := sqlmock.NewWithDSN("example")
	if err != nil {
		log.Fatal(err)
	}
	defer bare.Close()
	sql.Register("pgtext-mock", pgtext.Wrap(bare.Driver()))
	db, err := sql.Open("pgtext-mock", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"at", "paid"}).AddRow(time.Unix(0, 0).UTC(), true))
	var at, paid string
	err = db.QueryRowContext(context.Background(), "SELECT at, paid FROM orders").Scan(&at, &paid)
	fmt.Println(at, paid, err)
	// Output: 1970-01-01 00:00:00+00 t <nil>
}

// The program must also import pgxtext.
func ExampleWrapConnector() {
	config, err := pgx.ParseConfig("dbname=shop")
	if err != nil {
		log.Fatal(err)
	}
	db = sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config), pgtext.WithMode(pgtext.Native)))
}

func ExampleWithLogger() {
	logging := pgtext.WithLogger(slog.Default(), pgtext.LogSlowerThan(100*time.Millisecond), pgtext.LogArgs())
	sql.Register("logged", pgtext.Wrap(stdlib.GetDefaultDriver(), logging))
}

func ExampleContextWithMode() {
	var due string
	asText := pgtext.ContextWithMode(context.Background(), pgtext.Text)
	if err := db.QueryRowContext(asText, "SELECT due FROM orders").Scan(&due); err != nil {
		log.Fatal(err)
	}
	fmt.Println(due) // such as 2021-02-03
}

func ExampleCaptureTag() {
	var tag pgtext.Tag
	if _, err := db.ExecContext(pgtext.CaptureTag(context.Background(), &tag), "DELETE FROM orders WHERE paid"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tag) // such as DELETE 5
}

func ExampleUnwrap() {
	conn, err := db.Conn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	fmt.Println(conn.Raw(func(driverConn any) error {
		return pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn().Ping(context.Background())
	}))
}
