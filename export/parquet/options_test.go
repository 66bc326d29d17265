package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestUUIDAndTimeTypes(t *testing.T) {
	t.Parallel()
	values := []value{
		{"time '23:59:59.999999'", "TIME(false,MICROS)", "86399999999"},
		{"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "UUID", "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
		{"'{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'::uuid[]", "[]UUID", "[a0eebc999c0b4ef8bb6d6bb9bd380a11]"},
	}
	opts := export.Options{Format: parquet.Format, UUIDAndTimeTypes: true}
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		hasValues(t, exportedWith(t, db, opts, selectAll(values)), values)
		_, err := export.Query(t.Context(), io.Discard, db, opts, "SELECT time '24:00' AS v")
		isValueError(t, err, export.ValueError{Row: 1, Column: "v"})
	}
	isRefusal(t, export.Options{UUIDAndTimeTypes: true}.Validate())
}

func TestOneDecimalForNumericsThatHaveNone(t *testing.T) {
	t.Parallel()
	values := []value{
		{"9::numeric", "DECIMAL(12,3)", "9000"},
		{"-999999999.999000000", "DECIMAL(12,3)", "-999999999999"},
		{"ARRAY[0.5, NULL]", "[]DECIMAL(12,3)", "[500 NULL]"},
		{"1::numeric(50,2)", "DECIMAL(12,3)", "1000"},
		{"1::numeric(5,1)", "DECIMAL(5,1)", "10"},
	}
	opts := export.Options{Format: parquet.Format, DecimalPrecision: 12, DecimalScale: 3}
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		hasValues(t, exportedWith(t, db, opts, selectAll(values)), values)
		for _, text := range []string{"0.0001", "1000000000", "1000000000.000", "NaN", "-Infinity"} {
			_, err := export.Query(t.Context(), io.Discard, db, opts, "SELECT $1::text::numeric AS v", text)
			isValueError(t, err, export.ValueError{Row: 1, Column: "v"})
		}
	}
	for _, bad := range [][2]int{{0, 2}, {39, 0}, {-1, 0}, {5, 6}, {5, -1}} {
		isRefusal(t, export.Options{Format: parquet.Format, DecimalPrecision: bad[0], DecimalScale: bad[1]}.Validate())
	}
	isRefusal(t, export.Options{DecimalPrecision: 9}.Validate())
}

func TestTheNoticeNamesNumericsThatAreStrings(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	notice := func(opts export.Options, query string) string {
		opts.Format = parquet.Format
		stats, err := export.Query(t.Context(), io.Discard, db, opts, query)
		check(t, err)
		_, names, _ := strings.Cut(stats.Notice, "DECIMAL for ")
		pgtest.Equal(t, "a notice has names", names != "", stats.Notice != "")
		return names
	}
	const query = "SELECT 1.5 AS a, ARRAY[1.5] AS b, 1::numeric(39) AS c, 1::numeric(5) AS d, 'x' AS e WHERE false"
	pgtest.Equal(t, "by default", notice(export.Options{}, query), `"a", "b", "c"`)
	pgtest.Equal(t, "with AsText", notice(export.Options{AsText: []string{"a", "d"}}, query), `"b", "c"`)
	pgtest.Equal(t, "with a precision", notice(export.Options{DecimalPrecision: 9}, query), "")
	many := notice(export.Options{}, selectAll(slices.Repeat([]value{{sql: "1.5"}}, 100)))
	pgtest.Equal(t, many, strings.HasSuffix(many, " and 80 more"), true)
}

func TestPatternsChooseTheColumnsOfSomeTables(t *testing.T) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		schema := pgtest.Value[string](t, db, "SELECT current_schema")
		pgtest.Exec(t, db, `CREATE TABLE a AS SELECT 1 AS id, 0.5::float8 AS due_at; CREATE TABLE "B.""b" AS TABLE a`)
		specs := []export.TableSpec{{Name: "a"}, {Name: `"B.""b"`}, {Name: "q", Query: "TABLE a"}}
		textColumns := func(pattern string) (string, error) {
			dir := t.TempDir()
			opts := export.Options{Format: parquet.Format, AsTextPatterns: []string{pattern}}
			m, err := export.Tables(t.Context(), export.Files{Pattern: filepath.Join(dir, "{table}.parquet")}, db, opts, specs...)
			var found []string
			for _, table := range m.Tables {
				data, err := os.ReadFile(filepath.Join(dir, table.Files[0].Path))
				check(t, err)
				f := open(t, data)
				for i, c := range f.columns {
					if c.typeName() == "STRING" {
						found = append(found, strings.TrimPrefix(table.Name, schema+".")+"="+rowsOf(t, f)[0][i])
					}
				}
			}
			slices.Sort(found)
			return strings.Join(found, " "), err
		}
		for pattern, want := range map[string]string{
			"ID": `"B.""b"="1" a="1" q="1"`, "a.id": `a="1"`, "q.*": `q="0.5" q="1"`, `"B.""b".*_at`: `"B.""b"="0.5"`,
			schema + ".*.id": `"B.""b"="1" a="1"`, "(a|q).i?": `a="1" q="1"`,
		} {
			got, err := textColumns(pattern)
			check(t, err)
			pgtest.Equal(t, pattern, got, want)
		}
		for _, pattern := range []string{"b.id", "other.a.id", "i", "a.b.c.d", `"id`, "(id", ""} {
			_, err := textColumns(pattern)
			isRefusal(t, err)
		}

		f := open(t, exportedWith(t, db, export.Options{AsTextPatterns: []string{"*.*_at"}}, "TABLE a"))
		pgtest.Equal(t, "a query without a name", fmt.Sprint(rowsOf(t, f)), `[[1 "0.5"]]`)
	}
}

