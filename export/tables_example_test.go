package export_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// openSales returns a database with the schema pgtext_sales and an empty folder, and a function that removes both.
func openSales() (db *sql.DB, dir string, remove func()) {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err == nil {
		_, err = db.ExecContext(context.Background(), `CREATE SCHEMA pgtext_sales;
			CREATE TABLE pgtext_sales.customers AS SELECT 1 AS id, 'Ada' AS name;
			CREATE TABLE pgtext_sales.tmp_import ();
			CREATE TABLE pgtext_sales.orders AS SELECT g AS id, g * 1.5 AS total, to_timestamp(g * 60) AS at FROM generate_series(1, 25000) g`)
	}
	if err == nil {
		dir, err = os.MkdirTemp("", "sales")
	}
	if err != nil {
		log.Fatal(err)
	}
	return db, dir, func() {
		defer db.Close()
		defer os.RemoveAll(dir)
		if _, err := db.ExecContext(context.Background(), "DROP SCHEMA pgtext_sales CASCADE"); err != nil {
			log.Print(err)
		}
	}
}

func ExampleTable() {
	db, _, remove := openSales()
	defer remove()

	_, err := export.Table(context.Background(), os.Stdout, db, export.Options{Header: true}, export.TableSpec{
		Name:     "pgtext_sales.orders",
		Columns:  []string{"id", "at"},
		Where:    "id <= $1",
		Args:     []any{2},
		Settings: map[string]string{"TimeZone": "Asia/Tokyo"},
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// id,at
	// 1,1970-01-01 09:01:00+09
	// 2,1970-01-01 09:02:00+09
}

func ExampleTableFiles() {
	db, dir, remove := openSales()
	defer remove()

	// Each file gets a connection of its own.
	names := []string{filepath.Join(dir, "a.csv.zst"), filepath.Join(dir, "b.csv.zst")}
	stats, err := export.TableFiles(context.Background(), names, db, export.Options{}, export.TableSpec{Name: "pgtext_sales.orders"})
	fmt.Println(stats.Rows, err)
	// Output: 25000 <nil>
}

func ExampleTables() {
	db, dir, remove := openSales()
	defer remove()

	files := export.Files{Pattern: filepath.Join(dir, "{table}-{part}.csv.zst"), MaxRows: 20000, Manifest: filepath.Join(dir, "manifest.json")}
	manifest, err := export.Tables(context.Background(), files, db, export.Options{Header: true},
		export.TableSpec{Schema: "pgtext_sales", Exclude: []string{"tmp_*"}, Jobs: 4})
	if err != nil {
		fmt.Println(err)
	}
	for _, table := range manifest.Tables {
		for _, file := range table.Files {
			fmt.Println(file.Path, file.Rows)
		}
	}
	// Output:
	// pgtext_sales.customers-0001.csv.zst 1
	// pgtext_sales.orders-0001.csv.zst 20000
	// pgtext_sales.orders-0002.csv.zst 5000
}

func ExampleHoldSnapshot() {
	db, _, remove := openSales()
	defer remove()
	ctx := context.Background()

	snapshot, err := export.HoldSnapshot(ctx, db, "pgtext_sales.orders")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer snapshot.Close()
	if _, err := db.ExecContext(ctx, "DELETE FROM pgtext_sales.orders"); err != nil {
		fmt.Println(err)
	}

	// Each shard could run on another machine, given the ID.
	var rows int64
	for shard := 1; shard <= 2; shard++ {
		spec := export.TableSpec{Name: "pgtext_sales.orders", Snapshot: snapshot.ID(), Shard: shard, Shards: 2}
		stats, err := export.Table(ctx, io.Discard, db, export.Options{}, spec)
		if err != nil {
			fmt.Println(err)
		}
		rows += stats.Rows
	}
	fmt.Println(rows)
	// Output: 25000
}
