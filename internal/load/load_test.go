package load_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
)

var check = pgtest.Check

func TestMain(m *testing.M) { pgtest.Main(m) }

// A world is a schema that is exported, made again without rows, and loaded.
type world struct {
	*testing.T
	pgtest.Oracle
	dsn, schema, ddl string
	files            export.Files
	opts             export.Options
	settings         map[string]string
	role             string // that loads, or "" for the superuser
}

// newWorld also makes the test parallel.
func newWorld(t *testing.T, ddl, rows string) *world {
	t.Parallel()
	dsn, dir := pgtest.DSN(t), t.TempDir()
	w := &world{T: t, Oracle: pgtest.NewOracle(t, dsn), dsn: dsn, ddl: ddl, opts: export.Options{Header: true}}
	w.files = export.Files{Pattern: dir + "/{table}-{part}.csv", MaxRows: 2, Manifest: dir + "/m.json"}
	w.schema = w.value("SELECT current_schema")
	w.sql(ddl + ";" + rows)
	return w
}

func (w *world) sql(sql string) { w.Helper(); w.Oracle.Run(sql) }

func (w *world) value(query string) string {
	w.Helper()
	return strings.Join(strings.Fields(w.CSV(query)), " ")
}

// export writes the named tables, or else the schema, and leaves the tables as they were made.
func (w *world) export(names ...string) {
	w.Helper()
	var specs []export.TableSpec
	for _, name := range names {
		specs = append(specs, export.TableSpec{Name: name, Settings: w.settings})
	}
	if specs == nil {
		specs = []export.TableSpec{{Schema: w.schema, Settings: w.settings}}
	}
	w.exportSpecs(specs...)
	w.remake(w.ddl)
}

// exportSpecs writes a feed, and leaves the rows where they are.
func (w *world) exportSpecs(specs ...export.TableSpec) {
	w.Helper()
	db := pgtest.Open(w, "pgtext-pgx", w.dsn)
	defer db.Close()
	_, err := export.Tables(w.Context(), w.files, db, w.opts, specs...)
	check(w, err)
}

// mask returns the spec of a query in a table's place.
func (w *world) mask(table, query string) export.TableSpec {
	return export.TableSpec{Name: w.schema + "." + table, Query: query}
}

// remake replaces all that is in the schema.
func (w *world) remake(ddl string) {
	w.Helper()
	w.sql(fmt.Sprintf("DROP SCHEMA %s CASCADE; CREATE SCHEMA %[1]s; %s", w.schema, ddl))
}

// dropOptionalKeys leaves only the keys that every manifest of version 1 has.
func (w *world) dropOptionalKeys() {
	w.edit(func(m *export.Manifest) {
		m.Database = nil
		m.Types = nil
		for i := range m.Tables {
			m.Tables[i].Masked = false
			m.Tables[i].Children = nil
			m.Tables[i].OmittedPartitions = nil
		}
	})
}

// replace has the options that overwrite the world's own rows with whatever the feed has.
var replace = load.Options{Truncate: true, TargetIsCopy: true}

func (w *world) edit(change func(*export.Manifest)) {
	data, err := os.ReadFile(w.files.Manifest)
	check(w, err)
	var m export.Manifest
	check(w, json.Unmarshal(data, &m))
	change(&m)
	data, err = json.Marshal(m)
	check(w, err)
	check(w, os.WriteFile(w.files.Manifest, data, 0o666))
}

func (w *world) path(table string, part int) string {
	return filepath.Join(filepath.Dir(w.files.Manifest), fmt.Sprintf("%s.%s-%04d.csv", w.schema, table, part))
}

// becomeRole makes later loads run as a new role, which may read and insert into the schema's tables.
func (w *world) becomeRole() {
	w.role = "loader_" + strings.ToLower(rand.Text())
	w.sql(fmt.Sprintf("CREATE ROLE %s; GRANT USAGE ON SCHEMA %s TO %[1]s; GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA %[2]s TO %[1]s", w.role, w.schema))
	drop := fmt.Sprintf("DROP OWNED BY %s CASCADE; DROP ROLE %[1]s", w.role)
	w.Cleanup(func() { w.sql(drop) })
}

