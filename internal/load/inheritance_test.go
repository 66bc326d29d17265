package load_test

import (
	"fmt"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// withAndWithoutOptionalKeys runs a test on a whole manifest, and on one with only the keys that every manifest has.
func withAndWithoutOptionalKeys(t *testing.T, ddl, rows string, test func(w *world, exportSpecs func(...export.TableSpec))) {
	for _, optional := range []bool{true, false} {
		t.Run(fmt.Sprint("optional keys: ", optional), func(t *testing.T) {
			w := newWorld(t, ddl, rows)
			test(w, func(specs ...export.TableSpec) {
				w.exportSpecs(specs...)
				if !optional {
					w.dropOptionalKeys()
				}
			})
		})
	}
}

func TestAnInheritedRowArrivesOnce(t *testing.T) {
	const ddl = "CREATE TABLE people (name text); CREATE TABLE staff () INHERITS (people); CREATE TABLE bosses () INHERITS (staff)"
	const rows = "INSERT INTO people VALUES ('Ada'); INSERT INTO bosses VALUES ('Bo')"
	withAndWithoutOptionalKeys(t, ddl, rows, func(w *world, exportSpecs func(...export.TableSpec)) {
		exportSpecs(export.TableSpec{Schema: w.schema})
		check(w, w.load(replace))
		for _, specs := range [][]export.TableSpec{
			{{Name: "people"}, {Name: "bosses"}},
			{{Schema: w.schema}, w.mask("people", "SELECT 'x' AS name FROM people")},
			{{Name: "people"}},
		} {
			exportSpecs(specs...)
			pgtest.Fails(w, w.load(replace), "those of "+w.schema+".bosses would be there twice")
		}
		pgtest.Equal(w, "rows", w.value("SELECT tableoid::regclass, * FROM people ORDER BY 2"), "people,Ada bosses,Bo")
		w.sql("TRUNCATE bosses")
		check(w, w.load(replace))
		pgtest.Equal(w, "rows", w.value("TABLE people ORDER BY 1"), "Ada Bo")
	})
}

func TestAChildOfTwoParentsIsNotLoadedTwice(t *testing.T) {
	w := newWorld(t, "CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE c () INHERITS (a, b)", "INSERT INTO c VALUES (1)")
	w.export("a", "b")
	pgtest.Fails(t, w.load(load.Options{}), "both have the rows of")
}

func TestAQueryInAPartitionsPlace(t *testing.T) {
	const ddl = `CREATE TABLE t (id int PRIMARY KEY, name text) PARTITION BY LIST (id);
		CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t DEFAULT; CREATE TABLE a (t int REFERENCES t)`
	withAndWithoutOptionalKeys(t, ddl, peopleRows+"; INSERT INTO a VALUES (1), (2)", func(w *world, exportSpecs func(...export.TableSpec)) {
		exportSpecs(export.TableSpec{Schema: w.schema}, w.mask("t2", "SELECT id, 'x' AS name FROM t2"))
		check(w, w.load(replace))
		pgtest.Equal(w, "rows", w.value("SELECT t.* FROM a JOIN t ON t.id = a.t ORDER BY 1"), "1,Ada 2,x")

		exportSpecs(export.TableSpec{Name: "t"}, export.TableSpec{Name: "t2"})
		pgtest.Fails(w, w.load(replace), "same rows in twice")
	})
}

func TestASelectedTableBringsTheQueryInItsPartitionsPlace(t *testing.T) {
	const ddl = `CREATE TABLE t (n int, name text) PARTITION BY LIST (n); CREATE TABLE other (n int);
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT`
	const rows = "INSERT INTO t VALUES (1, 'Ada'), (2, 'Bo')"
	withAndWithoutOptionalKeys(t, ddl, rows, func(w *world, exportSpecs func(...export.TableSpec)) {
		exportSpecs(export.TableSpec{Schema: w.schema}, w.mask("one", "SELECT n, 'x' AS name FROM one"), w.mask("other", "SELECT 1 AS n"))
		check(w, w.load(replace, "t"))
		pgtest.Equal(w, "rows", w.value("TABLE t ORDER BY 1"), "1,x 2,Bo")
		pgtest.Equal(w, "rows of the other table", w.value("TABLE other"), "")
	})
}
