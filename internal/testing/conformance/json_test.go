package conformance

import (
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var jsonLines = export.Options{Format: export.JSONLines}

func exportedAs(t *testing.T, db export.Queryer, opts export.Options, query string, args ...any) string {
	t.Helper()
	var out strings.Builder
	if _, err := export.Query(ctx, &out, db, opts, query, args...); err != nil {
		t.Fatalf("%.300s: %v", query, err)
	}
	return out.String()
}

func exportedTable(t *testing.T, db *sql.DB, opts export.Options, name string) string {
	t.Helper()
	var out strings.Builder
	if _, err := export.Table(ctx, &out, db, opts, export.TableSpec{Name: name}); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return out.String()
}

// serverJSON returns row_to_json of each row, on a line of its own.
func serverJSON(t *testing.T, o pgtest.Oracle, query string) string {
	t.Helper()
	result := o.ExecParams(ctx, "SELECT row_to_json(q.*) FROM ("+query+") q", nil, nil, nil, nil).Read()
	check(t, result.Err)
	var out strings.Builder
	spaces := strings.NewReplacer("\r", " ", "\n", " ")
	for _, row := range result.Rows {
		out.WriteString(spaces.Replace(string(row[0])) + "\n")
	}
	return out.String()
}

// textOnly are the ways in which pgx gets every value as text.
var textOnly = []string{"pgtext_server_text=on", "default_query_exec_mode=exec", "default_query_exec_mode=simple_protocol"}

func TestJSONOfRandomValuesMatchesRowToJSON(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York", "synchronize_seqscans=off")
	oracle := pgtest.NewOracle(t, dsn)
	loadNested(t, oracle, 315)

	for _, table := range []string{"vals", "nested"} {
		query := "SELECT * FROM " + table
		want := serverJSON(t, oracle, query)
		for _, driver := range pgtest.Drivers {
			db, what := pgtest.Open(t, driver, dsn), table+" over "+driver
			pgtest.Same(t, what, exportedAs(t, db, jsonLines, query), want)
			pgtest.Same(t, what+" with an argument", exportedAs(t, db, jsonLines, query+" WHERE $1", true), want)
			pgtest.Same(t, what+" as a table", exportedTable(t, db, jsonLines, table), want)
		}
		for _, setting := range textOnly {
			pgtest.Same(t, table+" with "+setting, exportedAs(t, pgtest.Open(t, "pgtext", dsn, setting), jsonLines, query), want)
		}
		pgtest.Same(t, table+" through Rows", exportedRows(t, pgtest.Open(t, "pgtext", dsn), jsonLines, query), want)
	}

	settings := []string{
		"TimeZone = 'Asia/Kolkata'", "TimeZone = 'Europe/Amsterdam'", "TimeZone = 'FOO-1:02'", "TimeZone = UTC",
		"extra_float_digits = 0", "extra_float_digits = -5", "bytea_output = escape", "IntervalStyle = iso_8601",
	}
	pgxOnly := []string{"TimeZone = AAA100", "DateStyle = German; SET TimeZone = '" + oddZone + "'"} // lib/pq cannot parse these
	for _, style := range dateStyles[1:] {
		pgxOnly = append(pgxOnly, "DateStyle = '"+style+"'")
	}
	conns := map[string]*sql.Conn{
		"pgx": pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", dsn)), "pq": pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", dsn)),
		"pgx with text": pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", dsn, textOnly[0])),
	}
	for i, setting := range append(settings, pgxOnly...) {
		oracle.Run("RESET ALL; SET " + setting)
		for _, query := range []string{"SELECT * FROM vals LIMIT 200", "SELECT * FROM nested LIMIT 60"} {
			want := serverJSON(t, oracle, query)
			for name, conn := range conns {
				if name != "pq" || i < len(settings) {
					pgtest.Exec(t, conn, "RESET ALL; SET "+setting)
					pgtest.Same(t, setting+" over "+name, exportedAs(t, conn, jsonLines, query), want)
				}
			}
		}
	}
}

// awkwardJSON has values whose JSON is easy to get wrong, beside the samples.
var awkwardJSON = []string{
	`(SELECT string_agg(chr(c), '') FROM generate_series(1, 300) c)`, `U&'\2028\+01F600/<>&'::text`,
	`'NULL'::text`, `'null'::text`, `' '::text`, `'\'::text`, `'\\"'::text`, `'{a;b}'::text`, `''::"char"`,
	`E' {"a" :\r\n "b\\n\\"é",\t"a": 1e400}\n'::json`, `'null'::json`, `'"NULL"'::jsonb`, `'"a\\"'::jsonb`, `'1.50'::jsonb`, `'[]'::jsonb`,
	`(repeat('[', 11000) || repeat(']', 11000))::json`,
	`'-Infinity'::numeric`, `1e-30::numeric`, `1e400::numeric`, `'-0'::float8`, `''::int2vector`, `'7'::oidvector`,
	`'10000-01-01 00:00+00'::timestamptz`, `'0044-03-15 BC'::date`, `'empty'::int4range`, `'{}'::int4multirange`,
	`ROW(E'a\nb', E'[\n]'::json, now() > '2000-01-01', ARRAY[ROW(1.50)])`, `'(1,2]'::span`, `'ab'::tagged`, `'{"a": 1}'::document`,
}

