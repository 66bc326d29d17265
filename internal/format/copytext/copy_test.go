package copytext_test

import (
	"database/sql"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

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

func TestCRLFEndsRowsAndLoadsBack(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	db := pgtest.Open(t, "pgtext-pgx", dsn)
	pgtest.Exec(t, db, `CREATE TABLE t AS SELECT * FROM (VALUES (1, E'a\nb'), (2, E'c\r\n'), (3, NULL), (4, repeat('x', 300000))) v (n, note);
		CREATE TABLE loaded (LIKE t)`)
	var out strings.Builder
	_, err := export.Query(t.Context(), &out, db, export.Options{CRLF: true, Header: true}, "TABLE t")
	pgtest.Check(t, err)
	pgtest.Same(t, "CSV", out.String(), "n,note\r\n1,\"a\nb\"\r\n2,\"c\r\n\"\r\n3,\r\n4,"+strings.Repeat("x", 300000)+"\r\n")

	conn, err := pgx.Connect(t.Context(), dsn)
	pgtest.Check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.PgConn().CopyFrom(t.Context(), strings.NewReader(out.String()), "COPY loaded FROM STDIN (FORMAT csv, HEADER)")
	pgtest.Check(t, err)
	pgtest.Equal(t, "rows that came back", pgtest.Value[int](t, db, "SELECT count(*) FROM (TABLE t INTERSECT TABLE loaded) same"), 4)
}
