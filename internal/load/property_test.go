package load_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var awkwardTexts = []string{"", " ", `\.`, `\N`, "nil", "a,b;c|d", `"'`, "x\r\ny\n", "\\", "\t", "größe ☃", "NULL"}

// samples has values of every built-in type that a table can hold and a user would, and of a user's own types.
var samples = map[string][]string{
	"bool": {"t", "f"}, "int2": {"-32768"}, "int4": {"0", "2147483647"}, "int8": {"-9223372036854775808"}, "oid": {"4294967295"},
	"float4": {"16777216", "NaN", "1e-45", "-0"}, "float8": {"0.30000000000000004", "-Infinity", "5e-324"},
	"numeric": {"NaN", "1.10", "-1e-40"}, "numeric(12,2)": {"5"}, "money": {"-1234.56"},
	"text": awkwardTexts, "varchar(20)": awkwardTexts, "char(12)": awkwardTexts, "name": awkwardTexts, `"char"`: {"a", ","},
	"bytea": {`\x`, `\x005c2e0a22ff`}, "uuid": {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, "bit(3)": {"101"}, "varbit": {"", "10"},
	"date": {"2003-01-02", "0044-03-15 BC", "infinity"}, "time": {"24:00", "01:02:03.000004"}, "timetz": {"01:02+05:30:15"},
	"timestamp": {"2003-01-02 03:04:05.678", "-infinity"}, "timestamptz": {"2024-11-03 05:30Z", "2024-11-03 06:30Z", "1800-01-02 00:00Z"},
	"interval": {"-1 day -2 hours", "1 year -2 mons 3 days -00:00:00.5"},
	"json":     {"{\"a\": 1,\n \"a\": \"\\\\\"}", "null"}, "jsonb": {`{"é": ["\n", 1.50]}`}, "jsonpath": {`$.a[*] ? (@ == "x")`},
	"inet": {"::1/64"}, "cidr": {"10.0.0.0/8"}, "macaddr": {"08:00:2b:01:02:03"}, "macaddr8": {"08:00:2b:01:02:03:04:05"},
	"point": {"(0.1,0.30000000000000004)"}, "line": {"{1,2,3}"}, "lseg": {"[(0,0),(1,1)]"}, "box": {"(1,1),(0,0)"},
	"path": {"[(0,0),(1,1)]"}, "polygon": {"((0,0),(1,1),(1,0))"}, "circle": {"<(0,0),0.1>"},
	"tsvector": {`'a''b':1A c`}, "tsquery": {"a & !b"}, "pg_lsn": {"16/B374D848"}, "pg_snapshot": {"10:20:14"}, "xid8": {"7"}, "tid": {"(1,2)"},
	"regtype": {"mood"}, "int4range": {"empty", "[1,)"}, "int8range": {"(1,5]"}, "numrange": {"(1.0,2.00]"}, "daterange": {"[2003-01-02,2003-02-01)"},
	"tsrange": {"(,2003-01-02]"}, "tstzrange": {"[2003-01-02 00:00Z,infinity)"}, "datemultirange": {"{}", "{[2003-01-02,2003-02-01)}"},
	"mood": {"so, so", ""}, "pair": {`("a ""b""",2003-01-02)`, "(,)"}, "positive": {"1"},
}

const ownTypes = `CREATE TYPE mood AS ENUM ('so, so', ''); CREATE TYPE pair AS (s text, d date); CREATE DOMAIN positive AS int CHECK (VALUE > 0);`

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// randomSchema deals the types out to tables whose keys lead anywhere, so to themselves and in cycles too.
func randomSchema(r *rand.Rand, types []string) (ddl, rows string, tables []string) {
	const nTables, nRows = 5, 5
	name := func(i int) string {
		return sqlscan.QuoteName(fmt.Sprint(oneOf(r, "t", "Order", "a.b", `q"; --`, "two\nlines", "é, ü", "{part}", "../", `\.`), i))
	}
	for i := range nTables {
		tables = append(tables, name(i))
	}
	r.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
	var keys string
	for i, table := range tables {
		columns := []string{"id " + oneOf(r, "serial", "int GENERATED ALWAYS AS IDENTITY", "int8") + " PRIMARY KEY"}
		values := make([]string, nRows)
		add := func(definition string, value func() string) string {
			column := name(len(columns))
			columns = append(columns, column+" "+definition)
			for row := range values {
				values[row] += ", " + value()
			}
			return column
		}
		for range r.IntN(3) {
			column := add("int NOT NULL", func() string { return fmt.Sprint(1 + r.IntN(nRows)) })
			keys += fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s %s;", table, column, oneOf(r, tables...), oneOf(r, "", "", "DEFERRABLE", "INITIALLY DEFERRED"))
		}
		add("text GENERATED ALWAYS AS (id::text || E',\"\\n') STORED", func() string { return "DEFAULT" })
		for _, typ := range types[i*len(types)/nTables : (i+1)*len(types)/nTables] {
			sample := func() string {
				if r.IntN(5) == 0 {
					return "NULL::" + typ
				}
				return sqlscan.QuoteLiteral(oneOf(r, samples[typ]...)) + "::" + typ
			}
			add(typ, sample)
			add(typ+"[]", func() string { return "ARRAY[" + sample() + ", " + sample() + "]" })
		}
		if ddl += fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(columns, ", ")); r.IntN(4) == 0 {
			ddl += fmt.Sprintf(" PARTITION BY LIST (id); CREATE TABLE low%d PARTITION OF %s FOR VALUES IN (1, 2); CREATE TABLE rest%[1]d PARTITION OF %[2]s DEFAULT", i, table)
		}
		ddl += ";"
		for row, list := range values {
			rows += fmt.Sprintf("INSERT INTO %s OVERRIDING SYSTEM VALUE VALUES (%d%s);", table, row+1, list)
		}
	}
	return ownTypes + ddl + keys, "SET session_replication_role = replica;" + rows + "RESET session_replication_role", tables
}

