package xlsx_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	plain      = export.Options{Format: xlsx.Format}
	withHeader = export.Options{Format: xlsx.Format, Header: true}
)

func forEachDriver(t *testing.T, test func(t *testing.T, db *sql.DB)) {
	for _, driver := range pgtest.Drivers {
		t.Run(driver, func(t *testing.T) { test(t, pgtest.Open(t, driver, pgtest.DSN(t), "TimeZone=America/New_York")) })
	}
}

func query(t *testing.T, db export.Queryer, opts export.Options, sql string, args ...any) []xlsxtest.Sheet {
	t.Helper()
	var file bytes.Buffer
	stats, err := export.Query(t.Context(), &file, db, opts, sql, args...)
	pgtest.Check(t, err)
	pgtest.Equal(t, "Stats.Bytes", stats.Bytes, int64(file.Len()))
	return xlsxtest.Read(t, file.Bytes())
}

func scanned(t *testing.T, db *sql.DB, opts export.Options, sql string) []xlsxtest.Sheet {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), sql)
	pgtest.Check(t, err)
	var file bytes.Buffer
	_, err = export.Rows(&file, rows, opts)
	pgtest.Check(t, err)
	return xlsxtest.Read(t, file.Bytes())
}

func isRefusal(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, export.ErrOptions) {
		t.Errorf("got %v, want ErrOptions", err)
	}
}

func isValueError(t *testing.T, err error, row int64, column string) {
	t.Helper()
	if bad, ok := errors.AsType[*export.ValueError](err); !ok || bad.Row != row || bad.Column != column {
		t.Errorf("got %v, want a ValueError for row %d of %s", err, row, column)
	}
}

func TestEachValueIsATypedCellOrItsText(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{`0`, "number 0"}, {`'-32768'::int2`, "number -32768"}, {`7::oid`, "number 7"},
		{`999999999999999`, "number 999999999999999"}, {`1000000000000000`, "text 1000000000000000"}, {`-12345678901234567`, "text -12345678901234567"},
		{`1.50`, "number 1.50"}, {`0.000`, "number 0.000"}, {`3 / 2.0`, "number 1.5000000000000000"}, {`1 / 3.0`, "number 0.333333333333333"},
		{`1234567890123.45`, "number 1234567890123.45"}, {`12345678901234.56`, "number 12345678901234.6"},
		{`1e-20`, "number 0.00000000000000000001"}, {`1e-21`, "number 1e-21"}, {`'NaN'::numeric`, "text NaN"},
		{`0.1::float4`, "number 0.1"}, {`3.4028235e38::float4`, "number 3.4028235e+38"}, {`0.1::float8 + 0.2`, "number 0.300000000000000"},
		{`1e15::float8`, "number 1e+15"}, {`-6.8e-5::float8`, "number -6.8e-05"}, {`'-0'::float8`, "number 0"}, {`'-Infinity'::float8`, "text -Infinity"},
		{`9.99999999999999e307::float8`, "number 9.99999999999999e+307"}, {`1e308::float8`, "number 1e+308"},
		{`2.3e-308::float8`, "number 2.3e-308"}, {`2.2e-308::float8`, "number 0.0e+00"},
		{`1234567.5::money`, "number 1234567.50"}, {`(-0.05)::money`, "number -0.05"},
		{`true`, "bool true"}, {`false`, "bool false"},
		{`date '1900-03-01'`, "time 1900-03-01"}, {`date '1900-02-28'`, "text 1900-02-28"}, {`date '9999-12-31'`, "time 9999-12-31"},
		{`date '10000-01-01'`, "text 10000-01-01"}, {`date '2024-01-01 BC'`, "text 2024-01-01 BC"}, {`date 'infinity'`, "text infinity"},
		{`timestamp '2024-02-03 04:05:06'`, "time 2024-02-03 04:05:06"}, {`timestamp '1969-12-31 23:59:59.05'`, "time 1969-12-31 23:59:59.050"},
		{`timestamp '9999-12-31 23:59:59.999999'`, "time 9999-12-31 23:59:59.999"}, {`timestamp '1900-02-28 23:59:59'`, "text 1900-02-28 23:59:59"},
		{`timestamptz '2024-07-01 12:00Z'`, "time 2024-07-01 08:00:00"}, {`timestamptz '1900-03-01 00:00Z'`, "text 1900-02-28 19:00:00-05"},
		{`timestamptz '-infinity'`, "text -infinity"},
		{`time '00:00'`, "time 00:00:00"}, {`time '23:59:59.9999'`, "time 23:59:59.999"}, {`time '24:00'`, "text 24:00:00"},
		{`timetz '04:05+02'`, "text 04:05:00+02"}, {`interval '1 mon 2 hours'`, "text 1 mon 02:00:00"},
		{`'007'`, "text 007"}, {`'=1+1'`, "text =1+1"}, {`''`, "text "}, {`' a '`, "text  a "}, {`E'a\r\nb\r'`, "text a\r\nb\r"}, {`'t'`, "text t"},
		{`'\x00ff'::bytea`, `text \x00ff`}, {`ARRAY[1, 2]`, "text {1,2}"}, {`'12'::jsonb`, "text 12"}, {`'<a b="c">&amp;'`, `text <a b="c">&amp;`},
	}
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		var expressions []string
		for _, c := range cases {
			expressions = append(expressions, c[0])
		}
		sql := "SELECT " + strings.Join(expressions, ", ")
		for name, sheets := range map[string][]xlsxtest.Sheet{"Query": query(t, db, plain, sql), "Rows": scanned(t, db, plain, sql)} {
			for i, c := range cases {
				pgtest.Equal(t, name+" of "+c[0], sheets[0].Rows[0].Cells[i].String(), c[1])
			}
		}
	})
}

