package tablescan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// contents lists the tables with their columns and rows, without the test's schema.
func (w *world) contents(f feed) string {
	var list []string
	for _, table := range f.Tables {
		var names []string
		for _, c := range table.Columns {
			names = append(names, c.Name)
		}
		list = append(list, fmt.Sprint(strings.TrimPrefix(table.Name, w.schema+"."), names, strings.Fields(sorted(w.read(f, table)))))
	}
	return strings.Join(list, " ")
}

func TestMaskingFailsClosed(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		w.Run(`CREATE TABLE people (id int, secret text); CREATE TABLE staff (pay int) INHERITS (people);
			INSERT INTO people VALUES (1, 's'); INSERT INTO staff VALUES (2, 's', 9);
			CREATE TABLE visits (id int, ip text) PARTITION BY LIST (id); CREATE TABLE v1 PARTITION OF visits FOR VALUES IN (1);
			CREATE TABLE v2 PARTITION OF visits FOR VALUES IN (2); INSERT INTO visits VALUES (1, 'a'), (2, 'b')`)
		schema, s := export.TableSpec{Schema: w.schema}, w.schema+"."
		without := func(spec export.TableSpec, patterns ...string) export.TableSpec {
			spec.ExcludeColumns = patterns
			return spec
		}
		table := func(name string) export.TableSpec { return export.TableSpec{Name: name} }
		query := func(name, sql string) export.TableSpec { return export.TableSpec{Name: name, Query: sql} }
		const people, staff, visits = "people[id secret] [1,s]", "staff[id secret pay] [2,s,9]", "visits[id ip] [1,a 2,b]"
		for _, c := range []struct {
			specs specs
			want  string
		}{
			{specs{query(`"Top 1"`, "SELECT 1 AS n; -- the end"), table("v1"), query("Per-Day", "VALUES (2)")}, `"Top 1"[n] [1] v1[id ip] [1,a] "per-day"[column1] [2]`},
			{specs{schema, query(s+"people", "SELECT id FROM people")}, "people[id] [1 2] " + visits},
			{specs{query(s+"people", "SELECT id FROM ONLY people"), schema, query(s+"staff", "SELECT pay FROM staff")}, "people[id] [1] staff[pay] [9] " + visits},
			{specs{table("people"), query(s+"staff", "SELECT id FROM staff")}, people + " staff[id] [2]"},
			{specs{table("visits"), query(s+"VISITS", "SELECT id FROM visits")}, "visits[id] [1 2]"},
			{specs{schema, query(s+"v2", "SELECT id FROM v2")}, people + " " + staff + " visits[id ip] [1,a] v2[id] [2]"},
			{specs{without(schema, "people.secret", s+"v1.i[p]")}, "people[id] [1] staff[id pay] [2,9] visits[id] [1 2]"},
			{specs{without(schema, "staff.secret")}, people + " staff[id pay] [2,9] " + visits},
			{specs{table("people"), without(table("v1"), "staff.secret", "visits.ip")}, "people[id] [1 2] v1[id] [1]"},
			{specs{without(query(s+"people", "SELECT id FROM people"), "*.secret")}, "people[id] [1 2]"},
		} {
			w.writes(c.want, c.specs...)
		}
		for _, c := range []struct {
			specs specs
			cause string
		}{
			{specs{without(schema, "ip", "*.secert")}, "*.secert"},
			{specs{without(table("visits"), "secret")}, "matches secret"},
			{specs{without(schema, "a.b.c.d")}, "a.b.c.d"},
			{specs{without(schema, "secret"), query("report", "TABLE people")}, "the query report returns the column secret"},
			{specs{without(schema, "people.secret"), query(s+"staff", "TABLE staff")}, "returns the column secret, which people.secret excludes"},
			{specs{schema, query(s+"poeple", "SELECT 1")}, "no table " + s + "poeple for the query"},
			{specs{schema, query("people", "SELECT 1")}, "name it " + s + "people to take"},
			{specs{schema, query("v1", "SELECT 1")}, "name it " + s + "v1 to take"},
			{specs{schema, query(`"`+s+`People"`, "SELECT 1")}, "name it " + s + "people to take"},
			{specs{table("v1"), query(s+"visits", "SELECT 1")}, s + "v1 has rows of " + s + "visits"},
			{specs{query("q", "SELECT 1"), query("Q", "SELECT 2")}, "selected twice"},
			{specs{query("q", "SELECT 1; TABLE people")}, "must be one SELECT"},
			{specs{query("q", "DELETE FROM people RETURNING *")}, "must be one SELECT"},
			{specs{query("q", " ")}, "must be one SELECT"},
			{specs{query("q", "SELECT $1")}, "takes 1 parameters"},
			{specs{{Name: "q", Query: "SELECT 1", Where: "true"}}, "its own columns and filter"},
		} {
			w.refusesSpecs(c.cause, c.specs...)
		}
		_, err := w.tryTables(w.TempDir(), export.Options{}, query("q", "WITH d AS (DELETE FROM people RETURNING *) TABLE d"))
		pgtest.Fails(w.T, err, "top level")
		w.says("Notice", w.tables(export.Options{}, schema, query(s+"people", "SELECT 1")).Stats.Notice, s+"staff is left out")
		w.gives("1\n2\n", without(table("people"), "secret"), nil)
	})
}