func (w *world) load(opts load.Options, tables ...string) error {
	dsn := w.dsn
	if w.role != "" {
		dsn = pgtest.With(dsn, "role="+w.role)
	}
	return loadInto(w.Context(), dsn, w.files.Manifest, opts, tables...)
}

func loadInto(ctx context.Context, dsn, manifest string, opts load.Options, tables ...string) error {
	f, err := load.Open(manifest)
	if err != nil {
		return err
	}
	defer f.Close()
	if tables != nil {
		if err := f.Select(tables); err != nil {
			return err
		}
	}
	if err := f.Check(); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
		_, err := f.Load(ctx, conn, opts)
		return err
	})
}

// definitions describes the schema's constraints and triggers, with their state.
func (w *world) definitions() string {
	return w.CSV(`SELECT conname || pg_get_constraintdef(oid) || convalidated FROM pg_constraint WHERE connamespace = current_schema::regnamespace
		UNION ALL SELECT concat(relname, tgenabled, tgdeferrable, tginitdeferred, tgfoid::regproc) FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
		WHERE relnamespace = current_schema::regnamespace ORDER BY 1`)
}

func TestOrderComesFromTheTargetsKeys(t *testing.T) {
	w := newWorld(t, `CREATE TABLE writer (id int PRIMARY KEY) PARTITION BY HASH (id);
		CREATE TABLE writer_all PARTITION OF writer FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		CREATE TABLE book (id int, writer int) PARTITION BY LIST (id); CREATE TABLE book_all PARTITION OF book DEFAULT;
		ALTER TABLE book_all ADD FOREIGN KEY (writer) REFERENCES writer;
		CREATE TABLE staff ("i
d" int PRIMARY KEY, boss int REFERENCES staff)`,
		"INSERT INTO writer VALUES (1); INSERT INTO book VALUES (7, 1); INSERT INTO staff SELECT g, g % 5 + 1 FROM generate_series(1, 5) g")
	w.export("book", "staff", "writer")
	w.becomeRole() // which can alter no constraint
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "rows", w.value("TABLE book")+" "+w.value("TABLE staff ORDER BY 1"), "7,1 1,2 2,3 3,4 4,5 5,1")
}

const cycle = `CREATE TABLE a (id int PRIMARY KEY, b int NOT NULL) PARTITION BY LIST (id); CREATE TABLE a_all PARTITION OF a DEFAULT;
	CREATE TABLE b (id int PRIMARY KEY, a int NOT NULL CONSTRAINT "b to a" REFERENCES a); ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b`

const cycleRows = "WITH x AS (INSERT INTO a VALUES (1, 2), (3, 2), (4, 2)) INSERT INTO b VALUES (2, 4)"

func TestCycleIsLoadedAndItsKeysAreAsTheyWere(t *testing.T) {
	for _, owned := range []string{"a", "b", "neither", "deferrable"} {
		t.Run(owned, func(t *testing.T) {
			w := newWorld(t, cycle, cycleRows)
			w.export()
			w.becomeRole()
			switch owned {
			case "neither":
				pgtest.Fails(t, w.load(load.Options{}), "cycle of foreign keys")
				return
			case "deferrable":
				w.sql(`ALTER TABLE b ALTER CONSTRAINT "b to a" DEFERRABLE`)
			default:
				w.sql("ALTER TABLE " + owned + " OWNER TO " + w.role)
			}
			before := w.definitions()
			check(t, w.load(load.Options{}))
			pgtest.Equal(t, "rows", w.value("SELECT count(*) FROM a, b"), "3")
			pgtest.Same(t, "constraints", w.definitions(), before)
		})
	}
}

func TestKeysAreCheckedInACycle(t *testing.T) {
	for _, broken := range []string{"INSERT INTO a VALUES (8, 9)", "INSERT INTO b VALUES (8, 9)"} {
		t.Run(broken, func(t *testing.T) {
			w := newWorld(t, cycle, cycleRows+"; SET session_replication_role = replica; "+broken+"; RESET session_replication_role")
			w.export()
			before := w.definitions()
			err := w.load(load.Options{DisableTriggers: true})
			pgtest.Fails(t, err, "violates foreign key")
			pgtest.Fails(t, err, "."+broken[12:13]+"-000")
			pgtest.Same(t, "constraints and rows", w.definitions()+w.value("SELECT id FROM a UNION SELECT id FROM b"), before)
		})
	}
}

