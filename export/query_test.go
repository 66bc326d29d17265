package export_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check
)

func eachDriver(t *testing.T, test func(t *testing.T, db *sql.DB, oracle pgtest.Oracle)) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			dsn := pgtest.DSN(t, "timezone=America/New_York")
			test(t, pgtest.Open(t, driver, dsn), pgtest.NewOracle(t, dsn))
		})
	}
}

func query(db export.Queryer, opts export.Options, sql string, args ...any) (string, error) {
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, opts, sql, args...)
	return out.String(), err
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// randomOptions returns the same options for us and for COPY. COPY refuses many of them.
func randomOptions(r *rand.Rand, canHeadText bool) (opts export.Options, sql string) {
	opts.Format, sql = export.CSV, "FORMAT csv"
	rarely := 3
	if r.IntN(3) == 0 {
		opts.Format, sql, rarely = export.Text, "FORMAT text", 30
	}
	if opts.Header = r.IntN(2) == 0 && (canHeadText || opts.Format == export.CSV); opts.Header {
		sql += ", HEADER"
	}
	character := func(name string, field *rune, oneIn int) {
		if r.IntN(oneIn) == 0 {
			*field = oneOf(r, []rune(",;|\t .-:+\"'\\\\e1xtfaINB\b\x01\x7f\n\ré")...)
			sql += ", " + name + " " + sqlscan.QuoteLiteral(string(*field))
		}
	}
	character("DELIMITER", &opts.Delimiter, 2)
	character("QUOTE", &opts.Quote, rarely)
	character("ESCAPE", &opts.Escape, rarely)
	if r.IntN(2) == 0 {
		opts.Null = new(oneOf(r, "", "NULL", `\N`, "1", "-1", "t", "NaN", "infinity", "2021-02-03", `\x`, "a", "a,b", `"`, "é", "\n", `\.`))
		sql += ", NULL " + sqlscan.QuoteLiteral(*opts.Null)
	}
	switch r.IntN(2 * rarely) {
	case 0:
		opts.ForceQuoteAll, sql = true, sql+", FORCE_QUOTE *"
	case 1:
		opts.ForceQuote = oneOf(r, []string{"a"}, []string{"a", "n"}, []string{"a", "a"}, []string{"missing"})
		sql += ", FORCE_QUOTE (" + strings.Join(opts.ForceQuote, ", ") + ")"
	}
	return opts, sql
}

func TestRandomOptions(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		r := rand.New(rand.NewPCG(7, 7))
		oracle.Run("CREATE TABLE t (a text, n int)")
		texts := []any{nil, "", `\.`, `\N`, "NULL", "a", "1", " a "}
		for range 60 { // long enough that each special byte meets each position in a word
			text := []rune(strings.Repeat("z", r.IntN(30)))
			for i := 0; i < r.IntN(4) && len(text) > 0; i++ {
				text[r.IntN(len(text))] = oneOf(r, []rune(",;|\t\"'\\\n\r\b\f\v\x01\x0e\x7fé¢¬")...)
			}
			texts = append(texts, string(text))
		}
		for i, text := range texts {
			pgtest.Exec(t, db, "INSERT INTO t VALUES ($1, $2)", text, i%4-1)
		}
		queries := []string{
			`SELECT a, n, n > 0 AS "a,""b", n / 4::float8 AS "\.", 'NaN'::float4 AS "NULL", n * 1.5 AS a, '2021-02-03'::date + n,
				to_timestamp(n * 1e11), 'infinity'::timestamp, left(a, 1)::char::text IS NULL, substr('\xabcd'::bytea, 1, abs(n)),
				'04:05+05:30'::timetz, n * '1 mon -1 day 1.5 s'::interval, md5(a)::uuid FROM t`,
			`SELECT a FROM t`, `SELECT 1 AS "\."`, `SELECT a, n FROM t WHERE false`, `SELECT FROM t`,
		}
		accepted := 0
		for range 1500 {
			opts, options := randomOptions(r, !strings.HasPrefix(oracle.ParameterStatus("server_version"), "14"))
			sql := queries[max(0, r.IntN(10)-5)]
			want, wantErr := oracle.TryCopy(sql, options)
			got, err := query(db, opts, sql)
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("%s: got error %v, but COPY has %v", options, err, wantErr)
			}
			if pgtest.Same(t, options, got, want); err == nil {
				accepted++
			}
		}
		if accepted < 500 {
			t.Errorf("COPY accepted only %d sets of options", accepted)
		}

		for format, name := range map[export.Format]string{export.CSV: "csv", export.Text: "text"} {
			text, err := query(db, export.Options{Format: format}, "SELECT a FROM t")
			check(t, err)
			oracle.Run("DROP TABLE IF EXISTS again; CREATE TABLE again (a text)")
			_, err = oracle.CopyFrom(ctx, strings.NewReader(text), "COPY again FROM STDIN (FORMAT "+name+")")
			check(t, err)
			pgtest.Same(t, name+" loaded back", oracle.CSV("TABLE again"), oracle.CSV("SELECT a FROM t"))
		}
	})
}

