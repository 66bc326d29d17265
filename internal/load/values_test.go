package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// refused stands for the stored text of a value that must not be loaded.
const refused = "(refused)"

// A conversion is a value of one type, and its text after a load into another.
type conversion struct{ from, value, to, want string }

// expect loads the table t, whose column v has the conversion's target type.
func (w *world) expect(c conversion) {
	w.Helper()
	w.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + c.to + ")")
	err := w.load(load.Options{})
	switch {
	case c.want == refused && err == nil:
		w.Errorf("%v was loaded as %s", c, w.value("SELECT v FROM t WHERE id = 2"))
	case c.want == refused:
		to := w.value("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'v'")
		to = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(to, `"`), `"`), `""`, `"`) // without CSV's quotes
		for _, part := range []string{`.t."v" is `, "and here " + to, ", line 3"} {
			pgtest.Fails(w, err, part)
		}
	case err != nil:
		w.Errorf("%v: %v", c, err)
	default:
		pgtest.Equal(w, fmt.Sprint(c), w.value("SELECT count(*) FROM t WHERE id = 2 AND format('%s', v) = "+sqlscan.QuoteLiteral(c.want)), "1")
	}
}

func (c conversion) rows() string {
	return fmt.Sprintf("SELECT 1 AS id, NULL AS v UNION ALL SELECT 2, %s::%s", sqlscan.QuoteLiteral(c.value), c.from)
}

func TestATablesValueIsKeptOrRefused(t *testing.T) {
	pgtest.Slow(t)
	w := newWorld(t, "CREATE TYPE mood AS ENUM ('happy'); CREATE DOMAIN cents AS numeric(12,2)", "")
	w.settings = map[string]string{"TimeZone": "Europe/Berlin"}
	for _, c := range []conversion{
		{"numeric(12,4)", "1.2345", "numeric(12,2)", refused},
		{"numeric(12,4)", "1.23", "numeric(12,2)", "1.23"},
		{"numeric", "1.5", "numeric(12,2)", "1.50"},
		{"numeric", "NaN", "float4", "NaN"},
		{"numeric", "1.2345", "cents", refused},
		{"numeric", "1.234", "money", refused},
		{"numeric[]", "{1.5,NULL}", "numeric(12,2)[]", "{1.50,NULL}"},
		{"numeric[]", "{1.555}", "numeric(12,2)[]", refused},
		{"int4", "5", "numeric(12,2)", "5.00"},
		{"int4", "-1", "oid", refused},
		{"int8", "3000000000", "int4", refused},
		{"int8", "9007199254740993", "float8", refused},
		{"float8", "0.123456789", "float4", refused},
		{"float8", "0.5", "float4", "0.5"},
		{"float8", "1e20", "numeric", "100000000000000000000"},
		{"timestamp", "2024-01-02 03:04", "date", refused},
		{"timestamp", "2024-01-02", "date", "2024-01-02"},
		{"timestamp", "2024-01-02 03:04:05.6", "timestamp(0)", refused},
		{"timestamp", "2024-01-02 03:04", "time", refused},
		{"timestamp", "2024-03-31 02:30", "timestamptz", refused},    // which the clocks skip
		{"timestamptz", "2024-10-27 02:30+02", "timestamp", refused}, // the first of two such times
		{"date", "2024-01-02", "timestamp", "2024-01-02 00:00:00"},
		{"timetz", "03:04+09", "time", refused},
		{"interval", "1 day 02:03:04", "interval day", refused},
		{"text", "abc  ", "varchar(3)", refused},
		{"text", "abcd", "varchar(3)", refused},
		{"text", "ab", "char(4)", "ab  "},
		{"text", strings.Repeat("n", 64), "name", refused},
		{"text", "ab", `"char"`, refused},
		{"text", "007", "int4", refused},
		{"text", "happy", "mood", "happy"},
		{"char(2)", "a", "char(4)", "a   "},
		{"mood", "happy", "varchar(9)", "happy"},
		{"bool", "true", "varchar(9)", "t"},
		{"json", `{"a": 1, "a": 2}`, "jsonb", refused},
		{"jsonb", `{"a": 1}`, "json", `{"a": 1}`},
		{"tsrange", "[2024-01-02 03:04,)", "daterange", refused},
	} {
		w.sql("DROP TABLE IF EXISTS t; CREATE TABLE t AS " + c.rows())
		w.exportSpecs(export.TableSpec{Name: "t", Settings: w.settings})
		w.expect(c)
	}
}