const awkwardTypes = `
	CREATE TYPE span AS RANGE (subtype = float8);
	CREATE DOMAIN document AS jsonb;
	CREATE TYPE tagged AS ENUM ('ab');
	CREATE FUNCTION tag(tagged) RETURNS json LANGUAGE sql AS $$ SELECT json_build_object('tag', $1::text) $$;
	CREATE CAST (tagged AS json) WITH FUNCTION tag`

func TestJSONOfEveryTypeMatchesRowToJSON(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=Asia/Kolkata")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(sampleTypes + ";" + awkwardTypes)
	dbs := map[string]*sql.DB{"pgx": pgtest.Open(t, "pgtext-pgx", dsn), "pq": pgtest.Open(t, "pgtext-pq", dsn)}
	for _, setting := range textOnly[:2] {
		dbs[setting] = pgtest.Open(t, "pgtext-pgx", dsn, setting)
	}
	for _, sample := range append(awkwardJSON, samples...) {
		list := `v AS "a""\é"`
		if !strings.Contains(sample, "[]") && !strings.HasPrefix(sample, "ARRAY") && !strings.Contains(sample, "pg_sleep") && !strings.Contains(sample, "ev_qual") {
			list += ", ARRAY[v, NULL, v] AS list"
			if !strings.Contains(sample, "vector") { // the server makes one array of an array of vectors
				list += ", ARRAY[[v], [v]] AS grid"
			}
		}
		query := fmt.Sprintf("SELECT %s FROM (SELECT %s AS v) s", list, sample)
		want := serverJSON(t, oracle, query)
		for name, db := range dbs {
			pgtest.Same(t, sample+" over "+name, exportedAs(t, db, jsonLines, query), want)
		}
	}

	oracle.Run(`CREATE TABLE mixed AS SELECT 1 AS n, 'ok'::mood AS mood, '{ok}'::mood[] AS moods, ROW(1, '2021-02-03')::pair AS pair,
		'ab'::tagged AS tagged, '{"1 2",3,""}'::int2vector[] AS vectors, '{(1,1),(0,0);NULL;(2,2),(1,1)}'::box[] AS boxes`)
	for name, db := range dbs {
		pgtest.Same(t, "a table over "+name, exportedTable(t, db, jsonLines, "mixed"), serverJSON(t, oracle, "TABLE mixed"))
	}
}

func TestJSONHasOneRowToALine(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		array := export.Options{Format: export.JSON, Header: true}
		for _, c := range []struct {
			opts        export.Options
			query, want string
		}{
			{array, "SELECT generate_series(1, 2) AS n", "[\n{\"n\":1},\n{\"n\":2}\n]\n"},
			{array, "SELECT 1 AS n WHERE false", "[]\n"},
			{array, "SELECT FROM generate_series(1, 2)", "[\n{},\n{}\n]\n"},
			{array, "SELECT repeat('x', 300000) AS s", "[\n{\"s\":\"" + strings.Repeat("x", 300000) + "\"}\n]\n"},
			{jsonLines, "SELECT 1 AS n WHERE false", ""},
			{jsonLines, "SELECT", "{}\n"},
			{
				export.Options{Format: export.JSONLines, NumbersAsStrings: true},
				`SELECT 1::int8 a, 1.50 b, '{{1,NULL}}'::int8[] c, '{NaN,2}'::numeric[] d, NULL::int8 e, 1 f, 1.5::float8 g, '1'::jsonb h`,
				`{"a":"1","b":"1.50","c":[["1",null]],"d":["NaN","2"],"e":null,"f":1,"g":1.5,"h":1}` + "\n",
			},
		} {
			pgtest.Same(t, c.query, exportedAs(t, db, c.opts, c.query), c.want)
			pgtest.Same(t, c.query+" through Rows", exportedRows(t, db, c.opts, c.query), c.want)
		}

		_, err := export.Query(ctx, io.Discard, db, array, "SELECT 1 a, 2 b, 3 c, 4 a, 5 b, 6 a")
		pgtest.Wraps(t, "keys that repeat", err, export.ErrOptions)
		pgtest.Fails(t, err, `more than one column is named "a" and "b",`)

		var out strings.Builder
		_, err = export.Query(ctx, &out, db, array, "SELECT 1 / (50000 - generate_series(1, 50000)) AS n")
		pgtest.Fails(t, err, "division by zero")
		if !strings.HasSuffix(out.String(), "}") {
			t.Errorf("a failed export does not end with a row, but with %q", out.String()[max(0, out.Len()-20):])
		}
	})
}

// PostgreSQL 14 prints this "char" as the one byte 0xE9, and later versions as \351.
func TestJSONIsAlwaysUTF8(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		old := pgtest.Value[int](t, db, "SHOW server_version_num") < 150000
		for _, value := range []string{"%s", "%s::text", "ARRAY[%s]", "ROW(%s)"} {
			query := "SELECT " + fmt.Sprintf(value, `(-23)::"char"`) + " AS c"
			var out strings.Builder
			_, err := export.Query(ctx, &out, db, jsonLines, query)
			if old {
				pgtest.Fails(t, err, `column "c": pgtext: the text is not valid UTF-8`)
			} else if err != nil || !strings.Contains(out.String(), `"\\351"`) {
				t.Errorf("%s: got %q, %v", query, out.String(), err)
			}
		}
	})
}
