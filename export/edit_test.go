package export_test

import (
	"database/sql"
	"errors"
	"fmt"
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
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/mocktext"
)

const threeRows = "SELECT n, date '2024-07-30' + n AS due, 1.5 AS total FROM generate_series(1, 3) n"

// editThreeRows leaves the first row alone, skips the second, and sets the cells of the third.
func editThreeRows(row *export.Row) error {
	var n int
	var due time.Time
	switch err := errors.Join(row.Scan(0, &n), row.Scan(1, &due)); {
	case err != nil || n == 1:
		return err
	case n == 2:
		return fmt.Errorf("wrapped: %w", export.SkipRow)
	}
	return errors.Join(row.Set(0, `=1+1,"`), row.Set(1, due.AddDate(1, 0, 0)), row.Set(2, nil))
}

var editedThreeRows = map[export.Format]string{
	export.CSV:         "1,2024-07-31,1.5\n\"=1+1,\"\"\",2025-08-02,\n",
	export.Text:        "1\t2024-07-31\t1.5\n=1+1,\"\t2025-08-02\t\\N\n",
	export.Spreadsheet: "\ufeff1,2024-07-31,1.5\r\n\"'=1+1,\"\"\",2025-08-02,\r\n",
	export.JSONLines:   `{"n":1,"due":"2024-07-31","total":1.5}` + "\n" + `{"n":"=1+1,\"","due":"2025-08-02","total":null}` + "\n",
	export.Aligned:     "   n    |    due     | total \n--------+------------+-------\n 1      | 2024-07-31 |   1.5\n =1+1,\" | 2025-08-02 |      \n(2 rows)\n\n",
}

func TestEditWorksOnEverySource(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run("CREATE TABLE three AS " + threeRows)
		mocked, mock, err := mocktext.New()
		check(t, err)
		defer mocked.Close()
		day := func(n int) time.Time { return time.Date(2024, 7, 30+n, 0, 0, 0, 0, time.UTC) }

		for name, write := range map[string]func(io.Writer, export.Options) (export.Stats, error){
			"Query": func(w io.Writer, opts export.Options) (export.Stats, error) {
				return export.Query(ctx, w, db, opts, threeRows)
			},
			"Table": func(w io.Writer, opts export.Options) (export.Stats, error) {
				return export.Table(ctx, w, db, opts, export.TableSpec{Name: "three"})
			},
			"Rows": func(w io.Writer, opts export.Options) (export.Stats, error) {
				rows, err := db.QueryContext(ctx, threeRows)
				check(t, err)
				return export.Rows(w, rows, opts)
			},
			"a mock": func(w io.Writer, opts export.Options) (export.Stats, error) {
				mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRowsWithColumnDefinition(
					sqlmock.NewColumn("n").OfType("INT4", 0), sqlmock.NewColumn("due").OfType("DATE", day(0)), sqlmock.NewColumn("total").OfType("NUMERIC", ""),
				).AddRow(1, day(1), "1.5").AddRow(2, day(2), "1.5").AddRow(3, day(3), "1.5"))
				return export.Query(ctx, w, mocked, opts, threeRows)
			},
			"Values": func(w io.Writer, opts export.Options) (export.Stats, error) {
				columns := []export.Column{{Name: "n", Type: "int"}, {Name: "due", Type: "date"}, {Name: "total", Type: "numeric"}}
				return export.Values(w, opts, columns, rowsOf([]any{1, day(1), 1.5}, []any{2, day(2), 1.5}, []any{3, day(3), 1.5}))
			},
		} {
			for format, want := range editedThreeRows {
				var out strings.Builder
				stats, err := write(&out, export.Options{Format: format, Edit: editThreeRows})
				check(t, err)
				pgtest.Equal(t, name+" as "+format.String(), out.String(), want)
				pgtest.Equal(t, "rows", stats.Rows, 2)
			}

			var out strings.Builder
			opts := export.Options{Header: true, Headers: map[string]string{"n": "№, n"}, Limit: 1, Edit: editThreeRows}
			stats, err := write(&out, opts)
			check(t, err)
			pgtest.Equal(t, name+" with a header and a limit", out.String(), "\"№, n\",due,total\n1,2024-07-31,1.5\n")
			pgtest.Equal(t, "truncated", stats.Truncated, true)
		}
	})
}

