package export_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
)

// shop stands for a database opened with sql.Open("pgtext", dsn).
var shop *sql.DB

func ExampleQuery() {
	stats, err := export.Query(context.Background(), os.Stdout, shop, export.Options{Header: true},
		"SELECT * FROM orders WHERE total > $1", 100)
	if err != nil {
		log.Fatal(err)
	}
	log.Println(stats.Tag) // such as SELECT 42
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

func ExampleWriteFile() {
	ctx := context.Background()
	_, err := export.WriteFile(ctx, "orders.csv.zst", func(w io.Writer) (export.Stats, error) {
		return export.Table(ctx, w, shop, export.Options{Header: true}, export.TableSpec{Name: "orders", Jobs: 4})
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleDownload() {
	http.HandleFunc("GET /orders.csv", func(w http.ResponseWriter, r *http.Request) {
		opts := export.Options{Format: export.Spreadsheet, Header: true}
		if stats, err := export.Download(w, r, "orders.csv", shop, opts, "SELECT * FROM orders"); err != nil {
			log.Print(err)
			if stats.Bytes == 0 {
				http.Error(w, "The export failed.", http.StatusInternalServerError)
			}
		}
	})
}

func ExampleHoldSnapshot() {
	ctx := context.Background()
	snapshot, err := export.HoldSnapshot(ctx, shop, "events")
	if err != nil {
		log.Fatal(err)
	}
	defer snapshot.Close()

	// Any process that is given the ID can now do its share.
	spec := export.TableSpec{Name: "events", Snapshot: snapshot.ID(), Shard: 1, Shards: 8}
	if _, err := export.TableFiles(ctx, []string{"events-1.csv.gz"}, shop, export.Options{}, spec); err != nil {
		log.Print(err)
	}
}
