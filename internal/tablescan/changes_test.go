package tablescan_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func swapSchemas(a, b string) string {
	return fmt.Sprintf("ALTER SCHEMA %[1]s RENAME TO %[1]s_old; ALTER SCHEMA %[2]s RENAME TO %[1]s; ALTER SCHEMA %[1]s_old RENAME TO %[2]s", a, b)
}

func TestSchemasAreSwapped(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		live, next := w.newSchema(), w.newSchema()
		w.Run(fmt.Sprintf("CREATE TABLE %s.t AS %s; CREATE TABLE %s.t AS SELECT id, translate(filler, 'x', 'y') filler FROM %[1]s.t", live, rows, next))
		swap, name := func() { w.Run(swapSchemas(live, next)) }, live+".t"
		want := w.rowsOf("TABLE " + name)

		// A connection learns of the swap only when it takes a new lock, so one that has started may never notice.
		got, _, err := w.try(export.TableSpec{Name: name, Jobs: 2}, swap)
		if err == nil {
			pgtest.Same(w.T, "the rows", got, want)
		} else {
			pgtest.Fails(w.T, err, "renamed")
		}
		pgtest.Equal(w.T, "rows of the other table were written", strings.Contains(got, "y"), false)
		swap()

		// This filter takes a new lock in the first range.
		w.Run("CREATE TABLE other (); CREATE FUNCTION slowly(id int) RETURNS bool LANGUAGE plpgsql AS " +
			"'BEGIN IF id = 1 THEN PERFORM pg_advisory_xact_lock_shared(hashtext(current_schema())); PERFORM FROM other; END IF; RETURN true; END'")
		w.Run("SELECT pg_advisory_lock(hashtext(current_schema()))")
		failed := make(chan error)
		go func() {
			_, err := export.TableFiles(ctx, []string{w.TempDir() + "/1", w.TempDir() + "/2"}, w.db, export.Options{},
				export.TableSpec{Name: name, Where: "slowly(id)", Jobs: 1, AlikeConnections: true})
			failed <- err
		}()
		w.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pid IN (SELECT pid FROM pg_locks WHERE relation = '" + name + "'::regclass)")
		swap()
		w.Run("SELECT pg_advisory_unlock_all()")
		pgtest.Fails(w.T, <-failed, "another table has its name")
		swap()

		w.gives(want, export.TableSpec{Name: name}, swap) // one query reads one table
		swap()
		id := w.hold(name)
		swap()
		w.refuses("renamed since the snapshot", export.TableSpec{Name: name, Snapshot: id, Shard: 2, Shards: 2})
	})
}

// The schemas have their names back before any check can look.
func TestSchemasAreSwappedAndSwappedBack(t *testing.T) {
	eachDriver(t, func(w *world) {
		live, next := w.newSchema(), w.newSchema()
		// A connection learns of a swap when it takes a new lock, as on these indexes.
		w.Run(fmt.Sprintf(`CREATE TABLE %[1]s.t AS SELECT 1 AS n; CREATE TABLE %[2]s.t AS SELECT 2 AS n;
			CREATE TABLE first AS SELECT generate_series(1, 300) AS n; CREATE TABLE second AS SELECT generate_series(1, 2) AS n;
			CREATE INDEX ON second (n); CREATE INDEX ON %[1]s.t (n)`, live, next))
		for _, c := range []struct {
			specs []export.TableSpec
			want  string
		}{
			{[]export.TableSpec{{Schema: live}, {Schema: next}}, "another table has its name"},
			{[]export.TableSpec{{Schema: live}}, "may have been renamed"},
			{[]export.TableSpec{{Name: "second", Where: "n IN (TABLE " + live + ".t)"}}, "may have been renamed"},
			{[]export.TableSpec{{Name: "second", Where: "n IN (TABLE " + live + ".t)"}, {Schema: next}}, "renamed"},
		} {
			swaps := 0
			opts := export.Options{Progress: func(p export.Progress) {
				if p.Rows == 300 && swaps == 0 || p.Rows > 300 && swaps == 1 {
					swaps++
					w.Run(swapSchemas(live, next))
				}
			}}
			_, err := w.tryTables(w.TempDir(), opts, append(c.specs, export.TableSpec{Name: "first", Where: "true"})...) // which is sent by itself
			pgtest.Fails(w.T, err, c.want)
			if swaps == 1 {
				w.Run(swapSchemas(live, next))
			}
		}
	})
}