func TestAFailureNamesTheFileAndChangesNothing(t *testing.T) {
	w := newWorld(t, "CREATE TABLE a (id serial); CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree, note text); CREATE TABLE z (n int)",
		`INSERT INTO a VALUES (50); INSERT INTO tree SELECT g, 1, E'two\nlines' FROM generate_series(1, 6) g; INSERT INTO z VALUES (1), (2), (3), (4)`)
	w.export()
	w.sql("INSERT INTO a VALUES (DEFAULT); ALTER TABLE a ADD other serial")
	fails := func(want ...string) {
		t.Helper()
		err := w.load(replace)
		for _, want := range want {
			pgtest.Fails(t, err, want)
		}
		pgtest.Equal(t, "the database", w.value("SELECT a.*, s.last_value, o.last_value, (SELECT count(*) FROM tree) FROM a, a_id_seq s, a_other_seq o"), "1,1,1,1,0")
	}
	w.sql("ALTER TABLE z ADD CONSTRAINT c CHECK (n <> 4)")
	fails(`.z-0002.csv", line 3: `)
	w.sql("ALTER TABLE z DROP CONSTRAINT c; ALTER TABLE tree ADD CONSTRAINT c CHECK (id <> 6)")
	fails(`.tree-0003.csv", line 5: `)
	w.sql("ALTER TABLE tree DROP CONSTRAINT c")

	check(t, os.WriteFile(w.path("z", 2), []byte("n\n3\n5\n"), 0o666))
	fails(`.z-0002.csv": its SHA-256`)
	check(t, os.WriteFile(w.path("z", 2), []byte("n\nx\n4\n"), 0o666))
	fails(`.z-0002.csv"`, "SHA-256")
	check(t, os.Remove(w.path("z", 2)))
	fails(`.z-0002.csv": no such file`)
	w.edit(func(m *export.Manifest) { z := &m.Tables[2]; z.Files = z.Files[:1]; z.Files[0].Rows++ })
	fails("2 rows went into")
}

func TestColumnsAreLoadedByName(t *testing.T) {
	pgtest.Slow(t)
	for name, opts := range map[string]export.Options{
		"csv": {Header: true}, "odd csv": {Header: true, Delimiter: ';', Quote: '\'', Escape: '\\', Null: new("nil")}, "text": {Format: export.Text, Header: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `CREATE TABLE t (first text GENERATED ALWAYS AS (s || E',;\n"''\\') STORED, s text, mid text GENERATED ALWAYS AS (s) STORED,
					id int GENERATED ALWAYS AS IDENTITY, last text GENERATED ALWAYS AS (E'\t' || s) STORED);
				CREATE TABLE only_made (one int GENERATED ALWAYS AS (1) STORED); CREATE TABLE bare ()`,
				`INSERT INTO t (s) VALUES (NULL), (''), (E'a,;\t"''\\\r\nb\\'), ('nil'), ('\N'); INSERT INTO only_made DEFAULT VALUES; INSERT INTO bare DEFAULT VALUES`)
			const rows = "SELECT first, s, mid, id, last FROM t, only_made, bare ORDER BY id"
			want := w.CSV(rows)
			w.opts = opts
			w.export("t", "only_made", "bare")
			w.sql("ALTER TABLE t DROP id, ADD extra int DEFAULT 7, ADD id int")
			check(t, w.load(load.Options{}))
			pgtest.Same(t, "rows", w.CSV(rows), want)
			pgtest.Equal(t, "a column that the feed lacks", w.value("SELECT DISTINCT extra FROM t"), "7")
		})
	}
}

