package compat

import (
	"bytes"
	"fmt"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func exported(t *testing.T, format export.Format, query string) *bytes.Reader {
	t.Helper()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t), "TimeZone=Asia/Kolkata")
	var file bytes.Buffer
	_, err := export.Query(ctx, &file, db, export.Options{Format: format, Header: true}, query)
	check(t, err)
	return bytes.NewReader(file.Bytes())
}

func TestExcelizeReadsAWorkbook(t *testing.T) {
	t.Parallel()
	book, err := excelize.OpenReader(exported(t, xlsx.Format,
		`SELECT 19.50 AS price, NULL AS gap, E'007 <\x01' AS code, true AS paid, timestamptz '2024-07-01 12:00Z' AS at`))
	check(t, err)
	defer book.Close()
	rows, err := book.GetRows("Sheet1")
	check(t, err)
	pgtest.Equal(t, "rows", fmt.Sprint(rows), "[[price gap code paid at] [19.50  007 <\x01 TRUE 2024-07-01 17:30:00]]")
	properties, err := book.GetDocProps()
	check(t, err)
	pgtest.Equal(t, "the description", properties.Description, "Times are in the time zone Asia/Kolkata.")
}

func TestParquetGoReadsAFile(t *testing.T) {
	t.Parallel()
	type order struct {
		ID     int64   `parquet:"id,optional"`
		Status string  `parquet:"status,optional"`
		Paid   bool    `parquet:"paid,optional"`
		Items  []int32 `parquet:"items,optional,list"`
	}
	const count = 100_000 // for several pages
	file := exported(t, parquet.Format, fmt.Sprintf(`SELECT n::int8 AS id, 'status ' || (hashint4(n) & 7) AS status, n %% 3 = 0 AS paid,
		ARRAY[n, hashint4(n) & 7] AS items FROM generate_series(1, %d) n`, count))
	orders, err := parquetgo.Read[order](file, file.Size())
	check(t, err)
	pgtest.Equal(t, "rows", len(orders), count)
	for i, got := range orders {
		n := i + 1
		if len(got.Items) != 2 {
			t.Fatalf("row %d is %v", n, got)
		}
		want := order{int64(n), fmt.Sprint("status ", got.Items[1]), n%3 == 0, []int32{int32(n), got.Items[1]}}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