func TestEachRangeRefusesAnotherTableWhateverItsRowsAndPlan(t *testing.T) {
	eachDriver(t, func(w *world) {
		live, next := w.newSchema(), w.newSchema()
		w.Run(fmt.Sprintf("CREATE TABLE %s.t AS %s; CREATE TABLE %s.t AS TABLE %[1]s.t; CREATE TABLE other ()", live, rows, next))
		for _, twin := range []string{"ANALYZE", "TRUNCATE"} {
			w.Run(twin + " " + next + ".t")
			for _, tidScans := range []string{"on", "off"} {
				opts := tablescan.Options{Parts: 2, Settings: map[string]string{"enable_tidscan": tidScans}}
				scan, err := tablescan.Open(ctx, w.db, opts, tablescan.Spec{Name: live + ".t"})
				check(w.T, err)
				w.Run(swapSchemas(live, next))
				err = scan.Run(tablescan.Reader{
					Read: func(ctx context.Context, _ tablescan.Task, src source.Source, sql string, _ []any) error {
						if !strings.Contains(sql, "ctid < CASE") {
							return errors.New("the test is not in the range's bound: " + sql)
						}
						_, lockErr := source.Ask(ctx, src, "TABLE other") // a new lock shows the connection the swap
						_, err := source.Ask(ctx, src, sql)
						return cmp.Or(lockErr, err, errors.New("the range was read"))
					},
				})
				scan.Close()
				pgtest.Fails(w.T, err, "another table has its name")
				w.Run(swapSchemas(live, next))
			}
		}
	})
}

func TestGrantOnAllTenantsIsNoSwap(t *testing.T) {
	inWorld(t, func(w *world) {
		one, two := w.newSchema(), w.newSchema()
		w.Run(fmt.Sprintf("CREATE TABLE %s.t AS SELECT 1; CREATE TABLE %s.t AS SELECT 2", one, two))
		opts := export.Options{Progress: func(export.Progress) { w.Run("GRANT USAGE ON SCHEMA " + one + ", " + two + " TO PUBLIC") }}
		pgtest.Equal(t, "rows", w.tables(opts, export.TableSpec{Schema: one}, export.TableSpec{Schema: two}).Stats.Rows, 2)
		pgtest.Equal(t, "rows of one", w.tables(opts, export.TableSpec{Schema: one}).Stats.Rows, 1)
	})
}

