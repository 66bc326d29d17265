//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
)

//go:embed parquetsize.py
var rewriteScript string

// purchases is a million rows in which most columns repeat their values. The hashes stand for random numbers.
const purchases = `SELECT i::int8 AS id, abs(hashint4(i)::int8) % 50000 AS customer, (abs(hashint4(-i)::int8) % 2000)::int4 AS product,
		'2024-01-01 00:00Z'::timestamptz + i * '31 s'::interval AS created_at,
		'2024-01-01'::date + i / 2800 + abs(hashint8(i + 3000000) % 9) AS due,
		1 + abs(hashint8(i + 4000000) % 10) AS quantity,
		(abs(hashint8(i + 5000000) % 3000) / 10.0 - 0.01)::numeric(12, 2) AS price,
		('{new,paid,paid,shipped,shipped,shipped,returned}'::text[])[1 + abs(hashint8(i + 6000000) % 7)] AS status,
		'city ' || abs(hashint8(i + 7000000) % 500) AS city
	FROM generate_series(1, 1000000) i`

// parquetSize compares the size of Parquet files with that of the same rows as DuckDB and pyarrow write them.
func (b *bench) parquetSize() {
	b.makeShapes()
	db := b.open("pgtext")
	printHeader("Parquet: size in MB, all with zstd", "rows", "pgtext", "DuckDB", "pyarrow", "pgtext over the smaller (target: 1.05)")
	for _, name := range append([]string{"purchases", "orders", "events"}, shapeTables...) {
		query := "TABLE " + name
		if name == "purchases" {
			query = purchases
		}
		must(export.WriteFile(ctx, b.path("out.parquet"), func(w io.Writer) (export.Stats, error) {
			return export.Query(ctx, w, db, export.Options{Format: parquet.Format}, query)
		}))
		rewrite := b.program(*python, "-c", rewriteScript, b.path("out.parquet"), b.path("DuckDB"), b.path("pyarrow"))
		rewrite.Dir = "" // the flag may be a relative path
		check(rewrite.Run())
		ratio := b.megabytes("out.parquet") / min(b.megabytes("DuckDB"), b.megabytes("pyarrow"))
		printRow(name, b.megabytes("out.parquet"), b.megabytes("DuckDB"), b.megabytes("pyarrow"), fmt.Sprintf("%.2f", ratio))
	}
}
