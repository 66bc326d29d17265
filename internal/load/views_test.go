package load_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMaterializedViewsShowTheNewRows(t *testing.T) {
	w := newWorld(t, "CREATE TABLE viewed (id int, name text) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF viewed DEFAULT",
		"INSERT INTO viewed VALUES (1, 'Ada')")
	// The view "later" is made first, and comes to read "direct" only afterwards.
	// No other test has a table named "viewed", or its loads would refresh "hidden" too.
	w.sql(`CREATE VIEW v AS SELECT name FROM viewed; CREATE MATERIALIZED VIEW later AS TABLE v;
		CREATE MATERIALIZED VIEW direct AS SELECT name FROM t1; CREATE OR REPLACE VIEW v AS TABLE direct;
		CREATE FUNCTION names() RETURNS SETOF text LANGUAGE plpgsql SET search_path FROM CURRENT AS 'BEGIN RETURN QUERY SELECT name FROM Viewed; END';
		CREATE MATERIALIZED VIEW hidden AS SELECT names();
		CREATE MATERIALIZED VIEW unfilled AS TABLE viewed WITH NO DATA;
		CREATE MATERIALIZED VIEW zone AS SELECT DISTINCT current_setting('TimeZone') FROM viewed;
		CREATE TABLE unviewed AS SELECT 1 AS n;
		CREATE FUNCTION number() RETURNS int LANGUAGE sql SET search_path FROM CURRENT AS 'SELECT n FROM unviewed';
		CREATE MATERIALIZED VIEW unrelated AS SELECT number() AS n; UPDATE unviewed SET n = 2`)
	spec := w.mask("viewed", "SELECT id, 'x' AS name FROM viewed")
	spec.Settings = map[string]string{"TimeZone": "Pacific/Chatham"}
	w.exportSpecs(spec)

	w.becomeRole()
	w.sql("GRANT TRUNCATE ON viewed, t1 TO " + w.role)
	pgtest.Fails(t, w.load(replace), "may not refresh the materialized views "+w.schema+".direct, "+w.schema+".later")
	w.role = ""

	check(t, w.load(replace))
	pgtest.Equal(t, "names", w.value("TABLE later UNION TABLE direct UNION TABLE hidden"), "x")
	pgtest.Equal(t, "the zone of the refresh", w.value("TABLE zone"), w.value("SELECT current_setting('TimeZone')"))
	pgtest.Equal(t, "the others", w.value("SELECT n, relispopulated FROM unrelated, pg_class WHERE oid = 'unfilled'::regclass"), "1,f")
}

func TestStatisticsAreThoseOfTheNewRows(t *testing.T) {
	w := newWorld(t, people, peopleRows+"; ANALYZE t")
	w.exportSpecs(w.mask("t", "SELECT id, 'x' AS name FROM t"))
	check(t, w.load(replace))
	pgtest.Equal(t, "the sample values", w.value(`SELECT most_common_vals::text, histogram_bounds::text
		FROM pg_stats WHERE schemaname = current_schema AND attname = 'name'`), "{x},")
}

func TestAConstraintThatIsNotValidNamesTheWayOut(t *testing.T) {
	w := newWorld(t, "CREATE DOMAIN d AS int; CREATE TABLE k (n int PRIMARY KEY); CREATE TABLE t (n d)", "INSERT INTO t VALUES (1), (NULL)")
	w.exportSpecs(export.TableSpec{Name: "t"})
	constraints := []string{"TABLE t ADD CHECK (n > 1)", "TABLE t ADD FOREIGN KEY (n) REFERENCES k", "DOMAIN d ADD CHECK (VALUE > 1)",
		"TABLE t ADD FOREIGN KEY (n) REFERENCES k INITIALLY DEFERRED"}
	if w.ParameterStatus("server_version") >= "18" {
		constraints = append(constraints, "TABLE t ADD NOT NULL n")
	}
	for _, constraint := range constraints {
		w.remake(w.ddl + "; ALTER " + constraint + " NOT VALID")
		pgtest.Fails(t, w.load(load.Options{}), "pg_dump --section=post-data")
	}
}