func TestPatternsCoverPartitionsAndParents(t *testing.T) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		pgtest.Exec(t, db, `CREATE TABLE whole (id int, n int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF whole DEFAULT;
			INSERT INTO whole VALUES (1, 2); CREATE VIEW seen AS TABLE whole`)
		for _, c := range []struct{ table, pattern string }{{"whole", "part.id"}, {"part", "whole.id"}, {"seen", "seen.i?"}} {
			var out bytes.Buffer
			opts := export.Options{Format: parquet.Format, AsTextPatterns: []string{c.pattern}}
			_, err := export.Table(t.Context(), &out, db, opts, export.TableSpec{Name: c.table})
			check(t, err)
			pgtest.Equal(t, c.pattern, fmt.Sprint(rowsOf(t, open(t, out.Bytes()))), `[["1" 2]]`)
		}
		opts := export.Options{Format: parquet.Format, AsTextPatterns: []string{"seen.id"}}
		_, err := export.Table(t.Context(), io.Discard, db, opts, export.TableSpec{Name: "whole"})
		isRefusal(t, err)
		pgtest.Equal(t, "connections in use", db.Stats().InUse, 0)
	}
}

func TestSettingsDoNotChangeTheValuesOfTinyTables(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	pgtest.Exec(t, db, "CREATE TABLE a AS SELECT 0.1::float8 + 0.2 AS f, date '2020-03-04' AS d, now(); CREATE TABLE b AS TABLE a")
	dir := t.TempDir()
	opts := export.Options{Format: parquet.Format, Settings: map[string]string{"DateStyle": "German", "extra_float_digits": "0"}}
	m, err := export.Tables(t.Context(), export.Files{Pattern: filepath.Join(dir, "{table}.parquet")}, db, opts,
		export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
	check(t, err)
	data, err := os.ReadFile(filepath.Join(dir, m.Tables[0].Files[0].Path))
	check(t, err)
	pgtest.Equal(t, "rows", fmt.Sprint(rowsOf(t, open(t, data))), fmt.Sprint(rowsOf(t, open(t, exported(t, db, "TABLE a")))))
}

func TestNamesMustDifferInMoreThanCase(t *testing.T) {
	t.Parallel()
	const query = `SELECT 1 AS "Écu", 2 AS "écu"`
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	_, err := export.Query(t.Context(), io.Discard, db, options, query)
	isRefusal(t, err)
	f := open(t, exportedWith(t, db, export.Options{Headers: map[string]string{"écu": "other"}}, query))
	pgtest.Equal(t, "the second name", f.columns[1].name, "other")
}

func TestEditKeepsTheColumnsTypes(t *testing.T) {
	t.Parallel()
	const query = "SELECT n, n::numeric(4,1) AS d, ARRAY[n] AS list, n::text::jsonb AS j, n::text AS s FROM generate_series(1, 3) n"
	setInSecondRow := func(column int, v any) export.Options {
		return export.Options{Format: parquet.Format, Edit: func(r *export.Row) error {
			if string(r.Text(0)) == "2" {
				return r.Set(column, v)
			}
			return nil
		}}
	}
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		rows := func(opts export.Options) string {
			return fmt.Sprint(rowsOf(t, open(t, exportedWith(t, db, opts, query)))[1:])
		}
		pgtest.Equal(t, "a number", rows(setInSecondRow(0, 7)), `[[7 20 [2] "2" "2"] [3 30 [3] "3" "3"]]`)
		pgtest.Equal(t, "NULL", rows(setInSecondRow(2, nil)), `[[2 20 NULL "2" "2"] [3 30 [3] "3" "3"]]`)
		for i, name := range []string{"n", "d", "list", "j"} {
			opts := setInSecondRow(i, "7")
			_, err := export.Query(t.Context(), io.Discard, db, opts, query)
			isValueError(t, err, export.ValueError{Row: 2, Column: name})
			pgtest.Fails(t, err, "AsText")
			opts.AsText = []string{name}
			pgtest.Equal(t, "a string with AsText", rowsOf(t, open(t, exportedWith(t, db, opts, query)))[1][i], `"7"`)
		}
	}
}