func TestAQuerysTextIsReadAsALiteral(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t ()", "")
	for _, c := range []conversion{
		{"text", "user1", "varchar(50)", "user1"},
		{"numeric", "1.5", "numeric(12,2)", "1.50"},
		{"text", "1.5", "numeric(12,2)", "1.50"},
		{"text", "1.555", "numeric(12,2)", refused},
		{"text", "007", "int4", refused},
		{"text", "2000-01-01", "timestamp", "2000-01-01 00:00:00"},
		{"text", "2000-01-01 12:00", "date", refused},
		{"text", "c4ca4238a0b923820dcc509a6f75849b", "uuid", "c4ca4238-a0b9-2382-0dcc-509a6f75849b"},
		{"json", `{"a" : 1}`, "jsonb", `{"a": 1}`},
		{"text", "{1.5}", "numeric(12,2)[]", "{1.50}"},
	} {
		w.exportSpecs(w.mask("t", c.rows()))
		w.expect(c)
	}
}

func TestEditedCellsAreCheckedEvenInEqualTypes(t *testing.T) {
	w := newWorld(t, "", "")
	w.opts.Headers = map[string]string{"v": "Value, as shown"}
	for _, c := range []conversion{
		{"numeric(12,2)", "1.2345", "numeric(12,2)", refused},
		{"numeric(12,2)", "1.5", "numeric(12,2)", "1.50"},
		{"numeric(12,2)", "hidden", "numeric(12,2)", refused},
		{"date", "2024-01-02 03:04", "date", refused},
		{"date", "hidden", "text", "hidden"},
		{"date", "01.07.2024", "date", refused},
		{"timestamptz", "01.07.2024 12:00", "timestamptz", refused},
		{"text", "01/07/2024", "timestamp", refused},
		{"date", "today", "date", refused},
		{"date", "infinity", "date", "infinity"},
		{"timestamp", "2024-07-01T12:00:00", "timestamp", "2024-07-01 12:00:00"},
		{"varchar(3)", "abc ", "varchar(3)", refused},
		{"char(3)", "a", "char(3)", "a  "},
	} {
		w.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + c.from + "); INSERT INTO t VALUES (1), (2)")
		w.opts.Edit = func(row *export.Row) error {
			if string(row.Text(0)) == "2" {
				return row.Set(1, c.value)
			}
			return nil
		}
		w.exportSpecs(export.TableSpec{Name: "t"})
		w.expect(c)
	}
}

func TestATypeThatKeptItsNameButChanged(t *testing.T) {
	const ddl = "CREATE DOMAIN price AS numeric(12,%d); CREATE TYPE pair AS (note text, amount price)"
	for _, c := range []conversion{
		{"price", "1.2345", "price", refused},
		{"price", "1.5", "price", "1.50"},
		{"price[]", "{1.2345}", "price[]", refused},
		{"pair", "(a,1.2345)", "pair", refused},
	} {
		t.Run(c.value, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf(ddl, 4), "CREATE TABLE t AS "+c.rows())
			w.exportSpecs(export.TableSpec{Name: "t"})
			w.remake(fmt.Sprintf(ddl, 2))
			w.expect(c)
			w.dropOptionalKeys()
			w.expect(c)
		})
	}
}

func TestEqualTypesNeedNoTemporaryTable(t *testing.T) {
	w := newWorld(t, `CREATE DOMAIN price AS numeric(12,2); CREATE TYPE pair AS (p price, s varchar(3));
		CREATE TABLE t (a numeric(12,2), b price, c pair[], d timestamp(0))`, "INSERT INTO t VALUES (1, 2, NULL, now())")
	w.export()
	w.becomeRole()
	// The privilege belongs to a database, so the target is one of its own.
	admin := pgtest.NewOracle(t, pgtest.ServerDSN())
	admin.Run("CREATE DATABASE " + w.role + " TEMPLATE template0")
	defer admin.Run("DROP DATABASE " + w.role + " (FORCE)")
	w.dsn = pgtest.InDatabase(t, w.role)
	target := pgtest.NewOracle(t, w.dsn)
	target.Run(fmt.Sprintf(`CREATE SCHEMA %s AUTHORIZATION %s; REVOKE TEMPORARY ON DATABASE %[2]s FROM PUBLIC;
		SET ROLE %[2]s; SET search_path = %[1]s; %[3]s`, w.schema, w.role, w.ddl))
	check(t, w.load(load.Options{}))
	target.Run("ALTER TABLE t ALTER a TYPE numeric(12,1)")
	pgtest.Fails(t, w.load(load.Options{Truncate: true}), "needs a temporary table")
}

func TestTheServersEchoOfACellIsShort(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (v text)", "INSERT INTO t VALUES (repeat('é', 1000000))")
	w.export()
	for _, ddl := range []string{"CREATE TABLE t (v int)", "CREATE TABLE t (v text CHECK (v::uuid IS NULL))"} {
		w.remake(ddl)
		err := w.load(load.Options{})
		pgtest.Fails(t, err, "bytes left out")
		if err != nil && len(err.Error()) > 2000 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	}
}