func TestSequencesGoOn(t *testing.T) {
	for _, listed := range []bool{true, false} {
		t.Run(fmt.Sprint("in the manifest: ", listed), func(t *testing.T) {
			w := newWorld(t, `CREATE SEQUENCE shared; CREATE SEQUENCE down INCREMENT -2; CREATE SEQUENCE codes;
				CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY, c int DEFAULT nextval('shared'), d int DEFAULT nextval('down'), e text DEFAULT 'n' || nextval('codes'));
				CREATE TABLE outside (c int DEFAULT nextval('shared')); CREATE TABLE empty (id serial); CREATE TABLE ahead (id serial)`,
				"INSERT INTO t SELECT FROM generate_series(1, 5); DELETE FROM t WHERE a > 3; INSERT INTO ahead VALUES (40), (2147483647)")
			w.export("t", "empty", "ahead")
			w.sql("SELECT setval('shared', 100)")
			want := "6,6,101,-11,6,1,41"
			if !listed {
				w.edit(func(m *export.Manifest) { m.Sequences = nil })
				want = "4,4,101,-7,1,1,41"
			}
			check(t, w.load(load.Options{}))
			pgtest.Equal(t, "next values", w.value(`SELECT nextval('t_a_seq'), nextval('t_b_seq'), nextval('shared'), nextval('down'),
				nextval('codes'), nextval('empty_id_seq'), nextval('ahead_id_seq')`), want)
		})
	}
}

func TestAnotherRolesSequence(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (id serial)", "INSERT INTO t SELECT FROM generate_series(1, 3)")
	w.export()
	w.becomeRole()
	pgtest.Fails(t, w.load(load.Options{}), "may not set the sequence "+w.schema+".t_id_seq")
	w.sql("GRANT SELECT, UPDATE ON t_id_seq TO " + w.role)
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "the next value", w.value("SELECT nextval('t_id_seq')"), "4")
}

func TestTruncateStaysInsideTheFeed(t *testing.T) {
	w := newWorld(t, "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a int REFERENCES a)", "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
	w.export()
	w.sql("CREATE TABLE child () INHERITS (a); INSERT INTO child VALUES (5); CREATE TABLE outside (a int REFERENCES a ON DELETE CASCADE)")
	check(t, w.load(load.Options{Truncate: true})) // there is nothing to remove
	w.sql("INSERT INTO outside VALUES (1); INSERT INTO a VALUES (2)")
	pgtest.Fails(t, w.load(load.Options{}), fmt.Sprintf("there are rows in %s.a, %[1]s.b already", w.schema))
	pgtest.Fails(t, w.load(load.Options{Truncate: true}), "reference the feed's: "+w.schema+".outside")
	pgtest.Equal(t, "the table outside", w.value("TABLE outside"), "1")
	w.sql("DROP TABLE outside")
	check(t, w.load(load.Options{Truncate: true}))
	pgtest.Equal(t, "rows, with the child's", w.value("TABLE a ORDER BY 1"), "1 5")
}

func TestTwoLoadsAtOnceLoadTheRowsOnce(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)")
	w.export()
	for range 2 { // as the owner, and then as a role that may only insert
		second := make(chan error, 1)
		started := false
		check(t, w.load(load.Options{Progress: func(export.Progress) {
			if !started {
				started = true
				go func() { second <- w.load(load.Options{}) }()
				pgtest.Eventually(t, "the second load to wait", func() bool {
					return w.value("SELECT count(*) FROM pg_locks WHERE NOT granted AND 't'::regclass::oid IN (relation, objid)") == "1"
				})
			}
		}}))
		pgtest.Fails(t, <-second, "there are rows in")
		w.sql("TRUNCATE t")
		if w.role == "" {
			w.becomeRole()
		}
	}
}

