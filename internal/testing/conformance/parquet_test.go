// This test reads Parquet with DuckDB, pyarrow, pandas, polars and Spark. PGTEXT_PYTHON names a Python that has them all.
// PGTEXT_SPARK_PYTHON can name another for Spark.
//go:build readers

package conformance

import (
	"bytes"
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
	duckDB, pyarrow, spark string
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
	"boolean":                     {"BOOLEAN", "bool", "boolean", ownText},
	"smallint":                    {"SMALLINT", "int16", "smallint", ownText},
	"integer":                     {"INTEGER", "int32", "int", ownText},
	"bigint":                      {"BIGINT", "int64", "bigint", ownText},
	"oid":                         {"UINTEGER", "uint32", "bigint", ownText},
	"real":                        {"FLOAT", "float", "float", strings.ReplaceAll(floatBits, "SEND", "float4send")},
	"double precision":            {"DOUBLE", "double", "double", strings.ReplaceAll(floatBits, "SEND", "float8send")},
	"numeric(8,3)":                {"DECIMAL(8,3)", "decimal128(8, 3)", "decimal(8,3)", ownText},
	"numeric(18,6)":               {"DECIMAL(18,6)", "decimal128(18, 6)", "decimal(18,6)", ownText},
	"numeric(38,9)":               {"DECIMAL(38,9)", "decimal128(38, 9)", "decimal(38,9)", ownText},
	"date":                        {"DATE", "date32[day]", "date", "(@ - date '1970-01-01')::text"},
	"timestamp without time zone": {"TIMESTAMP", "timestamp[us]", "timestamp_ntz", strings.ReplaceAll(unixMicros, "SEND", "timestamp_send")},
	"timestamp with time zone":    {"TIMESTAMP WITH TIME ZONE", "timestamp[us, tz=UTC]", "timestamp", strings.ReplaceAll(unixMicros, "SEND", "timestamptz_send")},
	"bytea":                       {"BLOB", "binary", "binary", "encode(@, 'hex')"},
	"json":                        {"JSON", "extension<arrow.json>", "string", ownText},
	"jsonb":                       {"JSON", "extension<arrow.json>", "string", ownText},
}

// uuidAndTimeMappings are for Options.UUIDAndTimeTypes.
var uuidAndTimeMappings = map[string]mapping{
	"time without time zone": {"TIME", "time64[us]", "", "(extract(epoch FROM @) * 1e6)::int8::text"},
	"uuid":                   {"UUID", "extension<arrow.uuid>", "", ownText},
}

// mappingOf returns the mapping for a column, with its name in place of @.
func mappingOf(o pgtest.Oracle, name string, oid uint32, modifier int32, opts export.Options) mapping {
	asText := slices.Contains(opts.AsText, name)
	typeName := o.CSV(fmt.Sprintf("SELECT format_type(%d, CASE WHEN %[1]d IN (1700, 1231) THEN %d END)", oid, modifier))
	typeName, isArray := strings.CutSuffix(strings.Trim(typeName, "\"\n"), "[]")
	m, ok := mappings[typeName]
	if !ok && opts.UUIDAndTimeTypes {
		m, ok = uuidAndTimeMappings[typeName]
	}
	if !ok || asText {
		m = mapping{"VARCHAR", "string", "string", ownText}
	}
	if isArray && !asText {
		element := strings.ReplaceAll(m.value, "@", "@[i]")
		m = mapping{m.duckDB + "[]", "list<element: " + m.pyarrow + ">", "array<" + m.spark + ">",
			"CASE WHEN @ IS NOT NULL THEN ARRAY(SELECT " + element + " FROM generate_subscripts(@, 1) i ORDER BY i) END"}
	}
	m.value = strings.ReplaceAll(m.value, "@", `"`+name+`"`)
	return m
}

var allParquetReaders = []string{"DuckDB", "pyarrow", "pandas", "polars", "Spark"}

// A parquetFile is a file for read_parquet.py, with the check of what each reader finds in it.
type parquetFile struct {
	Path                string
	Readers, Conditions []string
	check               func(t *testing.T, reader string, got parquetReading)
}

type parquetReading struct {
	Counts  []int
	Columns []struct {
		Name, Type string
		Values     []any
	}
}

