package tablescan_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestTwoTenantsAreNeverMixed(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		role := w.newRole("LOGIN")
		w.Run(`CREATE TABLE t AS ` + rows + `; CREATE TABLE open AS TABLE t; CREATE TABLE other AS TABLE t;
			CREATE FUNCTION tenant() RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN RETURN current_setting('app.' || 'tenant'); END$$;
			ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (id % 2 = tenant());
			CREATE VIEW mine AS SELECT * FROM open WHERE id % 2 = tenant(); GRANT SELECT ON t, open, other, mine TO ` + role)
		w.logInAs(role)
		want := w.rowsOf("SELECT * FROM t WHERE id % 2 = 0")
		prepare := func() {
			leader, helper := pgtest.Conn(w.T, w.db), pgtest.Conn(w.T, w.db)
			pgtest.Exec(w.T, leader, "SELECT set_config('app.tenant', '0', false)")
			pgtest.Exec(w.T, helper, "SELECT set_config('app.tenant', '1', false)")
			check(w.T, errors.Join(helper.Close(), leader.Close())) // the pool hands out its newest first
		}
		specs := []export.TableSpec{{Name: "t", Jobs: 2}, {Name: "open", Where: "id % 2 = tenant()", Jobs: 2}}
		for _, spec := range specs {
			prepare()
			w.says("Serial", w.gives(want, spec, nil).Serial, "a policy, a view or a function")
		}
		prepare()
		f := w.tables(export.Options{}, append(specs, export.TableSpec{Name: "mine"}, export.TableSpec{Name: "other"})...)
		for _, table := range f.Tables[:3] {
			pgtest.Same(w.T, table.Name, sorted(w.read(f, table)), want)
		}

		w.alike = true
		spec := export.TableSpec{Name: "t", Jobs: 2, Settings: map[string]string{"app.tenant": "0"}}
		pgtest.Equal(w.T, "Serial with connections that are alike", w.gives(want, spec, func() { w.awaitReaders("t", 2) }).Serial, "")
	})
}

func TestWhatReadsTheClockHasOneMoment(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		role := w.newRole("")
		w.Run(`CREATE TABLE t AS SELECT g AS id, g AS age, to_timestamp(g) AS at FROM generate_series(1, 9) g;
			CREATE TABLE expiring AS TABLE t; ALTER TABLE expiring ENABLE ROW LEVEL SECURITY; CREATE POLICY past ON expiring USING (at < now());
			CREATE VIEW past AS SELECT * FROM t WHERE at < CURRENT_DATE;
			CREATE FUNCTION moment() RETURNS timestamptz STABLE LANGUAGE plpgsql AS 'BEGIN RETURN transaction_timestamp(); END';
			CREATE FUNCTION "Is past"(timestamptz) RETURNS bool STABLE RETURN $1 < moment();
			CREATE OPERATOR @@< (RIGHTARG = timestamptz, FUNCTION = "Is past");
			CREATE FUNCTION opaque() RETURNS timestamptz STABLE LANGUAGE internal AS 'now';
			CREATE FUNCTION positive(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN $1 > 0 OR positive(-$1); END';
			GRANT SELECT ON t, expiring, past TO ` + role)
		w.alike = true
		want, id := w.rowsOf("TABLE t"), w.hold("t", "expiring")
		for _, c := range []struct {
			table, where string
			args         []any
			serial       bool
		}{
			{"t", "at < now()", nil, true},
			{"t", "at < 'today'", nil, true},
			{"t", "at < $1::text::timestamptz", []any{new("now")}, true},
			{"t", "age(at) > '1 day'", nil, true},
			{"t", `"Is past"(at)`, nil, true},
			{"t", "@@< at", nil, true},
			{"t", "at < opaque()", nil, true},
			{"t", "id IN (SELECT id FROM past)", nil, true},
			{"expiring", "", nil, true},
			{"t", "positive(id)", nil, false},
			{"t", "age > 0 AND date_trunc('day', at) < '2000-01-01'", nil, false},
		} {
			spec := export.TableSpec{Name: c.table, Where: c.where, Args: c.args, Jobs: 2, Settings: map[string]string{"role": role}}
			pgtest.Equal(t, fmt.Sprint(c, " is read by one query"), w.gives(want, spec, nil).Serial != "", c.serial)
			spec.Snapshot, spec.Jobs, spec.Shard, spec.Shards = id, 1, 2, 2
			pgtest.Equal(t, fmt.Sprint(c, " goes to shard 1"), w.gives("", spec, nil).Serial != "", c.serial)
		}
	})
}

func TestTablesShareOneNow(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE VIEW a AS SELECT now() FROM pg_sleep(0.1); CREATE VIEW b AS SELECT now()")
		w.alike = true
		f := w.tables(export.Options{}, export.TableSpec{Name: "a", Jobs: 2}, export.TableSpec{Name: "b"})
		pgtest.Equal(w.T, "the second table's now()", w.read(f, f.Tables[1]), w.read(f, f.Tables[0]))
		w.says("Notice", f.Stats.Notice, "only 1 of 2 connections took part: the rows of "+w.schema+".a may depend on now()")
	})
}
