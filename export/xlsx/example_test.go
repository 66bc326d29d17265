package xlsx_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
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

	opts := export.Options{Format: xlsx.Format, Header: true}
	stats, err := export.WriteFile(ctx, filepath.Join(dir, "agents.xlsx"), func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, db, opts, `SELECT '007' AS code, 12345678901234567 AS id, 19.50 AS fee, date '2026-01-31' AS since`)
	})
	fmt.Println(stats.Rows, err)
	// Output: 1 <nil>
}

func Example_download() {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	handler := func(w http.ResponseWriter, r *http.Request) {
		opts := export.Options{Format: xlsx.Format, Header: true}
		stats, err := export.Download(w, r, "days.xlsx", db, opts, `SELECT date '2026-01-01' + generate_series(0, 30) AS day`)
		if err != nil && stats.Bytes == 0 {
			http.Error(w, "the export failed", http.StatusInternalServerError)
		}
	}
	response := httptest.NewRecorder()
	handler(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/days", nil))
	fmt.Println(response.Code, response.Header().Get("Content-Type"))
	// Output: 200 application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
}