func TestNullLeavesACellEmpty(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		rows := query(t, db, plain, `VALUES (NULL::int, NULL::text), (NULL, '')`)[0].Rows
		pgtest.Equal(t, "cells", fmt.Sprint(rows[0].Cells, rows[1].Cells), "[empty empty] [empty text ]")
	})
}

func TestTimesInEveryDateStyle(t *testing.T) {
	t.Parallel()
	const times = `SELECT timestamptz '1900-03-02Z' + n * interval '4 years 17 days 03:07:11.123' AS t FROM generate_series(1, 2000, 7) n`
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t), "TimeZone=Asia/Kathmandu"))
	want := pgtest.Value[string](t, conn, `SELECT string_agg(replace(format('[time %s time %2$s time %2$s time %s]', to_char(t, 'YYYY-MM-DD'),
		to_char(t, 'YYYY-MM-DD HH24:MI:SS.MS'), to_char(t, 'HH24:MI:SS.MS')), '.000', ''), E'\n' ORDER BY t) FROM (`+times+`) times`)
	for _, style := range []string{"ISO, DMY", "SQL, MDY", "SQL, DMY", "Postgres, MDY", "Postgres, DMY", "German"} {
		pgtest.Exec(t, conn, "SET DateStyle = "+style)
		got := query(t, conn, plain, `SELECT t::date, t, t::timestamp, t::time FROM (`+times+`) times`)
		pgtest.Same(t, style, strings.Join(got[0].Lines(), "\n"), want)
	}
}

// LibreOffice shows such a time as the second before.
func TestNoTimeIsJustUnderItsSecond(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for _, row := range query(t, db, plain, `SELECT timestamp '1899-12-30' + s * interval '1 second', s
		FROM generate_series(1e7::int8, 8e10::int8, 40000003) s`)[0].Rows {
		if days, exact := row.Cells[0].Value, row.Cells[1].Value/86400; math.Nextafter(days, 1e7) < exact {
			t.Errorf("%v is stored as %v, under %v", row.Cells[0], days, exact)
		}
	}
}

func TestNumbersAreTheNearestDoubleAndShowTheServersText(t *testing.T) {
	t.Parallel()
	const numbers = `SELECT round(sin(n)::numeric * 10::numeric ^ (n % 23 - 5), n % 19) AS x, n FROM generate_series(1, 700) n`
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		for _, row := range query(t, db, plain, `SELECT x, x::text, f, f::text, x::float4, x::float4::text
			FROM (`+numbers+`) numbers, CAST(x * 10::numeric ^ (n % 500 - 250) AS float8) f`)[0].Rows {
			for i := 0; i < len(row.Cells); i += 2 {
				cell, text := row.Cells[i], row.Cells[i+1].Text.Escaped
				mantissa, _, _ := strings.Cut(strings.TrimLeft(text, "-0."), "e")
				if whole, _, _ := strings.Cut(strings.TrimPrefix(text, "-"), "."); i == 0 && len(whole) > 15 {
					pgtest.Equal(t, "a long numeric", cell.String(), "text "+text)
					continue
				}
				want, err := strconv.ParseFloat(text, 64)
				pgtest.Check(t, err)
				pgtest.Equal(t, "the value of "+text, cell.Value, want)
				if len(strings.Replace(mantissa, ".", "", 1)) <= 15 && len(text) < 23 {
					pgtest.Equal(t, "a short number", cell.String(), "number "+text)
				}
			}
		}
	})
}

