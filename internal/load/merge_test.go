package load_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var merge = load.Options{Merge: true, TargetIsCopy: true}

func TestMergeInsertsAndUpdates(t *testing.T) {
	w := newWorld(t, `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY DEFERRABLE, code text UNIQUE, up text REFERENCES t (code),
			doc json, n numeric, twice numeric GENERATED ALWAYS AS (2 * n) STORED)`,
		`INSERT INTO t (code, up, doc, n) VALUES ('b', 'a', '{"x": 1}', 1), ('c', NULL, NULL, 1.00), ('a', NULL, NULL, 3), ('same', NULL, '[]', 4)`)
	w.export("t")
	// The first row gives its code up to a new row, and then refers to that.
	w.sql(`ALTER TABLE t ADD own serial; CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t;
		INSERT INTO t (id, code, doc, n) OVERRIDING SYSTEM VALUE VALUES (1, 'a', '{}', 1), (2, 'c', NULL, 1.0), (4, 'same', '[]', 4), (9, 'kept', NULL, 0);
		SELECT setval('t_id_seq', 20)`)
	untouched := w.value("SELECT xmin FROM t WHERE id = 4")
	check(t, w.load(merge))
	pgtest.Equal(t, "rows", w.value("TABLE t ORDER BY 1"), `1,b,a,"{""x"": 1}",1,2,1 2,c,,,1.00,2.00,2 3,a,,,3,6,5 4,same,,[],4,8,3 9,kept,,,0,0,4`)
	pgtest.Equal(t, "an equal row's version", w.value("SELECT xmin FROM t WHERE id = 4"), untouched)

	const state = "SELECT t.xmin, t.*, a.last_value, b.last_value FROM t, t_id_seq a, t_own_seq b ORDER BY id"
	before := w.CSV(state)
	check(t, w.load(merge))
	pgtest.Same(t, "after a second merge", w.CSV(state), before)
	pgtest.Equal(t, "the sequence and the view", w.value("SELECT nextval('t_id_seq'), * FROM v"), "21,0")
}

func TestMergeOfPartitionsInACycle(t *testing.T) {
	w := newWorld(t, cycle, cycleRows)
	w.export()
	w.sql("WITH x AS (INSERT INTO a VALUES (1, 7)) INSERT INTO b VALUES (7, 1)")
	before := w.definitions()
	check(t, w.load(merge))
	pgtest.Equal(t, "rows", w.value("TABLE a ORDER BY 1")+" "+w.value("TABLE b ORDER BY 1"), "1,2 3,2 4,2 2,4 7,1")
	pgtest.Same(t, "constraints", w.definitions(), before)
}

func TestMergeComparesKeysAsTheirIndexDoes(t *testing.T) {
	w := newWorld(t, `CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('happy'); CREATE DOMAIN feeling AS mood;
		CREATE TABLE t (name citext, v varchar(5), f feeling, n int, PRIMARY KEY (name, v, f) INCLUDE (n))`, "INSERT INTO t VALUES ('ADA', 'v', 'happy', 2)")
	w.exportSpecs(export.TableSpec{Name: "t", Settings: map[string]string{"search_path": "pg_catalog, " + w.schema}})
	w.edit(func(m *export.Manifest) { m.Settings["search_path"] = "pg_catalog" })
	w.sql("UPDATE t SET name = 'ada', n = 1")
	check(t, w.load(merge))
	pgtest.Equal(t, "rows", w.value("TABLE t"), "ADA,v,happy,2")
}

func TestWhatMergeRefuses(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (id int, k int, n numeric)", "INSERT INTO t VALUES (1, 1, 1.25), (2, 2, 2), (3, 1, 3)")
	w.export()
	const keyed = "CREATE TABLE t (id int PRIMARY KEY, k int, n numeric);"
	for ddl, want := range map[string]string{
		"CREATE TABLE t (id int UNIQUE, k int, n numeric)":                                                                  "needs a primary key",
		"CREATE TABLE t (id int, k int, n numeric, other serial PRIMARY KEY)":                                               `"other" is generated or is not in the feed`,
		"CREATE TABLE t (id int, k int PRIMARY KEY, n numeric)":                                                             `the key ("k")=(1) of`,
		"CREATE TABLE t (id int PRIMARY KEY, k int, n numeric(5,1))":                                                        "would change the value",
		keyed + "CREATE RULE r AS ON UPDATE TO t DO INSTEAD NOTHING":                                                        "the rules on",
		keyed + "ALTER TABLE t ADD CHECK (n < 3)":                                                                           `t-0002.csv": ERROR: new row`,
		keyed + "CREATE TRIGGER u BEFORE UPDATE ON t FOR EACH ROW EXECUTE " + anyFunc:                                       "triggers would fire",
		`CREATE TABLE t (id int PRIMARY KEY, k int GENERATED ALWAYS AS IDENTITY, n numeric); INSERT INTO t (id) VALUES (2)`: "cannot be updated",
	} {
		w.remake(ddl)
		before := w.CSV("TABLE t")
		pgtest.Fails(t, w.load(merge), want)
		pgtest.Same(t, "rows", w.CSV("TABLE t"), before)
	}
}

const anyFunc = "FUNCTION suppress_redundant_updates_trigger()"
