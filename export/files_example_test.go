package export_test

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
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func ExampleWriteFile() {
	db, dir, cleanUp := databaseAndFolder()
	defer cleanUp()

	ctx := context.Background()
	stats, err := export.WriteFile(ctx, filepath.Join(dir, "squares.csv.zst"), func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, db, export.Options{Header: true}, "SELECT n, n * n AS square FROM generate_series(1, 1000) n")
	})
	fmt.Println(stats.Rows, err)
	// Output: 1000 <nil>
}

func ExampleQueryFiles() {
	db, dir, cleanUp := databaseAndFolder()
	defer cleanUp()

	files := export.Files{
		Pattern:  filepath.Join(dir, "feed", "numbers-{part}.csv.gz"),
		MaxRows:  1000,
		Manifest: filepath.Join(dir, "feed", "manifest.json"),
	}
	manifest, err := export.QueryFiles(context.Background(), files, db, export.Options{Header: true}, "SELECT generate_series(1, 2500) AS n")
	if err != nil {
		log.Print(err)
		return
	}
	for _, file := range manifest.Tables[0].Files {
		fmt.Println(file.Path, file.Rows)
	}
	// Output:
	// numbers-0001.csv.gz 1000
	// numbers-0002.csv.gz 1000
	// numbers-0003.csv.gz 500
}

func ExampleServe() {
	db, _, cleanUp := databaseAndFolder()
	defer cleanUp()

	handler := func(w http.ResponseWriter, r *http.Request) {
		stats, err := export.Serve(w, r, "", func(w io.Writer) (export.Stats, error) {
			return export.Query(r.Context(), w, db, export.Options{Format: export.JSONLines}, "SELECT 1 AS id, 9.50 AS total")
		})
		if err != nil && stats.Bytes == 0 { // otherwise Serve has aborted the response
			http.Error(w, "The export failed.", http.StatusInternalServerError)
		}
	}

	response := httptest.NewRecorder()
	handler(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/orders", nil))
	fmt.Print(response.Body)
	// Output: {"id":1,"total":9.50}
}

func ExampleDownload() {
	db, _, cleanUp := databaseAndFolder()
	defer cleanUp()

	handler := func(w http.ResponseWriter, r *http.Request) {
		stats, err := export.Download(w, r, "orders.csv", db, export.Options{Header: true}, "SELECT 1 AS id, 9.50 AS total")
		if err != nil && stats.Bytes == 0 { // otherwise Download has aborted the response
			http.Error(w, "The export failed.", http.StatusInternalServerError)
		}
	}

	response := httptest.NewRecorder()
	handler(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/orders.csv", nil))
	fmt.Println(response.Header().Get("Content-Disposition"))
	fmt.Print(response.Body)
	// Output:
	// attachment; filename=orders.csv
	// id,total
	// 1,9.50
}

// databaseAndFolder opens the tests' server, and makes an empty folder.
func databaseAndFolder() (db *sql.DB, dir string, cleanUp func()) {
	db, err := sql.Open("pgtext", pgtest.ServerDSN())
	if err == nil {
		dir, err = os.MkdirTemp("", "example")
	}
	if err != nil {
		log.Fatal(err)
	}
	return db, dir, func() { _, _ = db.Close(), os.RemoveAll(dir) }
}
