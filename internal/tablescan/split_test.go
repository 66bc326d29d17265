package tablescan_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// foreign makes a foreign table with the IDs 9001 to 9003. It needs no second server.
func (w *world) foreign(name string) {
	// The extension lives in one schema of the database, so the test declares the wrapper in its own.
	w.Run(fmt.Sprintf(`CREATE FUNCTION handler() RETURNS fdw_handler AS 'file_fdw', 'file_fdw_handler' LANGUAGE C;
		CREATE FOREIGN DATA WRAPPER %[1]s HANDLER handler; CREATE SERVER %[1]s FOREIGN DATA WRAPPER %[1]s;
		CREATE FOREIGN TABLE %[2]s (id int, filler text) SERVER %[1]s
		OPTIONS (program 'echo 9001,a && echo 9002,b && echo 9003,c', format 'csv')`, w.schema, name))
}

// shards returns what two shards of a spec give together, and calls between after the first.
func (w *world) shards(spec export.TableSpec, between func()) string {
	w.Helper()
	all := ""
	for spec.Shard, spec.Shards = 1, 2; spec.Shard <= spec.Shards; spec.Shard++ {
		text, _, err := w.try(spec, nil)
		check(w.T, err)
		if all += text; between != nil {
			between()
			between = nil
		}
	}
	return sorted(all)
}

func TestForeignTablesAreReadWhole(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		w.Run(parted)
		w.foreign("far")
		local := w.rowsOf("TABLE parted")
		attach := func() { w.Run("ALTER TABLE parted ATTACH PARTITION far FOR VALUES FROM (9000) TO (9999)") }
		// The later shards see a plan with a foreign scan, and must still split as the first did.
		pgtest.Same(w.T, "shards", w.shards(export.TableSpec{Name: "parted", Snapshot: w.hold("parted")}, attach), local)

		for _, name := range []string{"far", "parted"} {
			want := w.rowsOf("TABLE " + name)
			w.says("Serial", w.gives(want, export.TableSpec{Name: name, Jobs: 3}, nil).Serial, "not all in ordinary local tables")
			id := w.hold(name)
			w.gives(want, export.TableSpec{Name: name, Snapshot: id, Shard: 1, Shards: 2}, nil)
			w.gives("", export.TableSpec{Name: name, Snapshot: id, Shard: 2, Shards: 2}, nil)
		}
	})
}

func TestColumnPrivileges(t *testing.T) {
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN")
		w.Run(parted + "GRANT SELECT (id) ON parted TO " + role + "; CREATE VIEW ids AS SELECT id FROM parted; ALTER VIEW ids OWNER TO " + role)
		w.logInAs(role)
		want, spec := w.rowsOf("SELECT id FROM parted"), export.TableSpec{Name: "parted", Columns: []string{"id"}, Jobs: 2}
		w.says("Serial", w.gives(want, spec, nil).Serial, "needs the SELECT privilege on the whole table")
		w.refuses("permission denied", export.TableSpec{Name: "parted"})

		spec.Snapshot = w.hold("parted", "ids")
		pgtest.Same(w.T, "shards", w.shards(spec, nil), want)
		w.gives(want, export.TableSpec{Name: "ids", Snapshot: spec.Snapshot}, nil)
		// Shard 1 has given all the rows, and shard 2 could now give its share again.
		w.Run("GRANT SELECT ON parted TO " + role)
		spec.Shard, spec.Shards = 2, 2
		w.refuses("privileges on "+w.schema+".parted have changed", spec)
	})
}

// Shards that are run by different releases must add up, so each has fixed pages.
func TestShardsKeepTheirPages(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(parted + "CREATE TABLE t AS " + rows)
		for _, name := range []string{"t", "parted"} {
			id := w.hold(name)
			for shard := range 2 {
				want := w.rowsOf(fmt.Sprintf("SELECT * FROM %s WHERE (ctid::text::point)[0]::int / 128 %% 2 = %d", name, shard))
				pgtest.Equal(t, "the shard has rows", want != "", true)
				w.gives(want, export.TableSpec{Name: name, Snapshot: id, Shard: shard + 1, Shards: 2, Jobs: 2}, nil)
			}
		}
	})
}

