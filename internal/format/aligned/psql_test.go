package aligned_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestShapesEqualPsqls(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	queries := []string{
		`SELECT 1 AS one`,
		`SELECT 1 AS one, 'x' AS two WHERE false`,
		`SELECT`, `SELECT WHERE false`, `SELECT FROM generate_series(1, 3)`,
		`SELECT n, n::text AS n, NULL::int AS none, '' AS empty, NULL AS last FROM generate_series(8, 11) n`,
		"SELECT E'a\\nbb\\n' AS \"two\nlines\", 1 AS \"\n\", E'\\n\\nx' AS \"a\tb\r\"",
		`SELECT E'\t1\t12345678\t界\tx', E'\r\x01\x1b[0m\x7f\u0080\u009f\u00a0\t|', 'end '`,
		`SELECT '日本語' AS "名前", E'e\u0301' AS "é", 'ｆｕｌｌ ﾊﾝ 한글' AS x, E'a\U0001FFFEb\uFFFE\U0010FFFF' AS y, 1`,
		`SELECT repeat('x', 300000) || E'\ny', 1, decode(repeat('ab', 200000), 'hex') UNION ALL SELECT 'short', 22, NULL`,
		`SELECT n, md5(n::text) FROM generate_series(1, 5000) n`,
		`SHOW DateStyle`, `EXPLAIN (COSTS off) SELECT 1`,
	}
	f := newFixture(t)
	f.compare("", queries...)
	f.compare("(nü\nll)", queries...)
}

func TestEveryTypeAlignsAsInPsql(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	pgtest.Exec(t, f.db, `CREATE DOMAIN amount AS numeric; CREATE TYPE mood AS ENUM ('1')`)
	nulls := pgtest.Value[string](t, f.db, `SELECT string_agg(format('NULL::%s AS %I', oid::regtype, 'a ' || typname), ', ')
		FROM pg_type WHERE typtype IN ('b', 'd', 'e', 'r', 'm') AND oid < 10000`)
	f.compare("-", "SELECT "+nulls, `SELECT 1::int2 AS small, 1::int4 AS medium, 1::int8 AS large, 1.5::float4 AS single,
		1.5::float8 AS double, 1.50 AS decimal, 1::oid AS object, '1'::xid AS xid_32, '1'::cid AS command, '1'::xid8 AS transaction,
		1::money AS some_money, 1::amount AS domain, '1'::mood AS label, true AS truth, '{1}'::int[] AS numbers,
		'2024-02-03 04:05:06.7Z'::timestamptz, '1 day'::interval AS a_duration, '\x01'::bytea AS some_bytes, 'int4'::regtype AS some_type`)
}

func TestTagsEqualPsqls(t *testing.T) {
	t.Parallel()
	statements := []string{
		`CREATE TABLE t (n int)`, `INSERT INTO t VALUES (1), (2)`, `INSERT INTO t VALUES (3) RETURNING n`,
		`UPDATE t SET n = n WHERE false RETURNING *`, `WITH x AS (SELECT 1) UPDATE t SET n = n + 1 RETURNING n`,
		`WITH gone AS (DELETE FROM t WHERE n = 2 RETURNING n) SELECT * FROM gone`, `DELETE FROM t WHERE n = 3 RETURNING n, 'x'`,
		`CREATE TABLE u AS SELECT 1`, `CREATE TABLE v AS SELECT`, `SET work_mem = '8MB'`, `DO $$ BEGIN END $$`,
		`CREATE PROCEDURE p(INOUT n int) LANGUAGE sql AS 'SELECT 7'`, `CALL p(1)`, `/* nothing */`,
	}
	f := newFixture(t)
	if pgtest.Value[int](t, f.db, "SHOW server_version_num") >= 170000 {
		statements = append(statements, `MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE RETURNING t.n`)
	}
	statements = append(statements, `DROP PROCEDURE p`, `DROP TABLE t, u, v`)
	want := f.psql(strings.Join(statements, ";\n"))
	for driver, db := range f.dbs {
		var got strings.Builder
		tx, err := db.BeginTx(t.Context(), nil)
		pgtest.Check(t, err)
		for _, statement := range statements {
			got.WriteString(f.export(tx, aligned, statement))
		}
		pgtest.Check(t, tx.Commit())
		pgtest.Same(t, driver, got.String(), want)
	}
}

func TestRandomTablesEqualPsqls(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	// Every version of psql gives these the same width.
	pieces := []string{"a", "word", " ", "|", "+", `\`, "\n", "\n", "\t", "\r", "\x01", "\x7f", "\u0085", "é", "\u0301", "界", "Ｗ", "한", "\U00020000", "\U0002FFFE"}
	text := func(least int) (literal string) {
		for range least + random.IntN(6) {
			for _, r := range pieces[random.IntN(len(pieces))] {
				literal += fmt.Sprintf(`\+%06X`, r)
			}
		}
		return literal
	}
	var queries []string
	for range 200 {
		var columns []string
		for range 1 + random.IntN(4) {
			var values []string
			kind := []string{"text", "text", "int8", "numeric"}[random.IntN(4)]
			for range random.IntN(5) {
				switch {
				case random.IntN(5) == 0:
					values = append(values, "NULL")
				case kind == "text":
					values = append(values, "U&'"+text(0)+"'")
				default:
					values = append(values, fmt.Sprint(random.Int64N(1e12)>>random.IntN(40)-100))
				}
			}
			columns = append(columns, fmt.Sprintf(`unnest(ARRAY[%s]::%s[]) AS U&"%s"`, strings.Join(values, ", "), kind, text(1)))
		}
		queries = append(queries, "SELECT "+strings.Join(columns, ", "))
	}
	f := newFixture(t)
	f.compare("", queries[:100]...)
	f.compare("∅\n\tnone", queries[100:]...)
}