// All the files are read in one run, since Spark is slow to start.
func TestParquetReaders(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "TimeZone=America/New_York")
	files := slices.Concat(randomValueFiles(t, dsn), everyTypeFiles(t, dsn), filesWithBounds(t, dsn))
	request, err := json.Marshal(files)
	check(t, err)
	python := cmp.Or(os.Getenv("PGTEXT_PYTHON"), "python3")
	for name, run := range map[string]struct {
		python  string
		readers []string
	}{
		"Spark":  {cmp.Or(os.Getenv("PGTEXT_SPARK_PYTHON"), python), []string{"Spark"}},
		"others": {python, []string{"DuckDB", "pyarrow", "pandas", "polars"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(ctx, run.python, append([]string{"testdata/read_parquet.py"}, run.readers...)...)
			cmd.Stdin = bytes.NewReader(request)
			cmd.Env = append(os.Environ(), "PYSPARK_PYTHON="+run.python, "SPARK_LOCAL_IP=127.0.0.1")
			var readings map[string]map[string]parquetReading
			runReader(t, cmd, &readings)
			for _, file := range files {
				for _, reader := range file.Readers {
					if slices.Contains(run.readers, reader) {
						file.check(t, reader, readings[file.Path][reader])
					}
				}
			}
		})
	}
}

// runReader runs a program that prints JSON.
func runReader(t *testing.T, cmd *exec.Cmd, result any) {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	check(t, json.Unmarshal(out, result))
}

// writeFile exports a query to a temporary file with this name.
func writeFile(t *testing.T, name string, db export.Queryer, opts export.Options, query string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	_, err := export.WriteFile(ctx, path, func(w io.Writer) (export.Stats, error) { return export.Query(ctx, w, db, opts, query) })
	check(t, err)
	return path
}

// filesOf exports a query in each way, and returns the files that differ. Readers must find the server's values in them.
func filesOf(t *testing.T, dsn, query string, opts export.Options, readers ...string) (files []parquetFile) {
	opts.Format = parquet.Format
	o := pgtest.NewOracle(t, dsn)
	description, err := o.Prepare(ctx, "", query, nil)
	check(t, err)
	var wantTypes []mapping
	var lists []string
	for _, f := range description.Fields {
		m := mappingOf(o, f.Name, f.DataTypeOID, f.TypeModifier, opts)
		wantTypes = append(wantTypes, m)
		lists = append(lists, "coalesce(json_agg("+m.value+"), '[]')")
	}
	answer := o.ExecParams(ctx, "SELECT "+strings.Join(lists, ", ")+" FROM ("+query+") q", nil, nil, nil, nil).Read()
	check(t, answer.Err)

	compare := func(t *testing.T, reader string, got parquetReading) {
		pgtest.Equal(t, reader+": columns", len(got.Columns), len(wantTypes))
		for i, column := range got.Columns {
			what := fmt.Sprintf("%s, %.20s, column %s", reader, query, description.Fields[i].Name)
			pgtest.Equal(t, what+": name", column.Name, description.Fields[i].Name)
			m := wantTypes[i]
			if want, ok := map[string]string{"DuckDB": m.duckDB, "pyarrow": m.pyarrow, "Spark": m.spark}[reader]; ok {
				pgtest.Equal(t, what+": type", column.Type, want)
			}
			var want []any
			check(t, json.Unmarshal(answer.Rows[0][i], &want))
			pgtest.Equal(t, what+": rows", len(column.Values), len(want))
			for row := range min(len(want), len(column.Values)) {
				if !reflect.DeepEqual(column.Values[row], want[row]) {
					t.Errorf("%s, row %d: got %q, want %q", what, row+1, column.Values[row], want[row])
					break
				}
			}
		}
	}

	seen := map[string]bool{}
	simple := pgtest.With(dsn, "default_query_exec_mode=simple_protocol")
	for _, source := range [][2]string{{"pgtext-pgx", dsn}, {"pgtext-pq", dsn}, {"pgtext-pgx", simple}} {
		path := writeFile(t, "out.parquet", pgtest.Open(t, source[0], source[1]), opts, query)
		data, err := os.ReadFile(path)
		check(t, err)
		if !seen[string(data)] {
			seen[string(data)] = true
			files = append(files, parquetFile{Path: path, Readers: readers, check: compare})
		}
	}
	return files
}

