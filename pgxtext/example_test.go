package pgxtext_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// exampleDSN stands for your connection string.
func exampleDSN() string { return pgtest.ServerDSN() }

func ExampleOpen() {
	db, err := pgxtext.Open(exampleDSN(), pgtext.WithServerText())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var day, paid string
	err = db.QueryRowContext(context.Background(), "SELECT date '2024-07-01', true").Scan(&day, &paid)
	fmt.Println(day, paid, err)
	// Output: 2024-07-01 t <nil>
}

func Example_captureTag() {
	db, err := sql.Open("pgtext", exampleDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var tag pgtext.Tag
	_, err = db.ExecContext(pgtext.CaptureTag(context.Background(), &tag), "CREATE TEMP TABLE t AS SELECT generate_series(1, 5)")
	fmt.Println(tag, err)
	// Output: SELECT 5 <nil>
}

// WrapConnector takes a pgx configuration of your own, and Unwrap reaches pgx's connection again.
func Example_wrapConnector() {
	config, err := pgx.ParseConfig(exampleDSN())
	if err != nil {
		log.Fatal(err)
	}
	config.RuntimeParams["application_name"] = "shop"
	db := sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config), pgtext.WithMode(pgtext.Native)))
	defer db.Close()

	conn, err := db.Conn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	err = conn.Raw(func(driverConn any) error {
		fmt.Println(pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn().PgConn().ParameterStatus("application_name"))
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: shop
}
