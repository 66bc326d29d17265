package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const userTypes = `CREATE TYPE mood AS ENUM ('ok', 'so so'); CREATE TYPE pair AS (n int, s text);
CREATE DOMAIN price AS numeric(10,2); CREATE DOMAIN fee AS price; CREATE DOMAIN moment AS timestamptz; CREATE DOMAIN ratio AS float8;
CREATE DOMAIN prices AS price[]; CREATE DOMAIN amounts AS numeric(4,1)[]; CREATE DOMAIN frame AS box`

type value struct{ sql, parquetType, want string }

// builtIn are the values whose types any driver can tell.
var builtIn = []value{
	{"true", "BOOLEAN", "true"},
	{"(-32768)::int2", "INT(16,true)", "-32768"},
	{"(-2147483648)::int4", "INT(32,true)", "-2147483648"},
	{"9223372036854775807", "INT(64,true)", "9223372036854775807"},
	{"4294967295::oid", "INT(32,false)", "4294967295"},
	{"16777216::real", "FLOAT", "1.6777216e+07"},
	{"0.1::float8 + 0.2", "DOUBLE", "0.30000000000000004"},
	{"'-Infinity'::float8", "DOUBLE", "-Inf"},
	{"'NaN'::real", "FLOAT", "NaN"},
	{"'-0'::float8", "DOUBLE", "-0"},
	{"(-9999999.99)::numeric(9,2)", "DECIMAL(9,2)", "-999999999"},
	{"0.5::numeric(10,3)", "DECIMAL(10,3)", "500"},
	{"999999999999999999::numeric(18)", "DECIMAL(18,0)", "999999999999999999"},
	{"(-1)::numeric(19)", "DECIMAL(19,0)", "-1"},
	{"(-18446744073709551616)::numeric(20)", "DECIMAL(20,0)", "-18446744073709551616"},
	{"(1e-10 - 1e28)::numeric(38,10)", "DECIMAL(38,10)", "-" + strings.Repeat("9", 38)},
	{"1.5::numeric(39,2)", "STRING", `"1.50"`},
	{"'NaN'::numeric", "STRING", `"NaN"`},
	{"date '1969-12-31'", "DATE", "-1"},
	{"date '4714-11-24 BC'", "DATE", "-2440588"},
	{"date '5874897-12-31'", "DATE", "2145042905"},
	{"time '23:59:59.999999'", "STRING", `"23:59:59.999999"`},
	{"time '24:00'", "STRING", `"24:00:00"`},
	{"timestamp '1970-01-02 00:00:00.05'", "TIMESTAMP(false,MICROS)", "86400050000"},
	{"timestamp '294247-01-10 04:00:54.775806'", "TIMESTAMP(false,MICROS)", "9223372036854775806"},
	{"timestamptz '1970-01-01 02:00+01'", "TIMESTAMP(true,MICROS)", "3600000000"},
	{"timestamptz '0001-12-31 00:00+00 BC'", "TIMESTAMP(true,MICROS)", "-62135683200000000"},
	{"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "STRING", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
	{`'\x00ff5c'::bytea`, "BYTE_ARRAY", `"\x00\xff\\"`},
	{"''::bytea", "BYTE_ARRAY", `""`},
	{`'{"a":  1}'::json`, "JSON", `"{\"a\":  1}"`},
	{`'[1,2]'::jsonb`, "JSON", `"[1, 2]"`},
	{"''::text", "STRING", `""`},
	{"NULL::text", "STRING", "NULL"},
	{"NULL::int8", "INT(64,true)", "NULL"},
	{"'7'::xid", "STRING", `"7"`},
	{"interval '1 day 2 s'", "STRING", `"1 day 00:00:02"`},
	{"timetz '04:05+05:30'", "STRING", `"04:05:00+05:30"`},
	{"int4range(1, 5)", "STRING", `"[1,5)"`},
	{"'1 2'::int2vector", "STRING", `"1 2"`},
	{"'{1,NULL,3}'::int4[]", "[]INT(32,true)", "[1 NULL 3]"},
	{"'{}'::int4[]", "[]INT(32,true)", "[]"},
	{"NULL::int4[]", "[]INT(32,true)", "NULL"},
	{"'{NULL}'::text[]", "[]STRING", "[NULL]"},
	{`ARRAY['', 'NULL', 'a,"b"\', '{', 'é']`, "[]STRING", `["" "NULL" "a,\"b\"\\" "{" "é"]`},
	{`ARRAY['\x00'::bytea, '']`, "[]BYTE_ARRAY", `["\x00" ""]`},
	{"'{t,f}'::bool[]", "[]BOOLEAN", "[true false]"},
	{"ARRAY[0.1::float8 + 0.2]", "[]DOUBLE", "[0.30000000000000004]"},
	{"ARRAY[timestamptz '1970-01-01 00:00:01+00']", "[]TIMESTAMP(true,MICROS)", "[1000000]"},
	{"ARRAY[interval '1 day']", "[]STRING", `["1 day"]`},
	{"ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)']", "[]STRING", `["(1,1),(0,0)" "(2,2),(0,0)"]`},
	{`ARRAY['{"a": 1}'::jsonb]`, "[]JSON", `["{\"a\": 1}"]`},
	{"'so so'::mood", "STRING", `"so so"`},
	{"ROW(1, 'a b')::pair", "STRING", `"(1,\"a b\")"`},
	{"1.5::fee", "DECIMAL(10,2)", "150"},
}

// described are the values whose types take the server's description or its catalog.
var described = []value{
	{"'{1.5,NULL}'::numeric(4,1)[]", "[]DECIMAL(4,1)", "[15 NULL]"},
	{"'{ok,so so}'::mood[]", "[]STRING", `["ok" "so so"]`},
	{"ARRAY[ROW(1, 'a')::pair]", "[]STRING", `["(1,a)"]`},
	{"ARRAY[ROW(1, 2)]", "[]STRING", `["(1,2)"]`},
	{"'{1.5,NULL}'::fee[]", "[]DECIMAL(10,2)", "[150 NULL]"},
	{"'{1.5}'::prices", "[]DECIMAL(10,2)", "[150]"},
	{"'{1970-01-01 00:00:01+00}'::moment[]", "[]TIMESTAMP(true,MICROS)", "[1000000]"},
	{"'{0.30000000000000004}'::ratio[]", "[]DOUBLE", "[0.30000000000000004]"},
	{"'{(1,1),(0,0);(2,2),(0,0)}'::frame[]", "[]STRING", `["(1,1),(0,0)" "(2,2),(0,0)"]`},
	{`'{"{1,NULL}","{}",NULL,"{2}"}'::amounts[]`, "[][]DECIMAL(4,1)", "[[10 NULL] [] NULL [20]]"},
	{`'{"{1}"}'::prices[]`, "[][]DECIMAL(10,2)", "[[100]]"},
}

// sinceVersion15 are the scales outside of 0 to the precision.
var sinceVersion15 = []value{
	{"12300::numeric(3,-2)", "DECIMAL(5,0)", "12300"},
	{"0.00123::numeric(3,5)", "DECIMAL(5,5)", "123"},
	{"0::numeric(30,-9)", "STRING", `"0"`},
}

func selectAll(values []value) string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = fmt.Sprintf("%s AS c%d", v.sql, i)
	}
	return "SELECT " + strings.Join(list, ", ")
}