func TestParentsPrivilegesAndRowSecurityHold(t *testing.T) {
	eachDriver(t, func(w *world) {
		role := w.newRole("")
		w.Run(parted + `CREATE TABLE tenants AS SELECT 1 AS n UNION SELECT 2; ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
			CREATE POLICY own ON parted USING (id % 3 = (SELECT n FROM tenants WHERE n::text = current_setting('app.tenant')));
			GRANT SELECT ON parted, tenants TO ` + role)
		w.alike = true
		spec := export.TableSpec{Name: "parted", Jobs: 3, Settings: map[string]string{"role": role, "app.tenant": "2"}}
		stats := w.gives(w.rowsOf("SELECT * FROM parted WHERE id % 3 = 2"), spec, func() { w.awaitReaders("parted", 3) })
		pgtest.Equal(w.T, "Serial", stats.Serial, "")
		spec.Name = "low"
		w.refuses("permission denied", spec)
	})
}

func TestManySmallPartitionsAreDealtOutWhole(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		role := w.newRole("")
		w.Run(`CREATE TABLE t (id int, note text) PARTITION BY LIST (id); CREATE TABLE odd (note text, id int); ALTER TABLE t ATTACH PARTITION odd DEFAULT;
			DO $$BEGIN FOR i IN 1..149 LOOP EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', i); END LOOP; END$$;
			INSERT INTO t SELECT generate_series(1, 150), 'x'; GRANT SELECT ON t TO ` + role)
		want, spec := w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2}
		pgtest.Equal(t, "Serial", w.gives(want, spec, func() { w.awaitReaders("t", 2) }).Serial, "")
		pgtest.Equal(t, "with an exclusion", w.counts(w.tables(export.Options{}, export.TableSpec{Name: "t", Jobs: 2, Exclude: []string{"t1?"}})), "t:140")

		spec.Settings = map[string]string{"role": role}
		w.says("Serial without the partitions' privileges", w.gives(want, spec, nil).Serial, "150 partitions")
		w.Run("GRANT SELECT ON ALL TABLES IN SCHEMA " + w.schema + " TO " + role)
		pgtest.Equal(t, "Serial with them", w.gives(want, spec, nil).Serial, "")
		w.Run("ALTER TABLE t7 ENABLE ROW LEVEL SECURITY")
		w.says("Serial with a partition's own policy", w.gives(want, spec, nil).Serial, "150 partitions")
		pgtest.Same(t, "shards", w.shards(export.TableSpec{Name: "t", Snapshot: w.hold("t")}, nil), want)
	})
}

func TestTemporaryTableStaysOnItsConnection(t *testing.T) {
	inWorld(t, func(w *world) {
		pgtest.Exec(t, w.db, "CREATE TEMP TABLE t AS "+rows) // on the pool's only connection
		w.says("Notice", w.gives(w.rowsOf(rows), export.TableSpec{Name: "t", Jobs: 2}, nil).Notice, "temporary")

		// Another connection would find no rows in its ranges of the child.
		pgtest.Exec(t, w.db, "CREATE TABLE parent (LIKE t); ALTER TABLE t INHERIT parent")
		w.says("Notice for a child", w.gives(w.rowsOf(rows), export.TableSpec{Name: "parent", Jobs: 2}, nil).Notice, "temporary")
	})
}

func TestAnotherSessionsTemporaryTableChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS " + rows + "; CREATE TEMP TABLE id ()")
		pgtest.Equal(t, "Serial", w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Where: "id > 0", Jobs: 2}, nil).Serial, "")
	})
}

func TestErrorsPointIntoTheFilter(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run(`CREATE TABLE "tëst" AS SELECT 1 AS "né", now() AS at`)
		for where, want := range map[string]int{`"né" = = 1`: 8, "nothing > 1": 1, `"né" >`: 7, "true\nAND at > 'x'": 15, `1 / ("né" - 1) = 0`: 0} {
			_, err := export.Table(ctx, io.Discard, w.db, export.Options{}, export.TableSpec{Name: `"tëst"`, Where: where, Jobs: 2})
			got := 0
			if e, ok := errors.AsType[*servererror.WhereError](err); ok && e.Where == where {
				got = e.Position
			}
			pgtest.Equal(w.T, "the position in "+where, got, want)
			var server interface{ SQLState() string }
			pgtest.Equal(w.T, "the server's error is kept", errors.As(err, &server), true)
		}
		_, err := export.Table(ctx, io.Discard, w.db, export.Options{}, export.TableSpec{Name: `"tëst"`, Columns: []string{"no"}, Where: "true"})
		pgtest.Fails(w.T, err, "does not exist")
		pgtest.Equal(w.T, "a bad column is blamed on the filter", errors.As(err, new(*servererror.WhereError)), false)
	})
}
