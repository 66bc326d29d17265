package pqtext_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pqtext"
)

func ExampleOpen() {
	db, err := pqtext.Open(pgtest.ServerDSN()) // your connection string
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var day, paid string
	err = db.QueryRowContext(context.Background(), "SELECT date '2024-07-01', true").Scan(&day, &paid)
	fmt.Println(day, paid, err)
	// Output: 2024-07-01 t <nil>
}
