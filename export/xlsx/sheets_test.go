package xlsx_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

func TestHeaderAndWidths(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	const sql = "SELECT n, repeat('界', 10 * n) AS n, now() AS \"=A1\", repeat('x', 500) AS \"_x0041_\x01\", 1 AS \"a name that is longer than its values\" " +
		"FROM generate_series(1, 2) n"
	s := query(t, db, withHeader, sql)[0]
	pgtest.Equal(t, "header", s.Lines()[0], "[text n text n text =A1 text _x0041_\x01 text a name that is longer than its values]")
	pgtest.Equal(t, "the header is bold", s.Rows[0].Cells[0].Bold, true)
	pgtest.Equal(t, "a row is bold", s.Rows[1].Cells[1].Bold, false)
	pgtest.Equal(t, "pane", fmt.Sprint(s.Pane), "{frozen 1}")
	pgtest.Equal(t, "filter", s.Filter.Ref, "A1:E3")
	pgtest.Equal(t, "dimension", s.Dimension, nil)
	for i, least := range []float64{10, 40, 26, 100, 38} {
		if c := s.Columns[i]; c.Min != i+1 || c.Width < least || c.Width > 1.3*least {
			t.Errorf("column %d is listed as %d with width %v, want a little over %v", i+1, c.Min, c.Width, least)
		}
	}

	s = query(t, db, plain, sql)[0]
	pgtest.Equal(t, "rows, pane and filter without Header", fmt.Sprint(len(s.Rows), s.Pane, s.Filter), "2 { 0} {}")
}

func TestRowsAreAsTallAsTheirLines(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	rows := query(t, db, plain, `SELECT repeat(E'\n', n), 1 FROM unnest(ARRAY[0, 2, 100]) n`)[0].Rows
	pgtest.Equal(t, "heights", fmt.Sprint(rows[0].Height, rows[1].Height, rows[2].Height), "0 45 409")
}

func TestNoRowsOrNoColumns(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		pgtest.Equal(t, "no rows", fmt.Sprint(query(t, db, withHeader, "SELECT 1 AS n WHERE false")[0].Lines()), "[[text n]]")
		pgtest.Equal(t, "no rows or header", fmt.Sprint(query(t, db, plain, "SELECT 1 WHERE false")[0].Lines()), "[]")
		pgtest.Equal(t, "no columns", fmt.Sprint(query(t, db, withHeader, "SELECT FROM generate_series(1, 2)")[0].Lines()), "[[] []]")
		_, err := export.Query(t.Context(), io.Discard, db, plain, "DO $$ BEGIN END $$")
		pgtest.Fails(t, err, "returns no rows")
	})
}

func TestColumnLimit(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	names := slices.Repeat([]string{"a name of 23 characters"}, 16385)
	s := scanned(t, mockRows(t, sqlmock.NewRows(names[1:])), withHeader, "SELECT")[0]
	pgtest.Equal(t, "filter", s.Filter.Ref, "A1:XFD1")
	pgtest.Equal(t, "the last columns' width", s.Columns[16383].Width, s.Columns[0].Width)

	for _, names := range [][]string{names, {strings.Repeat("x", 32768)}} {
		rows, err := mockRows(t, sqlmock.NewRows(names)).QueryContext(t.Context(), "SELECT")
		pgtest.Check(t, err)
		_, err = export.Rows(io.Discard, rows, withHeader)
		isRefusal(t, err)
	}
}

