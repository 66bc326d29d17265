package parquet_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func Example() {
	ctx := context.Background()
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// A Parquet DATE has no infinity, so that column is written as text.
	opts := export.Options{Format: parquet.Format, AsText: []string{"valid_until"}}
	stats, err := export.WriteFile(ctx, filepath.Join(dir, "prices.parquet"), func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, db, opts, `SELECT 19.50::numeric(8,2) AS price, ARRAY['new', NULL] AS tags, date 'infinity' AS valid_until`)
	})
	fmt.Println(stats.Rows, err)
	// Output: 1 <nil>
}
