package mocktext_test

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

// handlers are the ways in which an application exports a query. Each returns what arrived.
var handlers = map[string]func(t *testing.T, db *sql.DB, opts export.Options, name string) ([]byte, error){
	"Query": func(t *testing.T, db *sql.DB, opts export.Options, _ string) ([]byte, error) {
		var out bytes.Buffer
		_, err := export.Query(t.Context(), &out, db, opts, "SELECT", 7)
		return out.Bytes(), err
	},
	"WriteFile": func(t *testing.T, db *sql.DB, opts export.Options, name string) ([]byte, error) {
		name = filepath.Join(t.TempDir(), name)
		_, err := export.WriteFile(t.Context(), name, func(w io.Writer) (export.Stats, error) {
			return export.Query(t.Context(), w, db, opts, "SELECT", 7)
		})
		data, readErr := os.ReadFile(name)
		return data, errors.Join(err, readErr)
	},
	"Serve": func(t *testing.T, db *sql.DB, opts export.Options, name string) ([]byte, error) {
		response := httptest.NewRecorder()
		_, err := export.Serve(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), name, func(w io.Writer) (export.Stats, error) {
			return export.Query(t.Context(), w, db, opts, "SELECT", 7)
		})
		return response.Body.Bytes(), err
	},
	"QueryFiles": func(t *testing.T, db *sql.DB, opts export.Options, name string) ([]byte, error) {
		name = filepath.Join(t.TempDir(), name)
		_, err := export.QueryFiles(t.Context(), export.Files{Pattern: name, Manifest: name + ".manifest"}, db, opts, "SELECT", 7)
		data, readErr := os.ReadFile(name)
		return data, errors.Join(err, readErr)
	},
}

func TestEveryHandlerWritesEveryFormatFromAMock(t *testing.T) {
	const first, second = `{"id":null,"at":null,"paid":null}`, `{"id":2,"at":"2024-07-01T12:00:00+00:00","paid":true}`
	for _, c := range []struct {
		format     export.Format
		name, want string
	}{
		{export.CSV, "a.csv", "id,at,paid\n,,\n2,2024-07-01 12:00:00+00,t\n"},
		{export.Text, "a.txt", "id\tat\tpaid\n\\N\t\\N\t\\N\n2\t2024-07-01 12:00:00+00\tt\n"},
		{export.JSON, "a.json", "[\n" + first + ",\n" + second + "\n]\n"},
		{export.JSONLines, "a.jsonl", first + "\n" + second + "\n"},
		{export.Aligned, "a.txt", "  2 | 2024-07-01 12:00:00+00 | t\n"},
		{xlsx.Format, "a.xlsx", "[number 2 time 2024-07-01 12:00:00 bool true]"},
	} {
		for way, handler := range handlers {
			t.Run(c.name+"/"+way, func(t *testing.T) {
				t.Parallel()
				db, mock := newMock(t)
				// No column has a type's name, and the first row does not show the types either.
				rows := sqlmock.NewRows([]string{"id", "at", "paid"}).AddRow(nil, nil, nil).AddRow(2, time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC), true)
				mock.ExpectQuery("SELECT").WithArgs(7).WillReturnRows(rows)
				data, err := handler(t, db, export.Options{Format: c.format, Header: true}, c.name)
				pgtest.Check(t, err)
				got := string(data)
				if c.format == xlsx.Format {
					got = strings.Join(xlsxtest.Read(t, data)[0].Lines(), "\n")
				}
				if !strings.Contains(got, c.want) {
					t.Errorf("got %q, want %q in it", got, c.want)
				}
			})
		}
	}
}

func TestTableOnAMockSaysThatItNeedsAServer(t *testing.T) {
	db, _ := newMock(t)
	spec := export.TableSpec{Name: "orders"}
	_, err := export.Table(t.Context(), io.Discard, db, export.Options{}, spec)
	pgtest.Fails(t, err, "needs a PostgreSQL server")
	_, err = export.Tables(t.Context(), export.Files{Pattern: filepath.Join(t.TempDir(), "{table}.csv")}, db, export.Options{}, spec)
	pgtest.Fails(t, err, "needs a PostgreSQL server")
}