func TestSetOnAMockThatNamesNoTypes(t *testing.T) {
	t.Parallel()
	db, mock, err := mocktext.New()
	check(t, err)
	pgtest.Keep(t, db)
	at := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"a", "b", "c", "d", "e"}).AddRow(nil, "x", 5, nil, at))
	var scanned time.Time
	opts := export.Options{Format: export.JSONLines, Settings: map[string]string{"timezone": "Europe/Berlin"}}
	opts.Edit = func(row *export.Row) error {
		return errors.Join(row.Set(0, new(5)), row.Set(1, sql.NullBool{Bool: true, Valid: true}), row.Set(2, 1.5), row.Set(3, &at),
			row.Scan(4, &scanned), row.Set(4, []byte("text")))
	}
	got, err := query(db, opts, "SELECT")
	check(t, err)
	pgtest.Equal(t, "the row", got, `{"a":5,"b":true,"c":1.5,"d":"2024-07-01T14:00:00+02:00","e":"text"}`+"\n")
	pgtest.Equal(t, "the scanned time", scanned.String(), "2024-07-01 14:00:00 +0200 CEST")
}

func TestParquetTakesAStringOnlyInAColumnOfText(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		opts := export.Options{Format: parquet.Format, Edit: editThreeRows}
		_, err := query(db, opts, threeRows)
		isValueError(t, err, 2, "n")
		pgtest.Fails(t, err, "AsText")
		opts.AsText = []string{"n"}
		_, err = query(db, opts, threeRows)
		check(t, err)
	})
}

func TestEditOfLargeRowsKeepsTheirOrder(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		large := strings.Repeat(`"`, 400_000)
		edit := func(row *export.Row) error {
			if n := string(row.Text(0)); n == "2" || n == "5" {
				return row.Set(0, large)
			}
			return nil
		}
		const rest = `, repeat('x,', n % 3 / 2 * 200000) FROM generate_series(1, 9) n`
		got, err := query(db, export.Options{Edit: edit}, "SELECT n"+rest)
		check(t, err)
		pgtest.Same(t, "the rows", got, oracle.CSV(`SELECT CASE WHEN n IN (2, 5) THEN repeat('"', 400000) ELSE n::text END`+rest))
	})
}

func TestASetThatFailedIsNeverWrittenAsItWas(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		careless := func(row *export.Row) error {
			_ = row.Set(1, 42)
			return nil
		}
		out, err := query(db, export.Options{Edit: careless}, threeRows)
		isValueError(t, err, 1, "due")
		pgtest.Equal(t, "the output", out, "")

		_, err = query(db, export.Options{Edit: func(row *export.Row) error { _ = row.Set(3, ""); return nil }}, threeRows)
		pgtest.Fails(t, err, "no column 3")

		withFallback := func(row *export.Row) error {
			_ = row.Set(1, 42)
			return row.Set(1, "?")
		}
		out, err = query(db, export.Options{Edit: withFallback}, threeRows)
		check(t, err)
		pgtest.Equal(t, "the rows", out, "1,?,1.5\n2,?,1.5\n3,?,1.5\n")
	})
}

func TestAFailedEditLeavesNothingThatLooksWhole(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		db.SetMaxOpenConns(2)
		oracle.Run("CREATE TABLE many AS SELECT n, repeat('x', 100) AS filler FROM generate_series(1, 30000) n")
		// io.EOF is the error that is likeliest to be taken for the end of the rows.
		for _, fail := range []func() error{func() error { return io.EOF }, func() error { panic(io.EOF) }} {
			opts := export.Options{Edit: func(row *export.Row) error {
				if string(row.Text(0)) == "25000" {
					return fail()
				}
				return nil
			}}
			dir := t.TempDir()
			for name, write := range map[string]func() error{
				"WriteFile": func() error {
					_, err := export.WriteFile(ctx, filepath.Join(dir, "many.csv"), func(w io.Writer) (export.Stats, error) {
						return export.Query(ctx, w, db, opts, "TABLE many")
					})
					return err
				},
				"Tables": func() error {
					files := export.Files{Pattern: filepath.Join(dir, "{table}-{part}.csv"), MaxRows: 1000, Manifest: filepath.Join(dir, "m.json")}
					_, err := export.Tables(ctx, files, db, opts, export.TableSpec{Name: "many", Jobs: 2})
					return err
				},
			} {
				pgtest.Equal(t, name+" reports the failure", errors.Is(errorOrPanic(write), io.EOF), true)
				left, err := os.ReadDir(dir)
				check(t, err)
				pgtest.Equal(t, "files left by "+name, len(left), 0)
			}

			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				// A middleware that recovers must not be able to end the response as if it were whole.
				_ = errorOrPanic(func() error {
					_, err := export.Download(w, r, "many.csv", db, opts, "TABLE many")
					return err
				})
			}))
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			check(t, err)
			response, err := server.Client().Do(request)
			if err == nil {
				_, err = io.ReadAll(response.Body)
				check(t, response.Body.Close())
			}
			server.Close()
			pgtest.Equal(t, "the client sees a broken download", err != nil, true)
			pgtest.Equal(t, "a query afterwards", pgtest.Value[int](t, db, "SELECT 1"), 1)
		}
	})
}

func errorOrPanic(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err, _ = value.(error)
		}
	}()
	return run()
}