func TestTriggersThatWouldFire(t *testing.T) {
	w := newWorld(t, "CREATE TABLE p (n int) PARTITION BY LIST (n); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p DEFAULT",
		"INSERT INTO p VALUES (1), (2)")
	w.export()
	w.sql(`CREATE FUNCTION boom() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
		CREATE TRIGGER on_update BEFORE UPDATE ON p EXECUTE FUNCTION boom(); CREATE TRIGGER on_partition AFTER INSERT ON p1 EXECUTE FUNCTION boom();
		CREATE TRIGGER on_truncate BEFORE TRUNCATE ON p2 EXECUTE FUNCTION boom();
		CREATE TRIGGER off AFTER INSERT ON p EXECUTE FUNCTION boom(); ALTER TABLE p DISABLE TRIGGER off;
		CREATE TRIGGER on_replica AFTER INSERT ON p EXECUTE FUNCTION boom(); ALTER TABLE p ENABLE REPLICA TRIGGER on_replica`)
	check(t, w.load(load.Options{}))
	w.sql(`CREATE TRIGGER "Each row" BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION boom(); ALTER TABLE p1 ENABLE ALWAYS TRIGGER "Each row";
		CREATE CONSTRAINT TRIGGER late AFTER INSERT ON p2 INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION boom()`)
	pgtest.Fails(t, w.load(load.Options{Truncate: true}),
		fmt.Sprintf(`: "Each row" on %s.p1, "Each row" on %[1]s.p2, late on %[1]s.p2, on_truncate on %[1]s.p2. Add`, w.schema))
	before := w.definitions()
	check(t, w.load(load.Options{Truncate: true, DisableTriggers: true}))
	pgtest.Same(t, "triggers", w.definitions(), before)
	pgtest.Equal(t, "rows", w.value("TABLE p ORDER BY 1"), "1 2")
}

func TestValuesAreReadAsTheyWerePrinted(t *testing.T) {
	for _, style := range []string{"SQL, DMY", "SQL, YMD", "German, MDY", "Postgres, YMD"} {
		t.Run(style, func(t *testing.T) {
			w := newWorld(t, "CREATE TABLE t (d date, at timestamptz, i interval, s text, c regclass)",
				"INSERT INTO t VALUES ('2003-01-02', '2024-07-01 00:00Z', '-1 day -2 hours', 'größe', 't')")
			want := w.CSV("TABLE t")
			w.settings = map[string]string{"DateStyle": style, "IntervalStyle": "sql_standard", "TimeZone": "Asia/Kolkata"}
			w.export("t")
			// Before PostgreSQL 18, IST is Israel's.
			if err := w.load(load.Options{}); w.ParameterStatus("server_version") < "18" {
				pgtest.Fails(t, err, "does not read back the times of Asia/Kolkata")
			} else {
				check(t, err)
				pgtest.Same(t, "rows", w.CSV("TABLE t"), want)
			}
		})
	}
}

func TestAManifestsTextStaysText(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (n int); CREATE VIEW v AS TABLE t; CREATE TABLE bait ()", "INSERT INTO t VALUES (1)")
	w.export("t")
	good, err := os.ReadFile(w.files.Manifest)
	check(t, err)
	const sql = "'); DROP TABLE bait; --"
	for want, change := range map[string]func(*export.Manifest){
		"look up the feed's tables": func(m *export.Manifest) { m.Tables[0].Name = "t" + sql },
		"lacks the table v":         func(m *export.Manifest) { m.Tables[0].Name = "v" },
		"lacks the column":          func(m *export.Manifest) { m.Tables[0].Columns[0].Name = `n"` + sql },
		"same rows in twice":        func(m *export.Manifest) { m.Tables = append(m.Tables, m.Tables[0]) },
		"only csv and text":         func(m *export.Manifest) { m.Format = "parquet" },
		`option "delimiter"`:        func(m *export.Manifest) { m.Options["delimiter"] = sql },
		`option "header"`:           func(m *export.Manifest) { m.Options["header"] = sql },
		"encoding":                  func(m *export.Manifest) { m.Settings["client_encoding"] = sql },
		"the feed's TimeZone":       func(m *export.Manifest) { m.Settings["TimeZone"] = sql },
		"not inside its folder":     func(m *export.Manifest) { m.Tables[0].Files[0].Path = "../x" },
	} {
		w.edit(change)
		if err := w.load(load.Options{}); want == "look up the feed's tables" {
			pgtest.Fails(t, err, "table") // from PostgreSQL 16 on, such a name is simply not found
		} else {
			pgtest.Fails(t, err, want)
		}
		check(t, os.WriteFile(w.files.Manifest, good, 0o666))
	}
	w.edit(func(m *export.Manifest) {
		m.Options["null"], m.Settings["transaction_read_only"], m.Settings["lc_monetary"] = sql, "on", "no such locale"
	})
	err = w.load(load.Options{})
	check(t, err)
	pgtest.Equal(t, "rows", w.value("SELECT n FROM t LEFT JOIN bait ON true"), "1")
}