func TestRandomSchemasArriveEqual(t *testing.T) {
	pgtest.Slow(t)
	admin, database := pgtest.NewOracle(t, pgtest.ServerDSN()), fmt.Sprint("load_target_", os.Getpid())
	admin.Run("CREATE DATABASE " + database + " TEMPLATE template0")
	t.Cleanup(func() { admin.Run("DROP DATABASE " + database + " (FORCE)") })
	for _, setting := range []string{"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Tokyo'", "extra_float_digits = -3",
		"array_nulls = off", "client_encoding = LATIN1", "default_transaction_isolation = serializable"} {
		admin.Run("ALTER DATABASE " + database + " SET " + setting)
	}
	if pgtest.HasBackslashEscapes(t) {
		admin.Run("ALTER DATABASE " + database + " SET standard_conforming_strings = off")
		admin.Run("ALTER DATABASE " + database + " SET escape_string_warning = off")
	}
	const plain = `SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET extra_float_digits = 3;
		SET standard_conforming_strings = on; SET client_encoding = UTF8`
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 21))
			ddl, rows, tables := randomSchema(r, slices.Sorted(maps.Keys(samples)))
			w := newWorld(t, ddl, rows)
			target := pgtest.NewOracle(t, pgtest.InDatabase(t, database))
			contents := func(o pgtest.Oracle) (text string) {
				for _, table := range tables {
					text += o.CSV("TABLE " + table + " ORDER BY id")
				}
				return text
			}
			w.sql(plain)
			want := contents(w.Oracle)

			w.files.Pattern += oneOf(r, "", ".gz", ".zst")
			w.files.MaxRows = r.Int64N(4)
			w.settings = map[string]string{"TimeZone": "America/New_York", "bytea_output": oneOf(r, "hex", "escape")}
			w.opts = oneOf(r, export.Options{}, export.Options{Format: export.Text}, export.Options{Format: export.Text, Delimiter: '|', Null: new("nil?")},
				export.Options{Delimiter: ';', Quote: '\'', Escape: '\\', Null: new("nil")}, export.Options{ForceQuoteAll: true})
			w.opts.Header = r.IntN(2) == 0
			if seed%2 == 0 {
				w.export()
			} else {
				w.export(tables...)
			}

			target.Run(plain)
			target.Run(fmt.Sprintf("CREATE SCHEMA %s; SET search_path = %[1]s; %s", w.schema, ddl))
			check(t, loadInto(t.Context(), pgtest.InDatabase(t, database), w.files.Manifest, load.Options{}))
			pgtest.Same(t, "rows", contents(target), want)
			pgtest.Same(t, "constraints", (&world{Oracle: target}).definitions(), w.definitions())
		})
	}
}
