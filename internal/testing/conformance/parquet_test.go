// These tests read Parquet with DuckDB and pyarrow. PGTEXT_PYTHON names a Python that has both.
//go:build readers

package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A mapping is what a PostgreSQL type must arrive as.
type mapping struct {
	duckDB, pyarrow string
	// value is SQL for what read_parquet.py prints of the value @.
	value string
}

const (
	ownText = "CASE WHEN num_nulls(@) = 0 THEN format('%s', @) END"
	// extract would round the largest timestamps.
	unixMicros = "(('x' || encode(SEND(@), 'hex'))::bit(64)::int8 + 946684800000000)::text"
	floatBits  = "CASE WHEN @ = 'NaN' THEN 'NaN' ELSE encode(SEND(@), 'hex') END"
)

var mappings = map[string]mapping{
	"boolean":                     {"BOOLEAN", "bool", ownText},
	"smallint":                    {"SMALLINT", "int16", ownText},
	"integer":                     {"INTEGER", "int32", ownText},
	"bigint":                      {"BIGINT", "int64", ownText},
	"oid":                         {"UINTEGER", "uint32", ownText},
	"real":                        {"FLOAT", "float", strings.ReplaceAll(floatBits, "SEND", "float4send")},
	"double precision":            {"DOUBLE", "double", strings.ReplaceAll(floatBits, "SEND", "float8send")},
	"numeric(8,3)":                {"DECIMAL(8,3)", "decimal128(8, 3)", ownText},
	"numeric(18,6)":               {"DECIMAL(18,6)", "decimal128(18, 6)", ownText},
	"numeric(38,9)":               {"DECIMAL(38,9)", "decimal128(38, 9)", ownText},
	"date":                        {"DATE", "date32[day]", "(@ - date '1970-01-01')::text"},
	"time without time zone":      {"TIME", "time64[us]", "(extract(epoch FROM @) * 1e6)::int8::text"},
	"timestamp without time zone": {"TIMESTAMP", "timestamp[us]", strings.ReplaceAll(unixMicros, "SEND", "timestamp_send")},
	"timestamp with time zone":    {"TIMESTAMP WITH TIME ZONE", "timestamp[us, tz=UTC]", strings.ReplaceAll(unixMicros, "SEND", "timestamptz_send")},
	"uuid":                        {"UUID", "extension<arrow.uuid>", ownText},
	"bytea":                       {"BLOB", "binary", "encode(@, 'hex')"},
	"json":                        {"JSON", "extension<arrow.json>", ownText},
	"jsonb":                       {"JSON", "extension<arrow.json>", ownText},
}

// mappingOf returns the mapping for a column, with its name in place of @.
func mappingOf(o pgtest.Oracle, name string, oid uint32, modifier int32, asText bool) mapping {
	typeName := o.CSV(fmt.Sprintf("SELECT format_type(%d, CASE WHEN %[1]d IN (1700, 1231) THEN %d END)", oid, modifier))
	typeName, isArray := strings.CutSuffix(strings.Trim(typeName, "\"\n"), "[]")
	m, ok := mappings[typeName]
	if !ok || asText {
		m = mapping{"VARCHAR", "string", ownText}
	}
	if isArray && !asText {
		element := strings.ReplaceAll(m.value, "@", "@[i]")
		m = mapping{m.duckDB + "[]", "list<element: " + m.pyarrow + ">",
			"CASE WHEN @ IS NOT NULL THEN ARRAY(SELECT " + element + " FROM generate_subscripts(@, 1) i ORDER BY i) END"}
	}
	m.value = strings.ReplaceAll(m.value, "@", `"`+name+`"`)
	return m
}

func readParquet(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("PGTEXT_PYTHON"), "python3"), append([]string{"testdata/read_parquet.py"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	check(t, err)
	return out
}

func writeParquet(t *testing.T, db export.Queryer, query string, asText ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "out.parquet")
	_, err := export.WriteFile(ctx, path, func(w io.Writer) (export.Stats, error) {
		return export.Query(ctx, w, db, export.Options{Format: parquet.Format, AsText: asText}, query)
	})
	check(t, err)
	return path
}

