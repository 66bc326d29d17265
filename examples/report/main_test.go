package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestInvoices(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC"))
	a, err := newApp(t.Context(), db)
	pgtest.Check(t, err)
	get := func(path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		a.routes().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/customers/"+path, nil))
		return response
	}

	pgtest.Equal(t, "the CSV", get("acme/invoices.csv").Body.String(), "\ufeffNr.,Versandt,Fällig,IBAN,Betrag\r\n"+
		"1,2024-07-01 14:00:00+02,31.07.2024,DE00 1234 5678,1250.50\r\n"+
		"2,2024-12-25 00:30:00+01,23.01.2025,,-80.00\r\n")
	pgtest.Equal(t, "the pool's zone afterwards", pgtest.Value[string](t, db, "SHOW TimeZone"), "UTC")

	body := get("acme/invoices.xlsx").Body.Bytes()
	workbook, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	pgtest.Check(t, err)
	sheet, err := fs.ReadFile(workbook, "xl/worksheets/sheet1.xml")
	pgtest.Check(t, err)
	for _, cell := range []string{">Fällig</t>", ">31.07.2024</t>", ">DE00 1234 5678</t>", "<v>1250.5"} {
		pgtest.Equal(t, "the sheet has "+cell, strings.Contains(string(sheet), cell), true)
	}

	pgtest.Equal(t, "the status without rows", get("nobody/invoices.csv").Code, http.StatusNotFound)
	pgtest.Equal(t, "the same for a workbook", get("nobody/invoices.xlsx").Code, http.StatusNotFound)
	pgtest.Exec(t, db, `UPDATE invoices SET iban = 'not sealed'`)
	pgtest.Equal(t, "the status if a cell cannot be decrypted", get("acme/invoices.csv").Code, http.StatusInternalServerError)
}
