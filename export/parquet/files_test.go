package parquet_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestWhatParquetCannotBeIsRefused(t *testing.T) {
	t.Parallel()
	marker := ""
	for _, opts := range []export.Options{{Delimiter: ';'}, {Quote: '\''}, {Null: &marker}, {ForceQuoteAll: true}, {CRLF: true}, {NumbersAsStrings: true}} {
		opts.Format = parquet.Format
		isRefusal(t, opts.Validate())
	}
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		for query, want := range map[string]string{
			"SELECT":               "no columns",
			"SET work_mem = '5MB'": "returns no rows",
		} {
			var out bytes.Buffer
			_, err := export.Query(t.Context(), &out, db, options, query)
			pgtest.Fails(t, err, want)
			pgtest.Equal(t, "bytes written", out.Len(), 0)
		}
		_, err := export.Query(t.Context(), io.Discard, db, options, "SELECT 1 AS a, 2 AS a")
		isRefusal(t, err)
		dir := t.TempDir()
		_, err = export.WriteFile(t.Context(), filepath.Join(dir, "a.parquet.gz"), func(w io.Writer) (export.Stats, error) {
			return export.Query(t.Context(), w, db, options, "SELECT 1")
		})
		isRefusal(t, err)
	}
}

func TestFailedExportIsNoParquetFile(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	var out bytes.Buffer
	_, err := export.Query(t.Context(), &out, db, options,
		"SELECT CASE WHEN n < 1100000 THEN date '2000-01-01' + n ELSE 'infinity' END AS d FROM (SELECT generate_series(1, 1100000) AS n) s")
	isValueError(t, err, export.ValueError{Row: 1100000, Column: "d"})
	pgtest.Equal(t, "a row group has been written", out.Len() > 0, true)
	pgtest.Equal(t, "it has a footer", hasFooter(out.Bytes()), false)

	full := errors.New("the disk is full")
	_, err = export.Query(t.Context(), pgtest.WriterFunc(func([]byte) (int, error) { return 0, full }), db, options, "SELECT 1")
	pgtest.Equal(t, "the writer's error is returned", errors.Is(err, full), true)
}

func TestPartsAreWholeFilesWithinTheirLimits(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t)
	// A low fillfactor gives enough pages to split.
	pgtest.NewOracle(t, dsn).Run(`CREATE TABLE t WITH (fillfactor = 10) AS SELECT n, sha512(n::text::bytea) AS noise, repeat('x', n % 100) AS filler,
		CASE WHEN n % 7 > 0 THEN ARRAY(SELECT generate_series(n, n + n % 3 - 1)) END AS list FROM generate_series(1, 3000) n`)
	want := rowsOf(t, open(t, exported(t, pgtest.Open(t, "pgtext-pgx", dsn), "TABLE t")))
	pgtest.Equal(t, "some lists", fmt.Sprint(want[4][3], want[5][3], want[6][3]), "[5 6][]NULL")
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, dsn)
		for _, files := range []export.Files{{MaxRows: 1000}, {MaxBytes: 100_000}, {MaxBytes: 20_000}} {
			dir := t.TempDir()
			files.Pattern, files.Manifest = filepath.Join(dir, "{part}.parquet"), filepath.Join(dir, "manifest.json")
			manifest, err := export.Tables(t.Context(), files, db, options, export.TableSpec{Name: "t", Jobs: 2})
			check(t, err)
			pgtest.Equal(t, "the format", manifest.Format, "parquet")
			var got [][]string
			parts := manifest.Tables[0].Files
			for _, part := range parts {
				data, err := os.ReadFile(filepath.Join(dir, part.Path))
				check(t, err)
				rows := rowsOf(t, open(t, data))
				pgtest.Equal(t, "a part's rows", int64(len(rows)), part.Rows)
				if files.MaxRows > 0 && part.Rows > files.MaxRows || files.MaxBytes > 0 && part.Bytes > files.MaxBytes {
					t.Errorf("%s has %d rows in %d bytes, with the limits %+v", part.Path, part.Rows, part.Bytes, files)
				}
				got = append(got, rows...)
			}
			if files.MaxBytes > 0 && parts[0].Bytes < files.MaxBytes/2 || files.MaxRows > 0 && parts[0].Rows != files.MaxRows {
				t.Errorf("the first part has only %d rows in %d bytes, with the limits %+v", parts[0].Rows, parts[0].Bytes, files)
			}
			slices.SortFunc(got, func(a, b []string) int { return cmp.Or(len(a[0])-len(b[0]), cmp.Compare(a[0], b[0])) })
			pgtest.Equal(t, "the parts have the table's rows", slices.EqualFunc(got, want, slices.Equal), true)
		}
	}
}

// Here the footer is most of the file.
func TestPartsOfManyColumnsKeepWithinMaxBytes(t *testing.T) {
	t.Parallel()
	var list []string
	for i := range 30 {
		value := []string{"ARRAY[sha512(n::text::bytea), NULL]", "encode(sha512(n::text::bytea), 'hex')", "(n * 1e25 / 7)::numeric(38,5)"}[i%3]
		list = append(list, fmt.Sprintf("%s AS %s%d", value, strings.Repeat("c", 60), i))
	}
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for _, limit := range []int64{1, 40_000, 50_000, 70_000} {
		files := export.Files{Pattern: filepath.Join(t.TempDir(), "{part}.parquet"), MaxBytes: limit}
		manifest, err := export.QueryFiles(t.Context(), files, db, options, "SELECT "+strings.Join(list, ", ")+" FROM generate_series(1, 25) n")
		check(t, err)
		pgtest.Equal(t, "rows", manifest.Stats.Rows, 25)
		for _, part := range manifest.Tables[0].Files {
			if part.Rows == 0 || part.Rows > 1 && part.Bytes > limit {
				t.Errorf("%s has %d rows in %d bytes, with a limit of %d", part.Path, part.Rows, part.Bytes, limit)
			}
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	allocations := func(rows int) float64 {
		return testing.AllocsPerRun(2, func() {
			_, err := export.Query(t.Context(), io.Discard, db, options,
				"SELECT n, n > 5 AS b, n::numeric(30,2) AS d, now(), n::text AS s, ARRAY[n, 1] AS a, ARRAY['a b'] AS t FROM generate_series(1, $1::int) n", rows)
			check(t, err)
		})
	}
	if few, many := allocations(5000), allocations(15000); many-few > 1000 {
		t.Errorf("%v allocations for 10,000 more rows", many-few)
	}
}

func TestTableErrorNamesTheTable(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	pgtest.NewOracle(t, dsn).Run("CREATE TABLE offers AS SELECT date 'infinity' AS until")
	db := pgtest.Open(t, "pgtext-pgx", dsn)
	_, err := export.Table(t.Context(), io.Discard, db, options, export.TableSpec{Name: "offers"})
	isValueError(t, err, export.ValueError{Table: pgtest.Value[string](t, db, "SELECT current_schema || '.offers'"), Row: 1, Column: "until"})
}

func TestDownloadIsNotCompressedAgain(t *testing.T) {
	t.Parallel()
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", "gzip, zstd")
	_, err := export.Download(response, request, "a.parquet", pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), options, "SELECT generate_series(1, 5000)")
	check(t, err)
	pgtest.Equal(t, "the type", response.Header().Get("Content-Type"), "application/vnd.apache.parquet")
	pgtest.Equal(t, "rows", open(t, response.Body.Bytes()).NumRows, 5000)
}