func TestRowsGoOnInAnotherSheet(t *testing.T) {
	pgtest.Slow(t)
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	opts := export.Options{Format: xlsx.WithSmallSheets(t, 3, 1e9), Header: true}
	for rows, want := range map[int]string{
		4: "A1:A3 frozen [[text n] [number 1] [number 2]]\nA1:A3 frozen [[text n] [number 3] [number 4]]\n",
		3: "A1:A3 frozen [[text n] [number 1] [number 2]]\nA1:A2 frozen [[text n] [number 3]]\n",
	} {
		var got strings.Builder
		for _, s := range query(t, db, opts, "SELECT generate_series(1, $1::int) AS n", rows) {
			fmt.Fprintln(&got, s.Filter.Ref, s.Pane.State, s.Lines())
		}
		pgtest.Same(t, "sheets", got.String(), want)
	}

	// Rows of no columns are cheap enough to reach the real limit.
	var file bytes.Buffer
	_, err := export.Query(t.Context(), &file, db, plain, "SELECT FROM generate_series(0, 1048576)")
	pgtest.Check(t, err)
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	pgtest.Check(t, err)
	for name, want := range map[string]int{"sheet1.xml": 1048576, "sheet2.xml": 1} {
		content, err := fs.ReadFile(archive, "xl/worksheets/"+name)
		pgtest.Check(t, err)
		pgtest.Equal(t, "rows in "+name, bytes.Count(content, []byte("<row ")), want)
	}
}

func TestSheetsStayUnderTheirSize(t *testing.T) {
	pgtest.Slow(t)
	const limit, rows = 200000, 300
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	opts := export.Options{Format: xlsx.WithSmallSheets(t, 1e6, limit)}
	for _, value := range []string{`repeat('"', 500)`, `repeat(E'\x01', 500)`, `repeat(E'\t\r\uffff', 200)`, `repeat('界', 500)`, `1e-300::float8, 1e300::float8`} {
		total := 0
		for _, s := range query(t, db, opts, "SELECT "+value+" FROM generate_series(1, $1::int)", rows) {
			total += len(s.Rows)
			if s.Size > limit+2000 { // the sheet's own tags are not counted
				t.Errorf("a sheet of %s has %d bytes", value, s.Size)
			}
		}
		pgtest.Equal(t, "rows of "+value, total, rows)
	}
}

const contentType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

func TestEverySourceAndOutput(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		const rows = 1000
		pgtest.Exec(t, db, fmt.Sprintf(`CREATE TABLE t WITH (fillfactor = 10) AS SELECT n, timestamptz '2024-07-01 12:00Z' AS at, repeat('x', 100) || n AS note
			FROM generate_series(1, %d) n`, rows))
		want := []string{"[text n text at text note]"}
		for n := 1; n <= rows; n++ {
			want = append(want, fmt.Sprintf("[number %d time 2024-07-01 08:00:00 text %s%[1]d]", n, strings.Repeat("x", 100)))
		}
		slices.Sort(want[1:])
		check := func(what string, sheets []xlsxtest.Sheet) {
			got := sheets[0].Lines()
			slices.Sort(got[1:])
			pgtest.Same(t, what, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		check("Query", query(t, db, withHeader, "TABLE t"))
		check("Rows", scanned(t, db, withHeader, "TABLE t"))

		path := filepath.Join(t.TempDir(), "t.xlsx")
		stats, err := export.WriteFile(t.Context(), path, func(w io.Writer) (export.Stats, error) {
			return export.Table(t.Context(), w, db, withHeader, export.TableSpec{Name: "t", Jobs: 3})
		})
		pgtest.Check(t, err)
		pgtest.Equal(t, "why Table was serial", stats.Serial, "")
		pgtest.Equal(t, "Stats.Rows", stats.Rows, rows)
		file, err := os.ReadFile(path)
		pgtest.Check(t, err)
		check("Table to a file", xlsxtest.Read(t, file))

		dir := t.TempDir()
		files := export.Files{Pattern: filepath.Join(dir, "{table}.xlsx")}
		manifest, err := export.Tables(t.Context(), files, db, withHeader, export.TableSpec{Name: "t", Jobs: 2})
		pgtest.Check(t, err)
		pgtest.Equal(t, "the manifest's format", manifest.Format, "xlsx")
		file, err = os.ReadFile(filepath.Join(dir, manifest.Tables[0].Name+".xlsx"))
		pgtest.Check(t, err)
		check("Tables", xlsxtest.Read(t, file))

		response := httptest.NewRecorder()
		_, err = export.Download(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), "t.xlsx", db, withHeader, "TABLE t")
		pgtest.Check(t, err)
		pgtest.Equal(t, "Content-Type", response.Header().Get("Content-Type"), contentType)
		check("Download", xlsxtest.Read(t, response.Body.Bytes()))
	})
}

