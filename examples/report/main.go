// Report is a product's export page. It serves a user's invoices as CSV or as a workbook, with that user's labels,
// time zone and date layout, and with a column that only the application can decrypt.
//
// It listens on loopback, and fetches the page once. It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext"
)

// A user has what an application would take from its session.
type user struct {
	labels     map[string]string
	timeZone   string
	dateLayout string
}

type app struct {
	db    *sql.DB
	vault cipher.AEAD
	user  user
}

const invoicesSQL = "SELECT id, sent_at, due, iban, total FROM invoices WHERE customer = $1 ORDER BY id"

// The places of two of that query's columns.
const (
	dueColumn  = 2
	ibanColumn = 3
)

var formats = map[string]export.Format{"invoices.csv": export.Spreadsheet, "invoices.xlsx": xlsx.Format}

func (a *app) invoices(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	format, ok := formats[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	opts := export.Options{
		Format:      format,
		Header:      true,
		Headers:     a.user.labels,
		Settings:    map[string]string{"TimeZone": a.user.timeZone},
		Edit:        a.edit,
		FailIfEmpty: true,
	}
	stats, err := export.Download(w, r, name, a.db, opts, invoicesSQL, r.PathValue("customer"))
	switch {
	case errors.Is(err, export.ErrEmpty):
		http.Error(w, "This customer has no invoices.", http.StatusNotFound)
	case err != nil:
		log.Print(err)
		if stats.Bytes == 0 { // otherwise Download has aborted the response
			http.Error(w, "The export failed.", http.StatusInternalServerError)
		}
	}
}

// edit prints the due date as the user likes it, and decrypts the account number.
func (a *app) edit(row *export.Row) error {
	var due time.Time
	var sealed []byte
	if err := errors.Join(row.Scan(dueColumn, &due), row.Scan(ibanColumn, &sealed)); err != nil {
		return err
	}
	if err := row.Set(dueColumn, due.Format(a.user.dateLayout)); err != nil || sealed == nil {
		return err
	}
	iban, err := a.vault.Open(nil, nil, sealed, nil)
	if err != nil {
		return err
	}
	return row.Set(ibanColumn, string(iban)) // as bytes it would stay a bytea
}

func (a *app) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /customers/{customer}/{name}", a.invoices)
	return mux
}

// newApp makes a key and some invoices. They are in a temporary table, so the pool has only one connection.
func newApp(ctx context.Context, db *sql.DB) (*app, error) {
	key := make([]byte, 32)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	vault, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(ctx, `CREATE TEMP TABLE invoices (id, customer, sent_at, due, iban, total) AS VALUES
		(1, 'acme', timestamptz '2024-07-01 12:00Z', date '2024-07-31', $1::bytea, 1250.50),
		(2, 'acme', timestamptz '2024-12-24 23:30Z', date '2025-01-23', NULL, -80.00)`,
		vault.Seal(nil, nil, []byte("DE00 1234 5678"), nil))
	labels := map[string]string{"id": "Nr.", "sent_at": "Versandt", "due": "Fällig", "iban": "IBAN", "total": "Betrag"}
	return &app{db: db, vault: vault, user: user{labels, "Europe/Berlin", "02.01.2006"}}, err
}

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	db, err := sql.Open("pgtext", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	a, err := newApp(ctx, db)
	if err != nil {
		return err
	}
	server := httptest.NewServer(a.routes())
	defer server.Close()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/customers/acme/invoices.csv", nil)
	if err != nil {
		return err
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