func TestChangesUnderASnapshotWithoutLocks(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	const setup = `CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t;
		CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE q (LIKE p) PARTITION BY LIST (id); CREATE VIEW pv AS TABLE p;
		CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2) PARTITION BY LIST (id);
		CREATE TABLE p21 PARTITION OF p2 DEFAULT; INSERT INTO p VALUES (1), (2);
		CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent); INSERT INTO child VALUES (1); CREATE VIEW iv AS TABLE parent;
		CREATE TABLE spare (id int); CREATE TABLE loose AS SELECT 3 AS id; CREATE TABLE pair AS SELECT 1 AS id, 2 AS other;
		CREATE FUNCTION in_t(int) RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 IN (TABLE t); END';
		CREATE FUNCTION in_p(int) RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 IN (TABLE p); END'`
	for _, c := range []struct{ change, table, where, want string }{
		{"TRUNCATE t", "t", "", "t has been truncated"},
		{"TRUNCATE t", "v", "", "t has been truncated"},
		{"TRUNCATE t", "p", "id IN (TABLE t)", "t has been truncated"},
		{"TRUNCATE t", "p", "in_t(id)", "t has been truncated"},
		{"TRUNCATE p21", "p", "", "p21 has been truncated"},
		{"ALTER TABLE loose ALTER id TYPE int8", "loose", "", "loose has been truncated or rewritten"},
		{"REFRESH MATERIALIZED VIEW m", "m", "", "m has been truncated or rewritten"},
		{"ALTER TABLE p DETACH PARTITION p1", "p", "", "p has lost a partition"},
		{"ALTER TABLE p DETACH PARTITION p2", "pv", "", "p has lost a partition"},
		{"ALTER TABLE p DETACH PARTITION p1 CONCURRENTLY", "p", "", "p has lost a partition"},
		{"ALTER TABLE p DETACH PARTITION p1; ALTER TABLE q ATTACH PARTITION p1 DEFAULT", "p", "id NOT IN (SELECT -id FROM q)", "p has lost"},
		{"DROP TABLE p1", "p", "", "p has lost a partition"},
		{"ALTER TABLE child NO INHERIT parent", "parent", "", "parent has lost"},
		{"ALTER TABLE child NO INHERIT parent", "iv", "", "parent has lost"},
		{"ALTER TABLE p ATTACH PARTITION loose DEFAULT", "pv", "", "loose has been altered, attached"},
		{"ALTER TABLE p ATTACH PARTITION loose DEFAULT", "p", "id + 1 IN (TABLE p)", "loose has been altered, attached"},
		{"ALTER TABLE p DETACH PARTITION p1; ALTER TABLE q ATTACH PARTITION p1 DEFAULT", "t", "id NOT IN (TABLE q)", "p1 has been altered, attached"},
		{"ALTER TABLE loose INHERIT parent", "iv", "", "loose has been altered, attached"},
		{"TRUNCATE loose; ALTER TABLE p ATTACH PARTITION loose DEFAULT", "p", "id NOT IN (TABLE loose)", "loose has been altered, attached"},
		{"DROP TABLE loose; CREATE TABLE loose PARTITION OF p DEFAULT", "p", "id NOT IN (TABLE loose)", "loose has been created"},
		{"ALTER TABLE p ATTACH PARTITION loose DEFAULT", "p", "in_p(id + 1)", "loose has been altered, attached"},
		{"ALTER TABLE loose INHERIT t", "t", "", "loose has been altered, attached"},
		{"DROP TABLE loose; CREATE TABLE loose AS SELECT 4 AS id", "loose", "", "created since"},
		{"ALTER TABLE t RENAME TO old; ALTER TABLE loose RENAME TO t", "t", "", "renamed since"},
		{"CREATE OR REPLACE VIEW v AS TABLE loose", "v", "", "v has been replaced"},
		{"ALTER TABLE loose ADD n int8; UPDATE loose SET n = id; ALTER TABLE loose DROP id; ALTER TABLE loose RENAME n TO id", "loose", "", "loose has had a column"},
		{"ALTER TABLE pair RENAME id TO old; ALTER TABLE pair RENAME other TO id", "pair", "", "pair has had a column dropped or renamed"},

		// These leave the snapshot's rows within reach.
		{"BEGIN; ALTER TABLE p DETACH PARTITION p1; TRUNCATE p2; ROLLBACK", "pv", "", ""},
		{"ALTER TABLE p ATTACH PARTITION loose DEFAULT", "p", "id IN (1, 3)", ""},
		{"ALTER TABLE loose INHERIT parent", "parent", "", ""},
		{"CREATE TABLE p3 PARTITION OF p DEFAULT", "p", "id IN (TABLE t)", ""},
		{"CREATE TABLE p3 PARTITION OF p DEFAULT; INSERT INTO p VALUES (3)", "pv", "", ""},
		{"ALTER TABLE p ATTACH PARTITION spare DEFAULT", "p", "id IN (TABLE t)", ""},
		{"CREATE INDEX ON t (id); ANALYZE t; INSERT INTO t VALUES (5)", "v", "", ""},
		{"GRANT SELECT ON t, v TO PUBLIC; GRANT UPDATE (id) ON loose TO PUBLIC", "loose", "id NOT IN (TABLE v)", ""},
		{"GRANT SELECT (id) ON t TO PUBLIC; ALTER TABLE t ALTER id SET STATISTICS 500", "v", "", ""},
		{"ALTER TABLE p ALTER id SET STATISTICS 500", "pv", "", ""},
		{"GRANT SELECT ON p, p1 TO PUBLIC; GRANT SELECT (id) ON t TO PUBLIC", "p", "id IN (TABLE t)", ""},
		{"BEGIN; ALTER TABLE loose RENAME id TO n; ROLLBACK", "loose", "", ""},
		{"ALTER TABLE loose ADD more int DEFAULT 1", "loose", "", ""},
	} {
		t.Run(c.change+" under "+c.table, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Run(setup)
				query := "SELECT id FROM " + c.table
				if c.where != "" {
					query += " WHERE " + c.where
				}
				want := w.rowsOf(query)
				spec := export.TableSpec{Name: c.table, Where: c.where, Snapshot: w.holdWithoutLocks()}
				w.Run(c.change)
				if c.want == "" {
					w.gives(want, spec, nil)
					return
				}
				w.refuses(c.want, spec)

				tx, err := tablescan.Begin(ctx, w.db, tablescan.TxOptions{Snapshot: spec.Snapshot})
				check(t, err)
				defer tx.Close()
				_, err = export.Query(ctx, io.Discard, tx, export.Options{}, query)
				check(t, err)
				pgtest.Fails(t, tx.CheckRelations(ctx), "since the snapshot")
			})
		})
	}
}

