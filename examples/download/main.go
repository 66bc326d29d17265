// Download serves a query as a file for a spreadsheet, on loopback, and fetches it once.
// It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext"
)

func balances(db *sql.DB) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		opts := export.Options{Format: export.Spreadsheet, Header: true}
		stats, err := export.Download(w, r, "Übersicht.csv", db, opts, "SELECT $1::text AS name, -12.50 AS balance", r.FormValue("name"))
		if err != nil {
			log.Print(err)
			if stats.Bytes == 0 { // otherwise Download has aborted the response
				http.Error(w, "The export failed.", http.StatusInternalServerError)
			}
		}
	}
}

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	db, err := sql.Open("pgtext", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	server := httptest.NewServer(balances(db))
	defer server.Close()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"?name==2*3", nil)
	if err != nil {
		return err
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Println(response.Status, response.Header.Get("Content-Disposition"))
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