func TestQuotientsAddUpAndOneNoticeSaysThatDigitsWereDropped(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		pgtest.Exec(t, db, "CREATE TABLE t AS SELECT x / 3.0 AS third, x / 7.0 AS seventh, x / 3::float8 AS float, x / 2.0 AS half FROM unnest(ARRAY[3, 10, 20]) x")
		var file bytes.Buffer
		stats, err := export.Table(t.Context(), &file, db, plain, export.TableSpec{Name: "t"})
		pgtest.Check(t, err)
		pgtest.Equal(t, "the notice", strings.Contains(stats.Notice, `digits were dropped in "seventh", "third":`), true)
		var thirds, floats float64
		for _, row := range xlsxtest.Read(t, file.Bytes())[0].Rows {
			thirds, floats = thirds+row.Cells[0].Value, floats+row.Cells[2].Value
		}
		pgtest.Equal(t, "the sums", fmt.Sprint(thirds, floats), "11 11")

		stats, err = export.Query(t.Context(), io.Discard, db, plain, "SELECT float, half, 12345678901234567 FROM t")
		pgtest.Check(t, err)
		pgtest.Equal(t, "the notice where nothing is dropped", stats.Notice, "")
	})
}

func TestTimesKeepTheirMicrosecondsOrTheNoticeSaysSo(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		const times = `SELECT t, t::time, t::date - '1899-12-30', extract(epoch FROM t::time) * 1e6
			FROM generate_series(timestamp '1900-03-01', '2079-06-04', '65 days 03:07:11.123457') t`
		for _, row := range query(t, db, plain, times)[0].Rows {
			c := row.Cells
			pgtest.Equal(t, "the microseconds of "+c[0].String(), math.Round((c[0].Value-c[2].Value)*86400e6), c[3].Value)
			pgtest.Equal(t, "the microseconds of "+c[1].String(), math.Round(c[1].Value*86400e6), c[3].Value)
		}
		pgtest.Equal(t, "their notice", notice(t, db, times), "")
		got := notice(t, db, `SELECT timestamp '2079-06-06 00:00:00.000001' AS late, time '23:59:59.9995' AS last, timestamp '9999-12-31 23:59:59.999' AS kept`)
		pgtest.Equal(t, got, strings.Contains(got, `digits were dropped in "last", "late":`), true)
	})
}

func notice(t *testing.T, db *sql.DB, sql string) string {
	t.Helper()
	stats, err := export.Query(t.Context(), io.Discard, db, plain, sql)
	pgtest.Check(t, err)
	return stats.Notice
}

func TestTheNoticeNamesTheColumnsInWhichFormulasSkipCells(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		pgtest.Equal(t, "the notice", notice(t, db, `SELECT * FROM (VALUES (1, 1.5, date 'infinity', 1e16, 1, 'x'), (1e16, 'NaN', '2024-01-01', 1e17, NULL, '1'))
			v (size, score, until, id, n, note)`), `formulas such as SUM will skip the values that had to be text cells in "score", "size", "until"`)

		pgtest.Exec(t, db, "CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 1e16 AS id")
		_, m := report(t, db, plain, export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
		pgtest.Equal(t, "the notice for columns that only share a name", m.Stats.Notice, "")
	})
}

func TestMoneyIsANumberWhereItsTextLeavesNoDoubt(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"-$1,234.50": "-1234.50", "($0.05)": "-0.05", "1.234,50 €": "1234.50", "1\u202f234,50 kr.": "1234.50", "Fr. 1’234.50-": "-1234.50",
		"￥1,234": "", "￥12": "", "Rs.12": "", "1.234 BD": "", "$92,233,720,368,547,758.07": "", "": "",
	} {
		db := mockRows(t, sqlmock.NewRowsWithColumnDefinition(sqlmock.NewColumn("price").OfType("MONEY", "")).AddRow(text))
		rows, err := db.QueryContext(t.Context(), "SELECT")
		pgtest.Check(t, err)
		var file bytes.Buffer
		stats, err := export.Rows(&file, rows, plain)
		pgtest.Check(t, err)
		pgtest.Equal(t, "a notice for "+text, strings.HasSuffix(stats.Notice, `text cells in "price"`), want == "")
		want = "number " + want
		if stats.Notice != "" {
			want = "text " + text
		}
		pgtest.Equal(t, text, xlsxtest.Read(t, file.Bytes())[0].Rows[0].Cells[0].String(), want)
	}
}

func TestRandomTextComesBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"_", "_x", "x", "005F", "0041", "_x0041_", "_x005f_", "x000D_", "_x0041", "_x1", "_x5f", "_x41", " ", "\t", "\n", "\r", "\x01", "\x1f", "\x7f", "\u0085",
		"&", "<", "]]>", "é", "😀", "\ufdd0", "\ufdd9", "\ufdda", "\ufdef", "\ufdf2", "\ufffd", "\ufffe", "\uffff"}
	texts := make([]string, 5000)
	for i := range texts {
		for range 1 + random.IntN(20) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	texts = append(texts, strings.Repeat("\x01", 32767), strings.Repeat("_x0041_", 4681), strings.Repeat("界", 32767), strings.Repeat("😀", 16383)+"&")
	rows := query(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), plain, "SELECT unnest($1::text[])", texts)[0].Rows
	for i, text := range texts {
		pgtest.Same(t, fmt.Sprint("text ", i), rows[i].Cells[0].String(), "text "+text)
	}
}