func hasValues(t *testing.T, data []byte, values []value) {
	t.Helper()
	file := open(t, data)
	row := rowsOf(t, file)[0]
	for i, c := range file.columns {
		if got := (value{values[i].sql, c.typeName(), row[i]}); got != values[i] || c.name != fmt.Sprint("c", i) {
			t.Errorf("column %s: got %v, want %v", c.name, got, values[i])
		}
	}
	pgtest.Equal(t, "columns", len(row), len(values))
}

func types(f *file) (all string) {
	for _, c := range f.columns {
		all += fmt.Sprintln(c.name, c.typeName())
	}
	return all
}

// withUserTypes returns a connection string for a schema that has userTypes, and the values that its server knows.
func withUserTypes(t *testing.T) (dsn string, more []value) {
	dsn = pgtest.DSN(t, "TimeZone=Asia/Kathmandu")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(userTypes)
	if !strings.HasPrefix(oracle.ParameterStatus("server_version"), "14") {
		more = sinceVersion15
	}
	return dsn, more
}

func TestEachTypeHasItsParquetTypeAndItsValue(t *testing.T) {
	t.Parallel()
	dsn, more := withUserTypes(t)
	values := slices.Concat(builtIn, described, more)
	const unusual = "SET extra_float_digits = -3; SET bytea_output = escape; SET TimeZone = 'AAA5BBB,M3.2.0,M11.1.0'"
	var first []byte
	for _, c := range []struct{ driver, mode, settings string }{
		{"pgtext-pgx", "", ""},
		{"pgtext-pgx", "", unusual + "; SET DateStyle = 'SQL, DMY'"},
		{"pgtext-pgx", "exec", ""},
		{"pgtext-pgx", "simple_protocol", "SET bytea_output = escape"},
		{"pgtext-pq", "", ""},
		{"pgtext-pq", "", unusual},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			name := dsn
			if c.mode != "" {
				name = pgtest.With(dsn, "default_query_exec_mode="+c.mode)
			}
			conn := pgtest.Conn(t, pgtest.Open(t, c.driver, name))
			if c.settings != "" {
				pgtest.Exec(t, conn, c.settings)
			}
			data := exported(t, conn, selectAll(values))
			hasValues(t, data, values)
			if first == nil {
				first = data
			}
			pgtest.Equal(t, "the file is the same as the first", bytes.Equal(data, first), true)

			empty := open(t, exported(t, conn, selectAll(values)+" WHERE false"))
			pgtest.Equal(t, "rows", empty.NumRows, 0)
			pgtest.Same(t, "the schema without rows", types(empty), types(open(t, data)))
		})
	}
}