func TestDetachConcurrently(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		w.Run(parted)
		want := w.rowsOf("TABLE parted")
		spec := export.TableSpec{Name: "parted", Jobs: 2, Where: "id > $1", Args: []any{0}}
		w.gives(want, spec, nil) // which would leave plans behind, if any were kept

		snapshot, err := export.HoldSnapshot(ctx, w.db, "parted")
		check(w.T, err)
		defer snapshot.Close()
		var wait func()
		w.gives(want, spec, func() {
			wait = w.inBackground("ALTER TABLE parted DETACH PARTITION high CONCURRENTLY")
			w.await("SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = 'high'::regclass")
		})

		// The holder keeps the statement in its middle, where each snapshot has its own idea of the partitions.
		for range 2 {
			spec.Snapshot = ""
			w.gives(w.rowsOf("TABLE low"), spec, nil)
			spec.Snapshot = snapshot.ID()
			w.gives(want, spec, nil)
		}
		check(w.T, snapshot.Close())
		wait()
	})
}

func TestPartitionIsAttachedMidway(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(parted + "CREATE TABLE late AS SELECT id + 9000 AS id, filler FROM parted")
		w.gives(w.rowsOf("TABLE parted"), export.TableSpec{Name: "parted", Jobs: 2}, func() {
			w.Run("ALTER TABLE parted ATTACH PARTITION late FOR VALUES FROM (9000) TO (20000)")
		})
	})
}

// LOCK TABLE refuses these, so the export finds out after its snapshot that it has waited for a reload.
func TestReloadOfWhatCannotBeLockedFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW m AS TABLE t; CREATE TABLE u AS SELECT generate_series(1, 9) AS n")
		for _, c := range []struct {
			reload, locked, want string
			spec                 export.TableSpec
		}{
			{"UPDATE t SET n = 2; REFRESH MATERIALIZED VIEW m", "m", "2\n", export.TableSpec{Name: "m", Jobs: 2}},
			{"TRUNCATE t; INSERT INTO t VALUES (3)", "t", "3\n", export.TableSpec{Name: "u", Where: "n IN (TABLE t)"}},
		} {
			w.Run("BEGIN;" + c.reload)
			done := make(chan struct{})
			go func() {
				defer close(done)
				got, _, err := w.try(c.spec, nil)
				pgtest.Equal(t, c.reload, fmt.Sprint(got, err), c.want+"<nil>")
			}()
			w.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = '" + c.locked + "'::regclass")
			w.Run("COMMIT")
			<-done
		}
	})
}