func TestRefusedBeforeTheQueryRuns(t *testing.T) {
	dsn := pgtest.DSN(t)
	wrapped := pgtest.Open(t, "pgtext", dsn)
	pgtest.Exec(t, wrapped, "CREATE SEQUENCE runs")
	refused := func(db export.Queryer, opts export.Options, want string, args ...any) {
		t.Helper()
		_, err := query(db, opts, "SELECT nextval('runs') AS n", args...)
		pgtest.Fails(t, err, want)
		pgtest.Equal(t, "has run", pgtest.Value[bool](t, wrapped, "SELECT is_called FROM runs"), false)
	}
	refused(wrapped, export.Options{Delimiter: '§'}, "one-byte")
	refused(wrapped, export.Options{Format: 9}, "unknown format")
	refused(wrapped, export.Options{DecimalComma: true}, "not for the csv format, only for spreadsheet")
	refused(wrapped, export.Options{Location: time.UTC}, "only for Rows")
	refused(wrapped, export.Options{ForceQuote: []string{"m"}}, `column "m"`)

	mocked, _, err := sqlmock.New()
	check(t, err)
	refused(pgtest.Keep(t, mocked), export.Options{}, "does not wrap")
	for _, driver := range []string{"pgx", "postgres"} {
		bare := pgtest.Open(t, driver, dsn)
		tx, err := bare.BeginTx(ctx, nil)
		check(t, err)
		for _, db := range []export.Queryer{bare, pgtest.Conn(t, bare), tx} {
			refused(db, export.Options{}, "does not wrap")
			refused(db, export.Options{}, "does not wrap", pgx.NamedArgs{})
		}
		check(t, tx.Commit())
		refused(tx, export.Options{}, sql.ErrTxDone.Error())
	}

	for _, driver := range pgtest.Drivers {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, dsn))
		for _, encoding := range []string{"SJIS", "BIG5", "GBK", "UHC", "GB18030", "JOHAB", "SHIFT_JIS_2004"} {
			pgtest.Exec(t, conn, "SET client_encoding = "+encoding)
			refused(conn, export.Options{}, "client_encoding "+encoding)
		}
		pgtest.Exec(t, conn, "SET client_encoding = LATIN1")
		refused(conn, export.Options{Format: export.Spreadsheet}, "needs client_encoding UTF8")
	}
}

func TestNotOneResult(t *testing.T) {
	for _, statement := range []string{"", "SET work_mem = 1000", "COPY (SELECT 1) TO STDOUT"} {
		out, err := query(pgtest.Open(t, "pgtext", pgtest.DSN(t)), export.Options{Header: true}, statement)
		pgtest.Fails(t, err, "returns no rows")
		pgtest.Equal(t, "output", out, "")
	}
	_, err := query(pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)), export.Options{}, "SELECT 1; SELECT 2")
	pgtest.Fails(t, err, "more than one result")
}

