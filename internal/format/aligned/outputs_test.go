package aligned_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestEverySourceAndOutput(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	f := newFixture(t)
	pgtest.Exec(t, f.db, `CREATE TABLE t WITH (fillfactor = 10) AS SELECT n, n::money AS price, repeat('é', n % 200) AS note, n % 2 = 0 AS even
		FROM generate_series(1, 2000) n`)
	const query = "SELECT * FROM t ORDER BY n"
	want := f.psql(query)
	sorted := func(s string) string { return strings.Join(slices.Sorted(strings.Lines(s)), "") }
	for driver, db := range f.dbs {
		var out strings.Builder
		stats, err := export.Table(t.Context(), &out, db, aligned, export.TableSpec{Name: "t", Jobs: 3})
		pgtest.Check(t, err)
		pgtest.Equal(t, driver+": why Table was serial", stats.Serial, "")
		pgtest.Same(t, driver+": Table", sorted(out.String()), sorted(want))

		out.Reset()
		rows, err := db.QueryContext(t.Context(), query)
		pgtest.Check(t, err)
		_, err = export.Rows(&out, rows, aligned)
		pgtest.Check(t, err)
		pgtest.Same(t, driver+": Rows", out.String(), want)

		path := filepath.Join(t.TempDir(), "t.txt")
		_, err = export.WriteFile(t.Context(), path, func(w io.Writer) (export.Stats, error) { return export.Query(t.Context(), w, db, aligned, query) })
		pgtest.Check(t, err)
		file, err := os.ReadFile(path)
		pgtest.Check(t, err)
		pgtest.Same(t, driver+": WriteFile", string(file), want)

		response := httptest.NewRecorder()
		_, err = export.Download(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), "t.txt", db, aligned, query)
		pgtest.Check(t, err)
		pgtest.Same(t, driver+": Download", response.Body.String(), want)
		pgtest.Equal(t, driver+": Content-Type", response.Header().Get("Content-Type"), "text/plain; charset=utf-8")
	}
}

func TestServeOverNativePgx(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	pool, err := pgxpool.New(t.Context(), pgtest.With(pgtest.ServerDSN(), "search_path="+f.schema))
	pgtest.Check(t, err)
	defer pool.Close()
	pgtest.Exec(t, f.db, `CREATE TABLE t AS SELECT n, E'界\n' || n AS note FROM generate_series(9, 10) n`)
	for _, query := range []string{"TABLE t", "UPDATE t SET n = n", "UPDATE t SET n = n RETURNING n", "CREATE TEMP TABLE u AS TABLE t"} {
		response, request := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		request.Header.Set("Accept-Encoding", "gzip")
		pgtest.Check(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
			_, err := export.Serve(response, request, "", func(w io.Writer) (export.Stats, error) { return pgxexport.Query(t.Context(), w, tx, aligned, query) })
			return err
		}))
		pgtest.Equal(t, query+": Content-Type", response.Header().Get("Content-Type"), "text/plain; charset=utf-8")
		unzipped, err := gzip.NewReader(response.Body)
		pgtest.Check(t, err)
		body, err := io.ReadAll(unzipped)
		pgtest.Check(t, err)
		pgtest.Same(t, query, string(body), f.psql(query))
	}

	var out strings.Builder
	_, err = pgxexport.Table(t.Context(), &out, pool, aligned, export.TableSpec{Name: "t"})
	pgtest.Check(t, err)
	pgtest.Same(t, "Table", out.String(), f.psql("TABLE t"))
}

func TestGoValuesAlignRightOnlyIfAllAreNumbers(t *testing.T) {
	t.Parallel()
	db, mock, err := sqlmock.New()
	pgtest.Check(t, err)
	mock.ExpectQuery("").WillReturnRows(sqlmock.NewRows([]string{"numbers", "mixed"}).AddRow(nil, 1).AddRow(1, "x\x00").AddRow(2.5, 2))
	rows, err := pgtest.Keep(t, db).QueryContext(t.Context(), "SELECT")
	pgtest.Check(t, err)
	var out strings.Builder
	_, err = export.Rows(&out, rows, export.Options{Format: export.Aligned, Null: new("-")})
	pgtest.Check(t, err)
	pgtest.Same(t, "table", out.String(), " numbers | mixed \n---------+-------\n       - | 1\n       1 | x\\x00\n     2.5 | 2\n(3 rows)\n\n")
}

func TestFailuresWriteNothing(t *testing.T) {
	pgtest.Slow(t)
	f := newFixture(t)
	for query, want := range map[string]string{
		`SELECT generate_series(1, 1000000000000), repeat('x', 1000)`:                                 "over 64 MB: select less, or use a format that streams",
		`SELECT repeat('x', CASE n WHEN 1 THEN 1000000 ELSE 1 END), n FROM generate_series(1, 1e5) n`: "over 64 MB", // 100 GB of padding
		`SELECT 1 / (10000 - n) FROM generate_series(1, 10000) n`:                                     "division by zero",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		stats, err := export.Query(t.Context(), io.Discard, f.db, aligned, query)
		runtime.ReadMemStats(&after)
		pgtest.Fails(t, err, want)
		pgtest.Equal(t, query+": bytes written", stats.Bytes, 0)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100<<20 {
			t.Errorf("%s: allocated %d bytes", query, allocated)
		}
	}
	_, err := export.Query(t.Context(), io.Discard, f.db, aligned, `SELECT repeat(repeat('x', 1024), 64 * 1024 + 1)`)
	pgtest.Fails(t, err, "over 64 MB")
}

func TestOtherFormatsOptionsAreRefused(t *testing.T) {
	t.Parallel()
	for want, opts := range map[string]export.Options{
		"a delimiter is not for the aligned format": {Delimiter: '|'}, "a quote": {Quote: '"'}, "an escape": {Escape: '"'},
		"forced quoting": {ForceQuoteAll: true}, "forced quoting is": {ForceQuote: []string{"a"}}, "decimal comma": {DecimalComma: true},
		"numbers as strings": {NumbersAsStrings: true}, "must be UTF-8": {Null: new("\xff")},
	} {
		opts.Format = export.Aligned
		pgtest.Fails(t, opts.Validate(), want)
	}
	f := newFixture(t)
	pgtest.Same(t, "with Header", f.export(f.db, export.Options{Format: export.Aligned, Header: true}, "SELECT 1"), f.psql("SELECT 1"))
}

func TestNoAllocationForEachRow(t *testing.T) {
	f := newFixture(t)
	const rows = 20000
	allocations := testing.AllocsPerRun(1, func() {
		_, err := export.Query(t.Context(), io.Discard, f.db, aligned, `SELECT n, now(), E'界\t\n' || n FROM generate_series(1, $1::int) n`, rows)
		pgtest.Check(t, err)
	})
	if allocations > rows/20 {
		t.Errorf("%v allocations for %d rows", allocations, rows)
	}
}