func TestRowsOfAnyDriverHaveTheSameTypes(t *testing.T) {
	t.Parallel()
	dsn, more := withUserTypes(t)
	values := slices.Concat(builtIn, more)
	for _, driver := range []string{"pgtext-pgx", "pgtext-pq", "pgx", "postgres"} {
		t.Run(driver, func(t *testing.T) {
			rows, err := pgtest.Open(t, driver, dsn).QueryContext(t.Context(), selectAll(values)) //nolint:rowserrcheck // Rows does
			check(t, err)
			var out bytes.Buffer
			_, err = export.Rows(&out, rows, options)
			check(t, err)
			hasValues(t, out.Bytes(), values)
		})
	}
}

func TestMetadataNamesTheTypes(t *testing.T) {
	t.Parallel()
	dsn, _ := withUserTypes(t)
	for _, driver := range pgtest.Drivers {
		got := open(t, exported(t, pgtest.Open(t, driver, dsn), "SELECT 1::fee AS z, '{ok}'::mood[] AS a, now() AS t", "t")).KeyValueMetadata[0]
		pgtest.Equal(t, "the key", got.Key, "pgtext.columns")
		pgtest.Equal(t, driver, got.Value, `[{"name":"z","type":"numeric(10,2)"},{"name":"a","type":"mood[]"},{"name":"t","type":"timestamp with time zone"}]`)
	}
}

func TestValueThatDoesNotFitFailsUnlessItIsText(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "TimeZone=UTC")
	cases := []struct{ typ, text, want string }{
		{"date", "infinity", "DATE cannot hold infinity"},
		{"date", "-infinity", "DATE cannot hold -infinity"},
		{"timestamp", "infinity", "TIMESTAMP cannot hold infinity"},
		{"timestamptz", "-infinity", "TIMESTAMP cannot hold -infinity"},
		{"timestamp", "294247-01-10 04:00:54.775807", "TIMESTAMP cannot hold a time after"},
		{"timestamptz", "294276-12-31 23:59:59+00", "TIMESTAMP cannot hold a time after"},
		{"numeric(5,2)", "NaN", "DECIMAL(5,2) cannot hold NaN"},
		{"numeric(30,2)[]", "{1.00,NaN}", "DECIMAL(30,2) cannot hold NaN"},
		{"date[]", "{2020-01-01,infinity}", "DATE cannot hold infinity"},
		{"int[]", "{{1,2},{3,4}}", "more than one dimension"},
		{"text[]", "{{a},{b}}", "more than one dimension"},
		{"int[]", "[0:1]={1,2}", "lower bound"},
		{"text[]", "[2:2]={a}", "lower bound"},
	}
	for _, source := range [][2]string{{"pgtext-pgx", dsn}, {"pgtext-pgx", pgtest.With(dsn, "default_query_exec_mode=simple_protocol")}, {"pgtext-pq", dsn}} {
		t.Run(source[0], func(t *testing.T) {
			t.Parallel()
			db := pgtest.Open(t, source[0], source[1])
			for _, c := range cases {
				query := fmt.Sprintf("SELECT n, (CASE n WHEN 3 THEN '%s'::%s END)::%[2]s AS v FROM generate_series(1, 3) n", c.text, c.typ)
				_, err := export.Query(t.Context(), io.Discard, db, options, query)
				isValueError(t, err, export.ValueError{Row: 3, Column: "v"})
				for _, want := range []string{c.want, "--as-text", "Options.AsText"} {
					pgtest.Fails(t, err, want)
				}
				file := open(t, exported(t, db, query, "v"))
				pgtest.Equal(t, "the type as text", file.columns[1].typeName(), "STRING")
				pgtest.Equal(t, "the rows as text", fmt.Sprint(rowsOf(t, file)), fmt.Sprintf("[[1 NULL] [2 NULL] [3 %q]]", c.text))
			}
		})
	}
}

