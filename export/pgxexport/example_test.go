package pgxexport_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleQuery() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, pgtest.ServerDSN()))
	defer pool.Close()

	// The export runs in the transaction, so it sees what SET LOCAL has set.
	tx := must(pool.Begin(ctx))
	defer tx.Rollback(ctx)
	must(tx.Exec(ctx, "SET LOCAL TimeZone = 'Asia/Kolkata'"))
	must(pgxexport.Query(ctx, os.Stdout, tx, export.Options{Header: true}, "SELECT to_timestamp(@seconds) AS at", pgx.NamedArgs{"seconds": 0}))
	// Output:
	// at
	// 1970-01-01 05:30:00+05:30
}

func ExampleTable() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, pgtest.ServerDSN()))
	defer pool.Close()

	spec := export.TableSpec{Name: "pg_type", Columns: []string{"typname", "typlen"}, Where: "oid = $1", Args: []any{16}, Jobs: 2}
	must(pgxexport.Table(ctx, os.Stdout, pool, export.Options{Format: export.JSONLines}, spec))
	// Output: {"typname":"bool","typlen":1}
}

func ExampleTables() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, pgtest.ServerDSN()))
	defer pool.Close()
	dir := must(os.MkdirTemp("", "feed"))
	defer os.RemoveAll(dir)

	files := export.Files{Pattern: filepath.Join(dir, "{table}.csv.gz"), Manifest: filepath.Join(dir, "manifest.json")}
	manifest := must(pgxexport.Tables(ctx, files, pool, export.Options{}, export.TableSpec{Name: "pg_am"}, export.TableSpec{Name: "pg_language"}))
	for _, table := range manifest.Tables {
		fmt.Println(table.Files[0].Path)
	}
	// Output:
	// pg_catalog.pg_am.csv.gz
	// pg_catalog.pg_language.csv.gz
}

func ExampleQueryFiles() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, pgtest.ServerDSN()))
	defer pool.Close()
	dir := must(os.MkdirTemp("", "parts"))
	defer os.RemoveAll(dir)

	files := export.Files{Pattern: filepath.Join(dir, "n-{part}.csv"), MaxRows: 3, Manifest: filepath.Join(dir, "manifest.json")}
	table := must(pgxexport.QueryFiles(ctx, files, pool, export.Options{}, "SELECT generate_series(1, 5) AS n")).Tables[0]
	fmt.Println(table.Columns[0].Name, table.Columns[0].Type)
	for _, file := range table.Files {
		fmt.Println(file.Path, file.Rows)
	}
	// Output:
	// n integer
	// n-0001.csv 3
	// n-0002.csv 2
}
