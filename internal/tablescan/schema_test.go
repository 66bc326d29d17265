package tablescan_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func filtered(f feed) (marks []bool) {
	for _, table := range f.Tables {
		marks = append(marks, table.Filtered)
	}
	return marks
}

func TestSchemaRefusesRowSecurityUnlessAsked(t *testing.T) {
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN IN ROLE pg_read_all_data")
		w.Run(`CREATE TABLE notes AS SELECT 1 AS n; CREATE TABLE open AS TABLE notes; CREATE TABLE secrets AS TABLE notes;
			ALTER TABLE notes ENABLE ROW LEVEL SECURITY; ALTER TABLE secrets ENABLE ROW LEVEL SECURITY`)
		spec := export.TableSpec{Schema: w.schema}
		pgtest.Equal(w.T, "the owner's marks", fmt.Sprint(filtered(w.tables(export.Options{}, spec))), "[false false false]")

		w.logInAs(role)
		for _, spec.Settings = range []map[string]string{nil, {"row_security": "off"}} {
			dir := w.TempDir()
			_, err := w.tryTables(dir, export.Options{}, spec)
			pgtest.Fails(w.T, err, fmt.Sprintf("row security would filter %[1]s.notes, %[1]s.secrets:", w.schema))
			files, _ := os.ReadDir(dir)
			pgtest.Equal(w.T, "files written", len(files), 0)
		}
		spec.Settings = map[string]string{"Row_Security": "true"}
		f := w.tables(export.Options{}, spec)
		pgtest.Equal(w.T, "with row_security", fmt.Sprint(w.counts(f), filtered(f)), "notes:0 open:1 secrets:0[true false true]")
		f = w.tables(export.Options{}, export.TableSpec{Name: "notes"}, export.TableSpec{Name: "open", Where: "n > 0"})
		pgtest.Equal(w.T, "named tables", fmt.Sprint(w.counts(f), filtered(f)), "notes:0 open:1[true true]")
		f = w.tables(export.Options{}, export.TableSpec{Name: "open", Snapshot: w.hold("open"), Shard: 1, Shards: 2})
		pgtest.Equal(w.T, "a shard is marked", f.Tables[0].Filtered, true)
	})
}

func TestAllTablesWithoutGrantsAreNamed(t *testing.T) {
	inWorld(t, func(w *world) {
		role, closed := w.newRole("LOGIN"), w.newSchema()
		w.Run(fmt.Sprintf(`CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE c (n int, m int); CREATE TABLE %[2]s.d (n int);
			GRANT SELECT ON b, %[2]s.d TO %[1]s; GRANT SELECT (n) ON c TO %[1]s`, role, closed))
		w.logInAs(role)
		_, err := w.tryTables(t.TempDir(), export.Options{}, export.TableSpec{Schema: w.schema}, export.TableSpec{Schema: closed})
		pgtest.Fails(t, err, fmt.Sprintf("permission denied for %[1]s.a, %[1]s.c, %[2]s.d:", w.schema, closed))
	})
}

func TestSchemaPrintsValuesThatLoadBack(t *testing.T) {
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN IN ROLE pg_read_all_data")
		w.Run(fmt.Sprintf(`CREATE TABLE t AS SELECT 16777216::real AS r, 0.1::float8 + 0.2 AS f, '-1 day 2 hours'::interval AS i, '2024-02-01'::date AS d;
			ALTER ROLE %[1]s SET extra_float_digits = 0; ALTER ROLE %[1]s SET IntervalStyle = sql_standard; ALTER ROLE %[1]s SET DateStyle = 'SQL, DMY'`, role))
		w.logInAs(role)
		spec, order := export.TableSpec{Schema: w.schema, Where: "d = '01/02/2024'"}, "DMY"
		if strings.HasSuffix(w.driver, "pq") { // lib/pq asks for its own style when it connects
			spec.Where, order = "", "MDY"
		}
		f := w.tables(export.Options{}, spec)
		pgtest.Equal(w.T, "the row", w.read(f, f.Tables[0]), "1.6777216e+07,0.30000000000000004,-1 days +02:00:00,2024-02-01\n")
		for name, want := range map[string]string{"DateStyle": "ISO, " + order, "IntervalStyle": "postgres", "extra_float_digits": "3", "bytea_output": "hex"} {
			pgtest.Equal(w.T, "the manifest's "+name, f.Settings[name], want)
		}
		pgtest.Equal(w.T, "the manifest has lc_monetary", f.Settings["lc_monetary"] != "", true)

		spec.Settings, spec.Columns = map[string]string{"extra_float_digits": "0"}, []string{"f"}
		f = w.tables(export.Options{}, spec)
		pgtest.Equal(w.T, "with the user's value", w.read(f, f.Tables[0])+f.Settings["extra_float_digits"], "0.3\n0")
	})
}

func TestExtensionsTablesAreLeftToTheExtension(t *testing.T) {
	inWorld(t, func(w *world) {
		// Only an extension's script may declare a configuration table, so the test writes the catalog itself.
		w.Run(`CREATE EXTENSION tcn; CREATE TABLE internal AS SELECT 1 AS n; CREATE TABLE mine AS TABLE internal;
			CREATE TABLE config AS SELECT generate_series(1, 5) AS n; CREATE TABLE whole AS TABLE config;
			ALTER EXTENSION tcn ADD TABLE internal; ALTER EXTENSION tcn ADD TABLE config; ALTER EXTENSION tcn ADD TABLE whole;
			UPDATE pg_extension SET extconfig = ARRAY['config', 'whole']::regclass[]::oid[], extcondition = ARRAY['WHERE n = 1 OR n > 3', '']
			WHERE extname = 'tcn'`)
		f := w.tables(export.Options{}, export.TableSpec{Schema: w.schema})
		pgtest.Equal(t, "the schema", fmt.Sprint(w.counts(f), filtered(f)), "config:3 mine:1 whole:5[true false false]")
		f = w.tables(export.Options{}, export.TableSpec{Schema: w.schema, Where: "n > 1"}, export.TableSpec{Name: "internal"})
		pgtest.Equal(t, "with a filter and a name", w.counts(f), "config:2 mine:0 whole:4 internal:1")
	})
}

func TestManifestsSnapshotTellsWhichRowsAreNew(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t (n int, xid xid8 DEFAULT pg_current_xact_id()); CREATE VIEW v AS TABLE t")
		slow := pgtest.NewOracle(w.T, w.dsn)
		slow.Run("BEGIN; INSERT INTO t VALUES (1)")
		w.Run("INSERT INTO t VALUES (2)")
		spec := export.TableSpec{Name: "v", Columns: []string{"n"}}
		first := w.tables(export.Options{}, spec)
		slow.Run("COMMIT; INSERT INTO t VALUES (3)")
		spec.Where, spec.Args = "NOT pg_visible_in_snapshot(xid, $1::text::pg_snapshot)", []any{first.Snapshot}
		second := w.tables(export.Options{}, spec)
		pgtest.Equal(w.T, "the two runs", w.read(first, first.Tables[0])+"|"+w.read(second, second.Tables[0]), "2\n|1\n3\n")
	})
}