func TestTextColumnFollowsTheSession(t *testing.T) {
	t.Parallel()
	for _, driver := range pgtest.Drivers {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, pgtest.DSN(t, "TimeZone=Asia/Kathmandu")))
		pgtest.Exec(t, conn, "SET extra_float_digits = 0; SET bytea_output = escape")
		const query = `SELECT timestamptz '2020-01-01 00:00+00' AS t, 0.1::float8 + 0.2 AS f, 'a\000'::bytea AS b, true AS ok, 0.1::float8 + 0.2 AS typed`
		pgtest.Equal(t, driver, fmt.Sprint(rowsOf(t, open(t, exported(t, conn, query, "t", "f", "b", "ok")))),
			`[["2020-01-01 05:45:00+05:45" "0.3" "a\\000" "t" 0.30000000000000004]]`)
	}
}

// The simple protocol has only text.
func TestTextThatHasLostTheValueIsRefused(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t), "default_query_exec_mode=simple_protocol")
	for _, c := range [][3]string{
		{"SET extra_float_digits = 0", "SELECT 0.1::float8 + 0.2 AS v", "extra_float_digits"},
		{"SET extra_float_digits = 0", "SELECT ARRAY[16777216::real] AS v", "extra_float_digits"},
		{"SET DateStyle = 'SQL, DMY'", "SELECT date '2020-01-02' AS v", "ISO DateStyle"},
		{"SET DateStyle = 'Postgres, DMY'", "SELECT date '2020-01-02' AS v", "ISO DateStyle"},
	} {
		conn := pgtest.Conn(t, db)
		pgtest.Exec(t, conn, c[0])
		_, err := export.Query(t.Context(), io.Discard, conn, options, c[1])
		pgtest.Fails(t, err, c[2])
	}
}

func TestMockGivesTypesOnlyByItsColumnDefinitions(t *testing.T) {
	t.Parallel()
	write := func(mocked *sqlmock.Rows) ([]byte, error) {
		db, mock, err := sqlmock.New()
		check(t, err)
		defer db.Close()
		mock.ExpectQuery("q").WillReturnRows(mocked)
		rows, err := db.QueryContext(t.Context(), "q") //nolint:rowserrcheck // Rows does
		check(t, err)
		var out bytes.Buffer
		_, err = export.Rows(&out, rows, export.Options{Format: parquet.Format, Header: true})
		return out.Bytes(), err
	}
	second := time.Unix(1, 0).In(time.FixedZone("", -3600))
	data, err := write(sqlmock.NewRows([]string{"c0", "c1"}).AddRow(1, []byte{0xff}).AddRow(second, "a"))
	check(t, err)
	pgtest.Equal(t, "rows", fmt.Sprint(rowsOf(t, open(t, data))), `[["1" "\\xff"] ["1969-12-31 23:00:01-01" "a"]]`)

	typed := func() *sqlmock.Rows {
		return sqlmock.NewRowsWithColumnDefinition(sqlmock.NewColumn("c0").OfType("INT2", 0), sqlmock.NewColumn("c1").OfType("TIMESTAMPTZ", second),
			sqlmock.NewColumn("c2").OfType("NUMERIC", "").WithPrecisionAndScale(4, 2))
	}
	data, err = write(typed().AddRow(7, second, 1.5))
	check(t, err)
	hasValues(t, data, []value{{"", "INT(16,true)", "7"}, {"", "TIMESTAMP(true,MICROS)", "1000000"}, {"", "DECIMAL(4,2)", "150"}})
	for want, rows := range map[string]*sqlmock.Rows{
		`"70000" is no int2`:              typed().AddRow(70000, nil, nil),
		"is no timestamptz":               typed().AddRow(nil, "2021-02-30 00:00:00+00", nil),
		"DECIMAL(4,2) cannot hold 1.005":  typed().AddRow(nil, nil, "1.005"),
		"DECIMAL(4,2) cannot hold 100.00": typed().AddRow(nil, nil, "100.00"),
		"not UTF-8":                       sqlmock.NewRows([]string{"c0"}).AddRow("\xff"),
	} {
		_, err := write(rows)
		_, isValue := errors.AsType[*export.ValueError](err)
		pgtest.Equal(t, want+" is a ValueError", isValue, true)
		pgtest.Fails(t, err, want)
	}
}