func TestAnExtensionsOwnRowsStay(t *testing.T) {
	// Only an extension's script may declare a configuration table, so the test writes the catalog itself.
	w := newWorld(t, `CREATE EXTENSION lo; CREATE TABLE config AS SELECT 1 AS n; ALTER EXTENSION lo ADD TABLE config;
		UPDATE pg_extension SET extconfig = ARRAY['config'::regclass::oid], extcondition = ARRAY['WHERE n > 1'] WHERE extname = 'lo'`,
		"INSERT INTO config VALUES (2)")
	w.export()
	check(t, w.load(load.Options{}))
	pgtest.Fails(t, w.load(load.Options{}), "there are rows in")
	check(t, w.load(replace))
	pgtest.Equal(t, "rows", w.value("TABLE config ORDER BY 1"), "1 2")
}

func TestFilesInAnotherEncoding(t *testing.T) {
	w := newWorld(t, "CREATE TABLE t (s text)", "INSERT INTO t VALUES ('größe')")
	utf8 := w.dsn
	w.dsn = pgtest.With(utf8, "client_encoding=LATIN1")
	w.export()
	data, err := os.ReadFile(w.path("t", 1))
	check(t, err)
	w.dsn = utf8
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "the file and the row", string(data)+w.value("TABLE t"), "s\ngr\xf6\xdfe\ngröße")
}

func TestEverySequenceOfASchemaGoesOn(t *testing.T) {
	w := newWorld(t, `CREATE SEQUENCE alone; CREATE SEQUENCE called; CREATE SEQUENCE in_domain;
		CREATE FUNCTION next_id() RETURNS int8 LANGUAGE sql AS 'SELECT nextval(''called'')';
		CREATE DOMAIN id AS int8 DEFAULT nextval('in_domain'); CREATE TABLE t (a int8 DEFAULT next_id(), b id UNIQUE)`,
		"SELECT setval('alone', 70); INSERT INTO t SELECT FROM generate_series(1, 3); INSERT INTO t (b) VALUES (50)")
	w.export()
	const next = "SELECT nextval('alone'), next_id(), nextval('in_domain')"
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "next values", w.value(next), "71,5,51")

	w.remake(w.ddl)
	check(t, w.load(load.Options{}, "t"))
	pgtest.Equal(t, "next values after a load of one table", w.value(next), "1,1,51")

	w.remake(w.ddl)
	w.becomeRole()
	pgtest.Fails(t, w.load(load.Options{}), "may not set the sequence "+w.schema+".alone")
}

func TestACycleWhoseKeysHaveOneName(t *testing.T) {
	w := newWorld(t, `CREATE TABLE a (id int PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int CONSTRAINT fk REFERENCES a);
		ALTER TABLE a ADD CONSTRAINT fk FOREIGN KEY (b) REFERENCES b`, cycleRows)
	w.export()
	before := w.definitions()
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "rows", w.value("SELECT count(*) FROM a, b"), "3")
	pgtest.Same(t, "constraints", w.definitions(), before)
}

func TestARowThatBecomesTheEndMarker(t *testing.T) {
	for name, opts := range map[string]export.Options{
		"csv": {}, "crlf": {CRLF: true, Header: true}, "escape": {Quote: '\'', Escape: '\\'}, "text": {Format: export.Text},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `CREATE TABLE t (n int GENERATED ALWAYS AS (1) STORED, "\." text)`, `INSERT INTO t ("\.") VALUES ('\.'), ('\.x'), (NULL), ('\.')`)
			want := w.CSV("TABLE t")
			w.opts = opts
			w.export("t")
			check(t, w.load(load.Options{}))
			pgtest.Same(t, "rows", w.CSV("TABLE t"), want)
		})
	}
}