func TestStatsAndProgress(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		var reports []export.Progress
		largest := 0
		w := pgtest.WriterFunc(func(p []byte) (int, error) { largest = max(largest, len(p)); return len(p), nil })
		opts := export.Options{Header: true, Progress: func(p export.Progress) { reports = append(reports, p) }}
		stats, err := export.Query(ctx, w, db, opts, "SELECT 'abc' AS h FROM generate_series(1, $1::int)", 100000)
		check(t, err)
		pgtest.Equal(t, "stats", fmt.Sprint(stats.Rows, stats.Bytes, stats.Tag), "100000 400002 SELECT 100000")
		pgtest.Equal(t, "last report", reports[len(reports)-1], export.Progress{Rows: 100000, Bytes: 400002})
		if len(reports) < 5 || largest > 70000 {
			t.Errorf("not streamed: %d reports, and a write of %d bytes", len(reports), largest)
		}
	})
}

func TestRows(t *testing.T) {
	const mixed = `SELECT to_timestamp(0), '2021-02-03'::date, 1.1::float4, '\x41'::bytea, NULL, ''`
	dsn := pgtest.DSN(t, "timezone=UTC")
	for _, db := range []*sql.DB{pgtest.Open(t, "pgx", dsn), pgtest.Open(t, "postgres", dsn), pgtest.Open(t, "pgtext", dsn, "pgtext_mode=native")} {
		rows, err := db.QueryContext(ctx, mixed)
		check(t, err)
		var out strings.Builder
		_, err = export.Rows(&out, rows, export.Options{Location: time.FixedZone("", -3600)})
		check(t, err)
		pgtest.Same(t, "CSV", out.String(), "1969-12-31 23:00:00-01,2021-02-03,1.1,\\x41,,\"\"\n")

		rows, err = db.QueryContext(ctx, "SELECT 1 / (9000 - g) FROM generate_series(1, 9000) g")
		check(t, err)
		_, err = export.Rows(io.Discard, rows, export.Options{})
		pgtest.Fails(t, err, "division by zero")

		rows, err = db.QueryContext(ctx, "SELECT generate_series(1, 90000)")
		check(t, err)
		_, err = export.Rows(pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), rows, export.Options{})
		pgtest.Fails(t, err, io.ErrClosedPipe.Error())
		pgtest.Equal(t, "connections in use", db.Stats().InUse, 0)
	}
}

func TestSpreadsheet(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		for value, want := range map[string]string{
			`'=1+1'`: `'=1+1`, `'+1'`: `'+1`, `'-5'`: `'-5`, `'@SUM(A1)'`: `'@SUM(A1)`, `'  =1'`: `'  =1`, `'＝1'`: `'＝1`,
			`E'\t=1'`: "\"'\t=1\"", `E'\r1'`: "\"'\r1\"", `'a,=1'`: `"a,=1"`, `'="x"'`: `"'=""x"""`, `'a=1'`: `a=1`, `'1.5'`: `1.5`,
			`-5`: `-5`, `-1.50`: `-1,50`, `-1.5e-7::float8`: `-1,5e-07`, `'-Infinity'::float8`: `'-Infinity`, `'-1 day'::interval`: `'-1 days`,
			`'04:05:06.5'::time`: `04:05:06.5`, `NULL`: ``, `''`: `""`,
		} {
			got, err := query(db, export.Options{Format: export.Spreadsheet, Header: true, DecimalComma: true}, "SELECT "+value+` AS "=h", 1 AS n`)
			check(t, err)
			pgtest.Equal(t, value, got, "\ufeff'=h;n\r\n"+want+";1\r\n")
		}
		got, err := query(db, export.Options{Format: export.Spreadsheet, DecimalComma: true, Delimiter: ','}, "SELECT -1.5, 2")
		check(t, err)
		pgtest.Equal(t, "commas for both", got, "\ufeff\"-1,5\",2\r\n")
		_, err = query(db, export.Options{Format: export.Spreadsheet, Null: new("=NA()")}, "SELECT NULL")
		pgtest.Fails(t, err, "formula")
	})
}