func TestServeOverNativePgx(t *testing.T) {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), pgtest.DSN(t, "TimeZone=America/New_York"))
	pgtest.Check(t, err)
	defer pool.Close()
	_, err = pool.Exec(t.Context(), "CREATE TABLE t AS SELECT 1.50 AS n, timestamptz '2024-07-01 12:00Z' AS at, '007' AS code")
	pgtest.Check(t, err)
	serve := func(write func(io.Writer) (export.Stats, error)) (*httptest.ResponseRecorder, error) {
		response, request := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		request.Header.Set("Accept-Encoding", "gzip, zstd")
		_, err := export.Serve(response, request, "", write)
		return response, err
	}
	for name, write := range map[string]func(io.Writer) (export.Stats, error){
		"Query": func(w io.Writer) (export.Stats, error) {
			return pgxexport.Query(t.Context(), w, pool, plain, "TABLE t")
		},
		"Table": func(w io.Writer) (export.Stats, error) {
			return pgxexport.Table(t.Context(), w, pool, plain, export.TableSpec{Name: "t", Jobs: 2})
		},
	} {
		response, err := serve(write)
		pgtest.Check(t, err)
		pgtest.Equal(t, name+": Content-Type", response.Header().Get("Content-Type"), contentType)
		pgtest.Equal(t, name+": Content-Encoding", response.Header().Get("Content-Encoding"), "")
		pgtest.Equal(t, name+": rows", fmt.Sprint(xlsxtest.Read(t, response.Body.Bytes())[0].Lines()), "[[number 1.50 time 2024-07-01 08:00:00 text 007]]")
	}

	// A failure in the last row leaves the response to the caller.
	response, err := serve(func(w io.Writer) (export.Stats, error) {
		return pgxexport.Query(t.Context(), w, pool, plain, "SELECT 1 / (9000 - generate_series(1, 9000))")
	})
	pgtest.Fails(t, err, "division by zero")
	pgtest.Equal(t, "headers and bytes after a failure", fmt.Sprint(response.Header(), response.Body.Len()), "map[] 0")
}

func TestOtherFormatsOptionsAreRefused(t *testing.T) {
	t.Parallel()
	for _, opts := range []export.Options{{Null: new("NULL")}, {DecimalComma: true}, {UUIDAndTimeTypes: true}, {DecimalPrecision: 9}} {
		opts.Format = xlsx.Format
		isRefusal(t, opts.Validate())
	}
}

// Apache POI refuses a part that has shrunk to a hundredth at any point after its first 100 kB.
func TestNoPartLooksLikeAZipBomb(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	_, err := export.Query(t.Context(), &file, db, plain, "SELECT repeat('x', 30000) FROM generate_series(1, 100)")
	pgtest.Check(t, err)
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	pgtest.Check(t, err)
	for _, part := range archive.File {
		start, err := part.DataOffset()
		pgtest.Check(t, err)
		compressed := bytes.NewReader(file.Bytes()[start:])
		inflater := flate.NewReader(compressed)
		for inflated := int64(0); inflated < int64(part.UncompressedSize64); {
			n, err := io.CopyN(io.Discard, inflater, min(1000, int64(part.UncompressedSize64)-inflated))
			pgtest.Check(t, err)
			inflated += n
			if read := compressed.Size() - int64(compressed.Len()); inflated > 100_000 && inflated > 100*read {
				t.Fatalf("%s has %d bytes from its first %d", part.Name, inflated, read)
			}
		}
	}
}

// Such a value is refused for its size, before it is printed.
func TestAHugeValueTakesNoMoreMemory(t *testing.T) {
	pgtest.Slow(t)
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for _, value := range []string{"repeat('<', 16000000)", "array_fill(1000000000, ARRAY[2000000])"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := export.Query(t.Context(), io.Discard, db, plain, "SELECT "+value+" AS body")
		runtime.ReadMemStats(&after)
		isValueError(t, err, 1, "body")
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*16e6 {
			t.Errorf("%s, of 16 MB, took %d bytes", value, allocated)
		}
	}
}