func TestQueriesShareTheSnapshotAndTheConnections(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t AS SELECT 1.5::numeric(4,1) AS n")
		id := w.hold("t")
		w.Run("DELETE FROM t; SELECT pg_advisory_lock(hashtext(current_schema()))")
		const waiting = "SELECT n, $1::int AS n FROM t, pg_advisory_xact_lock_shared(hashtext(current_schema()))"
		w.alike = true
		done := make(chan error)
		var f feed
		go func() {
			var err error
			f, err = w.tryTables(w.TempDir(), export.Options{},
				export.TableSpec{Name: "a", Query: waiting, Args: []any{1}, Snapshot: id, Jobs: 2}, export.TableSpec{Name: "b", Query: waiting, Args: []any{2}})
			done <- err
		}()
		w.await("SELECT count(*) = 2 FROM pg_locks WHERE NOT granted AND pid IN (SELECT pid FROM pg_locks WHERE relation = 't'::regclass)")
		w.Run("SELECT pg_advisory_unlock_all()")
		check(w.T, <-done)
		pgtest.Equal(w.T, "the rows", w.contents(f), "a[n n] [1.5,1] b[n n] [1.5,2]")
		columns := f.Tables[0].Columns
		pgtest.Equal(w.T, "the types", columns[0].Type+" "+columns[1].Type, "numeric(4,1) integer")
		pgtest.Equal(w.T, "a query's column may be NULL", columns[0].Nullable, nil)
		pgtest.Same(w.T, "shards", w.shards(export.TableSpec{Name: "q", Query: "TABLE t", Snapshot: id}, nil), "1.5\n")

		f = w.tables(export.Options{}, export.TableSpec{Name: "a", Query: "SELECT set_config('extra_float_digits', '-14', true)"},
			export.TableSpec{Name: "b", Query: "SELECT 0.25::float8"})
		pgtest.Equal(w.T, "after a query that sets a setting", w.read(f, f.Tables[1]), "0.25\n")
	})
}

func TestQueryFailsIfItsTableHasChanged(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS SELECT 1 AS n")
		id := w.holdWithoutLocks()
		w.Run("TRUNCATE t")
		w.refuses("t has been truncated", export.TableSpec{Name: "q", Query: "TABLE t", Snapshot: id})
	})
}

func TestErrorsPointIntoTheQuery(t *testing.T) {
	eachDriver(t, func(w *world) {
		const query = "SELECT 'é',\n nothing;"
		_, _, err := w.try(export.TableSpec{Name: "q", Query: query}, nil)
		e, ok := errors.AsType[*servererror.WhereError](err)
		pgtest.Equal(w.T, fmt.Sprint("the place of ", err), ok && e.Where == query && e.Position == 14, true)
	})
}