func randomValueFiles(t *testing.T, dsn string) []parquetFile {
	o := pgtest.NewOracle(t, dsn)
	check(t, loadValues(o, 2000))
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
		list = append(list, fmt.Sprintf("%q AS %[1]s_text", typ.name))
		asText = append(asText, typ.name+"_text")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, fmt.Sprintf("%s AS %q, (ARRAY[%[1]s, NULL, lag(%[1]s) OVER ()])[1:int2 %% 4] AS %[2]s_list", values[name], name))
	}
	o.Run("CREATE TABLE typed AS SELECT " + strings.Join(list, ", ") + " FROM vals")
	// A few of the rows, again and again in no order, give the columns dictionaries.
	o.Run("CREATE TABLE repeated AS SELECT few.* FROM (TABLE typed LIMIT 40) few, generate_series(1, 50) n ORDER BY md5(n || few::text)")
	opts := export.Options{AsText: asText}
	return slices.Concat(
		filesOf(t, dsn, "TABLE typed", opts, allParquetReaders...),
		filesOf(t, dsn, "TABLE repeated", opts, allParquetReaders...),
		filesOf(t, dsn, "TABLE typed LIMIT 0", opts, allParquetReaders...),
		filesOf(t, dsn, "SELECT uuid, uuid_list, time, time_list FROM typed", export.Options{UUIDAndTimeTypes: true}, "DuckDB", "pyarrow"),
	)
}

func everyTypeFiles(t *testing.T, dsn string) []parquetFile {
	pgtest.NewOracle(t, dsn).Run(sampleTypes)
	var list, asText []string
	for i, sample := range samples {
		name := fmt.Sprint("c", i)
		list = append(list, sample+" AS "+name)
		has := func(part string) bool { return strings.Contains(sample, part) }
		switch {
		case slices.ContainsFunc([]string{"infinity", "{{"}, has):
			asText = append(asText, name)
		case !slices.ContainsFunc([]string{"[]", "ARRAY", "vector", "pg_sleep", "ev_qual", "moment"}, has):
			list = append(list, "ARRAY["+sample+", NULL] AS "+name+"_list")
		}
	}
	return filesOf(t, dsn, "SELECT "+strings.Join(list, ", "), export.Options{AsText: asText}, allParquetReaders...)
}

// DuckDB and Spark skip row groups and pages by their bounds and their dictionaries. That of "filled" fills up.
func filesWithBounds(t *testing.T, dsn string) []parquetFile {
	path := writeFile(t, "out.parquet", pgtest.Open(t, "pgtext-pgx", dsn), export.Options{Format: parquet.Format}, `
		SELECT n, CASE n WHEN 7 THEN 'NaN' ELSE n::float8 END AS f, CASE n WHEN 9 THEN repeat('z', 1000) ELSE 'a' END AS s,
			(4000000000 * (n % 2))::oid AS o, (n - 5)::numeric(20) AS d, CASE WHEN n > 500000 THEN n ELSE hashint4(n) & 7 END AS filled,
			CASE WHEN n > 1000000 THEN 'city ' || (hashint4(n) & 7) END AS city,
			CASE WHEN n % 4 = 0 THEN '-0'::float8 ELSE 1 + (hashint4(n) & 63) END AS minus_zero
		FROM (SELECT generate_series(1, 1200000) AS n) s`)
	conditions := []string{
		"f = 'NaN'", "f > 1e300", "s > 'b'", "n > 1199990", "o > 3000000000", "d < 0", "filled = 900000", "filled < 8", "city > 'b'",
		"minus_zero = 0",
	}
	want := []int{1, 1, 1, 10, 600000, 4, 1, 500000, 200000, 300000}
	compare := func(t *testing.T, reader string, got parquetReading) {
		pgtest.Equal(t, fmt.Sprintf("%s: the counts for %q", reader, conditions), fmt.Sprint(got.Counts), fmt.Sprint(want))
	}
	return []parquetFile{{Path: path, Readers: []string{"DuckDB", "Spark"}, Conditions: conditions, check: compare}}
}
