package export_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func ExampleQuery_aligned() {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var table strings.Builder
	_, err = export.Query(context.Background(), &table, db, export.Options{Format: export.Aligned, Null: new("(null)")},
		`SELECT * FROM (VALUES ('tea', 3.50), ('green tea', 12.00), ('water', NULL)) AS menu (item, price)`)
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(table.String()) {
		fmt.Println(strings.TrimRight(line, " \n")) // psql ends the header with a space, which a comment cannot show
	}
	// Output:
	//    item    | price
	// -----------+--------
	//  tea       |   3.50
	//  green tea |  12.00
	//  water     | (null)
	// (3 rows)
}