func TestTextThatIsTooLong(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		for _, long := range []string{`repeat('x', 32768)`, `repeat('😀', 16384)`, `repeat('x', 1000000)`, `repeat('x', 16383)::bytea`, `repeat('x', 1000000)::bytea`} {
			stats, err := export.Query(t.Context(), io.Discard, db, withHeader, `SELECT n, CASE n WHEN 3 THEN `+long+` END AS body FROM generate_series(1, 5) n`)
			isValueError(t, err, 3, "body")
			pgtest.Equal(t, "bytes written", stats.Bytes, 0)
		}
	})
}

func TestRowThatComesInPieces(t *testing.T) {
	t.Parallel()
	var columns, want []string
	for letter := range strings.SplitSeq("abcdefghijkl", "") {
		columns, want = append(columns, "repeat('"+letter+"', 30000)"), append(want, "text "+strings.Repeat(letter, 30000))
	}
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		got := query(t, db, plain, "SELECT "+strings.Join(columns, ", ")+" FROM generate_series(1, 2)")[0].Lines()
		pgtest.Same(t, "rows", strings.Join(got, "\n"), fmt.Sprint(want)+"\n"+fmt.Sprint(want))
	})
}

func mockRows(t *testing.T, rows *sqlmock.Rows) *sql.DB {
	db, mock, err := sqlmock.New()
	pgtest.Check(t, err)
	mock.ExpectQuery("").WillReturnRows(rows)
	return pgtest.Keep(t, db)
}

func TestGoValuesThatChangeTheirType(t *testing.T) {
	t.Parallel()
	db := mockRows(t, sqlmock.NewRows([]string{"x"}).AddRow(1).AddRow("2\x00").AddRow(2.5).AddRow(true).AddRow(time.Unix(0, 0).UTC()).AddRow([]byte{0xff}))
	pgtest.Equal(t, "rows", strings.Join(scanned(t, db, plain, "SELECT")[0].Lines(), ""),
		"[number 1][text 2\x00][number 2.5][bool true][time 1970-01-01 00:00:00][text \\xff]")
}

func TestTextThatIsNotOfItsTypeStaysText(t *testing.T) {
	t.Parallel()
	for typeName, texts := range map[string][]string{
		"INT8": {"007", "", "1x", "0x10", "1e", "+1", "1."}, "BOOL": {"yes"}, "TIME": {"4:05", "25:00:00", "4:05:06"},
		"DATE": {"03/02/2021", "2021-02-30", "2021-13-01", "2021-00-10", "2021-02-00", "2021-02-03+01", "soon", ""}, "TIMESTAMP": {"03/02/2021 04:05:06", "2021-02-03T04:05:06Z", "2021-02-03 04:05:06 PM",
			"2021-02-03 24:05:06", "2021-02-03 04:05:06.", "2021-02-03 04:05:06+1", "2021-02-03 04:05:06+01:00:00:00"},
	} {
		for _, text := range texts {
			db := mockRows(t, sqlmock.NewRowsWithColumnDefinition(sqlmock.NewColumn("x").OfType(typeName, "")).AddRow(text))
			pgtest.Equal(t, typeName, scanned(t, db, plain, "SELECT")[0].Rows[0].Cells[0].String(), "text "+text)
		}
	}
}

func TestAsTextKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		pgtest.Exec(t, db, `CREATE TABLE a AS SELECT 1 / 3.0 AS "Third", 1 AS n; CREATE TABLE b AS SELECT timestamptz '2024-07-01 12:00:00.123456Z' AS at`)
		opts := export.Options{Format: xlsx.Format, AsText: []string{"Third", "at"}}
		pgtest.Equal(t, "the row", query(t, db, opts, "SELECT * FROM a, b")[0].Lines()[0], "[text 0.33333333333333333333 number 1 text 2024-07-01 08:00:00.123456-04]")
		stats, err := export.Query(t.Context(), io.Discard, db, opts, "TABLE a")
		isRefusal(t, err)
		pgtest.Equal(t, "rows before that error", stats.Rows, 0)

		files := export.Files{Pattern: filepath.Join(t.TempDir(), "{table}.xlsx")}
		m, err := export.Tables(t.Context(), files, db, opts, export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
		pgtest.Check(t, err)
		pgtest.Equal(t, "the notice", m.Stats.Notice, "")
		opts.AsText = []string{"third"}
		_, err = export.Tables(t.Context(), files, db, opts, export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
		isRefusal(t, err)
	})
}