// readersAgree compares the types and values that each reader finds with the server's, for each way to export them.
func readersAgree(t *testing.T, dsn, query string, asText ...string) {
	o := pgtest.NewOracle(t, dsn)
	description, err := o.Prepare(ctx, "", query, nil)
	check(t, err)
	var wantTypes []mapping
	var lists []string
	for _, f := range description.Fields {
		m := mappingOf(o, f.Name, f.DataTypeOID, f.TypeModifier, slices.Contains(asText, f.Name))
		wantTypes, lists = append(wantTypes, m), append(lists, "coalesce(json_agg("+m.value+"), '[]')")
	}
	answer := o.ExecParams(ctx, "SELECT "+strings.Join(lists, ", ")+" FROM ("+query+") q", nil, nil, nil, nil).Read()
	check(t, answer.Err)

	for _, source := range [][2]string{{"pgtext-pgx", dsn}, {"pgtext-pq", dsn}, {"pgtext-pgx", pgtest.With(dsn, "default_query_exec_mode=simple_protocol")}} {
		var read map[string][]struct {
			Name, Type string
			Values     []any
		}
		check(t, json.Unmarshal(readParquet(t, writeParquet(t, pgtest.Open(t, source[0], source[1]), query, asText...)), &read))
		for _, reader := range []string{"DuckDB", "pyarrow"} {
			pgtest.Equal(t, reader+": columns", len(read[reader]), len(wantTypes))
			for i, got := range read[reader] {
				what := fmt.Sprintf("%s, %s, column %s", source[0], reader, description.Fields[i].Name)
				var want []any
				check(t, json.Unmarshal(answer.Rows[0][i], &want))
				pgtest.Equal(t, what+": name", got.Name, description.Fields[i].Name)
				pgtest.Equal(t, what+": type", got.Type, map[string]string{"DuckDB": wantTypes[i].duckDB, "pyarrow": wantTypes[i].pyarrow}[reader])
				pgtest.Equal(t, what+": rows", len(got.Values), len(want))
				for row := range min(len(want), len(got.Values)) {
					if !reflect.DeepEqual(got.Values[row], want[row]) {
						t.Errorf("%s, row %d: got %q, want %q", what, row+1, got.Values[row], want[row])
						break
					}
				}
			}
		}
	}
}

func TestParquetReadersFindTheRandomValues(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "TimeZone=America/New_York")
	o := pgtest.NewOracle(t, dsn)
	check(t, loadValues(o, 5000))
	// What Parquet cannot hold is left out of the typed columns, and stays in a copy that is written as text.
	const fits = "isfinite(@) AND @ < '294247-01-10 04:00:54.775807+00'"
	conditions := map[string]string{"date": "isfinite(@)", "time": "@ < '24:00'", "timestamp": fits, "timestamptz": fits}
	values := map[string]string{
		"decimal32":  "(int4 % 100000000 * 0.001)::numeric(8,3)",
		"decimal64":  "(int8 / 10 * 0.000001)::numeric(18,6)",
		"decimal128": "(int8::numeric * abs(int8 / 2) * 0.000000001)::numeric(38,9)",
	}
	var list, asText []string
	for _, typ := range encodedTypes {
		values[typ.name] = strings.ReplaceAll("CASE WHEN "+cmp.Or(conditions[typ.name], "true")+" THEN @ END", "@", `"`+typ.name+`"`)
		list, asText = append(list, fmt.Sprintf("%q AS %[1]s_text", typ.name)), append(asText, typ.name+"_text")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, fmt.Sprintf("%s AS %q, (ARRAY[%[1]s, NULL, lag(%[1]s) OVER ()])[1:int2 %% 4] AS %[2]s_list", values[name], name))
	}
	o.Run("CREATE TABLE typed AS SELECT " + strings.Join(list, ", ") + " FROM vals")
	readersAgree(t, dsn, "TABLE typed", asText...)
	readersAgree(t, dsn, "TABLE typed LIMIT 0")
}

func TestParquetReadersFindEveryType(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "TimeZone=America/New_York")
	pgtest.NewOracle(t, dsn).Run(sampleTypes)
	var list, asText []string
	for i, sample := range samples {
		name := fmt.Sprint("c", i)
		list = append(list, sample+" AS "+name)
		has := func(part string) bool { return strings.Contains(sample, part) }
		switch {
		case slices.ContainsFunc([]string{"infinity", "24:00", "{{"}, has):
			asText = append(asText, name)
		case !slices.ContainsFunc([]string{"[]", "ARRAY", "vector", "pg_sleep", "ev_qual", "moment"}, has):
			list = append(list, "ARRAY["+sample+", NULL] AS "+name+"_list")
		}
	}
	readersAgree(t, dsn, "SELECT "+strings.Join(list, ", "), asText...)
}

// DuckDB skips a row group by its statistics.
func TestDuckDBFindsEveryMatchingRow(t *testing.T) {
	t.Parallel()
	path := writeParquet(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), `
		SELECT n, CASE n WHEN 7 THEN 'NaN' ELSE n::float8 END AS f, CASE n WHEN 9 THEN repeat('z', 1000) ELSE 'a' END AS s,
			(4000000000 * (n % 2))::oid AS o, (n - 5)::numeric(20) AS d
		FROM (SELECT generate_series(1, 1200000) AS n) s`)
	for condition, want := range map[string]string{
		"f = 'NaN'": "1", "f > 1e300": "1", "s > 'b'": "1", "n > 1199990": "10", "o > 3000000000": "600000", "d < 0": "4", "n > 0": "1200000",
	} {
		pgtest.Equal(t, condition, strings.TrimSpace(string(readParquet(t, path, condition))), want)
	}
}
