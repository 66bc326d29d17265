package tablescan_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A feed is the outcome of export.Tables.
type feed struct {
	export.Manifest
	dir string
}

func (w *world) tryTables(dir string, opts export.Options, specs ...export.TableSpec) (feed, error) {
	specs = slices.Clone(specs)
	for i := range specs {
		specs[i].AlikeConnections = w.alike
	}
	m, err := export.Tables(ctx, export.Files{Pattern: dir + "/{table}-{part}", Manifest: dir + "/manifest.json"}, w.db, opts, specs...)
	return feed{m, dir}, err
}

func (w *world) tables(opts export.Options, specs ...export.TableSpec) feed {
	w.Helper()
	f, err := w.tryTables(w.TempDir(), opts, specs...)
	check(w.T, err)
	return f
}

func (w *world) read(f feed, table export.ManifestTable) (text string) {
	for _, file := range table.Files {
		data, err := os.ReadFile(filepath.Join(f.dir, file.Path))
		check(w.T, err)
		text += string(data)
	}
	return text
}

// counts lists the tables and their numbers of rows, without the test's schema.
func (w *world) counts(f feed) string {
	var list []string
	for _, table := range f.Tables {
		list = append(list, fmt.Sprint(strings.TrimPrefix(table.Name, w.schema+"."), ":", table.Rows))
	}
	return strings.Join(list, " ")
}

const family = `CREATE TABLE parent (id int); CREATE TABLE child (more text) INHERITS (parent);
	INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2, 'a'), (3, NULL);`

func TestSchemaLoadsBack(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		other := w.newSchema()
		w.foreign("far")
		w.Run(parted + family + `CREATE TABLE ` + other + `.away (filler text, id int); ALTER TABLE parted ATTACH PARTITION ` + other + `.away DEFAULT;
			INSERT INTO parted VALUES (9999, 'away');
			CREATE TABLE "Odd/.." (id int8 GENERATED ALWAYS AS IDENTITY, gone int, total numeric(12,2), twice numeric GENERATED ALWAYS AS (2 * total) STORED, at timestamptz[]);
			ALTER TABLE "Odd/.." DROP gone; INSERT INTO "Odd/.." (total, at) VALUES (1.5, ARRAY[now(), NULL]), (NULL, NULL);
			CREATE TABLE bare (); INSERT INTO bare DEFAULT VALUES; CREATE TABLE empty (n int);
			CREATE TABLE big WITH (fillfactor = 10) AS SELECT g AS id, repeat('x', 500) FROM generate_series(1, 1100) g;
			CREATE VIEW v AS TABLE low; CREATE MATERIALIZED VIEW m AS TABLE low; CREATE SEQUENCE s`)
		var last export.Progress
		opts := export.Options{Progress: func(p export.Progress) {
			pgtest.Equal(w.T, "progress falls", p.Rows < last.Rows || p.Fraction < last.Fraction, false)
			last = p
		}}
		f := w.tables(opts, export.TableSpec{Schema: w.schema, Jobs: 3, Settings: map[string]string{"TimeZone": "Asia/Tokyo"}})
		pgtest.Equal(w.T, "tables", w.counts(f), `"Odd/..":2 bare:1 big:1100 child:2 empty:0 parent:1 parted:5401`)
		types := ""
		for _, c := range f.Tables[0].Columns {
			types += c.Name + " " + c.Type + ";"
		}
		pgtest.Equal(w.T, "columns", types, "id bigint;total numeric(12,2);at timestamp with time zone[];")
		pgtest.Equal(w.T, "the manifest's zone", f.Settings["TimeZone"], "Asia/Tokyo")
		pgtest.Equal(w.T, "the last progress", last, export.Progress{Rows: 6507, Bytes: f.Stats.Bytes, Fraction: 1})

		before := map[string]string{}
		for _, table := range f.Tables {
			before[table.Name] = w.rowsOf("SELECT tableoid, * FROM " + table.Name)
		}
		w.Run(`TRUNCATE "Odd/..", bare, big, empty, parent, parted`)
		for _, table := range f.Tables {
			_, err := w.CopyFrom(ctx, strings.NewReader(w.read(f, table)), "COPY "+table.Name+" FROM STDIN (FORMAT csv)")
			check(w.T, err)
		}
		for name, want := range before {
			pgtest.Same(w.T, name, w.rowsOf("SELECT tableoid, * FROM "+name), want)
		}
	})
}

func TestWhichTables(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		other := w.newSchema()
		w.Run(parted + family + `CREATE TABLE "Tmp.1" (); CREATE TABLE tmp_2 (); CREATE VIEW v AS TABLE child;
			CREATE TABLE ` + other + `.away PARTITION OF parted DEFAULT; CREATE TABLE ` + other + `.stray () INHERITS (child)`)
		without := func(patterns ...string) specs { return specs{{Schema: w.schema, Exclude: patterns}} }
		for _, c := range []struct {
			specs specs
			want  string
		}{
			{without(), `"Tmp.1":0 child:2 parent:1 parted:5400 tmp_2:0`},
			{without("TMP*", "par(ent|ted)"), `"Tmp.1":0 child:2`},
			{without(`"Tmp."?`, w.schema+".ch?ld", other+".par*", "high", "tmp_[0-9]"), "parent:1 parted:2999"},
			{specs{{Name: "v"}, {Name: "parent"}, {Name: "PARENT"}, {Name: "low"}}, "v:2 parent:3 low:2999"},
			{specs{{Name: "parent", Exclude: []string{"child"}}}, "parent:1"},
			{append(without("*mp*"), export.TableSpec{Name: "parent"}, export.TableSpec{Name: "parted", Where: "id < $1", Args: []any{3}}), "parent:3 parted:2"},
			{specs{{Schema: strings.ToUpper(other[:20]) + "*"}}, other + ".away:0 " + other + ".stray:0"},
			{append(without("*mp*", "parent", "child"), export.TableSpec{Schema: other}), "parted:5400 " + other + ".stray:0"},
		} {
			pgtest.Equal(t, fmt.Sprint(c.specs), w.counts(w.tables(export.Options{}, c.specs...)), c.want)
		}
		for _, c := range []struct {
			specs specs
			cause string
		}{
			{nil, "no table is named"},
			{without("*"), "no table is left"},
			{without("chlid"), "write chlid*"},
			{without(`"Tmp*"`), `no table "Tmp*" to exclude`},
			{without(other + ".parent"), "to exclude"},
			{without("a.b.c"), "a.b.c"},
			{without(`"a`), "not closed"},
			{without("("), `["("]`},
			{specs{{Schema: "no_such'; --"}}, "no schema matches no_such'; --"},
			{specs{{Name: "v"}, {Name: `no"such`}}, `no"such`},
			{specs{{Name: "v", Schema: other}}, "not both"},
			{specs{{Name: "v"}, {Name: "v", Where: "true"}}, "selected twice"},
			{specs{{Name: "v", Snapshot: "1"}, {Name: "low", Snapshot: "2"}}, "different snapshots"},
			{specs{{Name: "v", Settings: map[string]string{"a.b": "1"}}, {Name: "low", Settings: map[string]string{"A.b": "2"}}}, "two values"},
			{specs{{Name: "v"}, {Name: "low", Columns: []string{"more"}}}, w.schema + ".low: "},
		} {
			w.refusesSpecs(c.cause, c.specs...)
		}
		w.says("Notice", w.tables(export.Options{}, without()...).Stats.Notice, "child has children in other schemas")
		w.says("Notice", w.tables(export.Options{}, without("chlid*", "ch(li)d")...).Stats.Notice, "exclusion chlid*; no table matches the exclusion ch(li)d")
		_, _, err := w.try(without()[0], nil)
		pgtest.Equal(t, "Table refuses a schema", errors.Is(err, export.ErrOptions), true)
	})
}

func TestTablesComeFromOneSnapshot(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE a AS " + rows + "; CREATE TABLE b AS SELECT 1 AS id; CREATE TABLE c AS SELECT 1 AS id")
		var first sync.Once
		var wait func()
		opts := export.Options{Progress: func(export.Progress) {
			first.Do(func() {
				w.Run("DELETE FROM b; CREATE TABLE d ()")
				wait = w.inBackground("TRUNCATE c")
				w.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'c'::regclass")
			})
		}}
		id := w.holdWithoutLocks()
		pgtest.Equal(w.T, "tables", w.counts(w.tables(opts, export.TableSpec{Schema: w.schema})), "a:5400 b:1 c:1")
		wait()

		// An older snapshot has its own list of tables, and its shards add up.
		spec := export.TableSpec{Schema: w.schema, Snapshot: id, Shard: 1, Shards: 2, Jobs: 2}
		_, err := w.tryTables(w.TempDir(), export.Options{}, spec)
		pgtest.Fails(w.T, err, "c has been truncated")
		spec.Exclude = []string{"c"}
		one := w.tables(export.Options{}, spec)
		spec.Shard = 2
		two := w.tables(export.Options{}, spec)
		pgtest.Equal(w.T, "the small table's shards", fmt.Sprint(len(one.Tables), one.Tables[1].Rows, two.Tables[1].Rows), "2 1 0")
		pgtest.Same(w.T, "the large table's shards", sorted(w.read(one, one.Tables[0])+w.read(two, two.Tables[0])), w.rowsOf(rows))
		w.Run("DROP TABLE b")
		_, err = w.tryTables(w.TempDir(), export.Options{}, spec)
		pgtest.Fails(w.T, err, "dropped or renamed since the snapshot")
	})
}

func TestSchemasAreSwappedBetweenTables(t *testing.T) {
	inWorld(t, func(w *world) {
		live, next := w.newSchema(), w.newSchema()
		w.Run(fmt.Sprintf("CREATE TABLE big AS %s; CREATE TABLE %s.t AS SELECT 1 AS n; CREATE TABLE %s.t AS SELECT 2 AS n; CREATE INDEX ON big (id);"+
			"CREATE TABLE middle AS SELECT generate_series(1, 1000) n; CREATE INDEX ON middle (n)", rows, live, next))
		for _, specs := range [][]export.TableSpec{{{Schema: live}}, {{Schema: live}, {Schema: next}}} {
			var first sync.Once
			opts := export.Options{Progress: func(export.Progress) { first.Do(func() { w.Run(swapSchemas(live, next)) }) }}
			_, err := w.tryTables(t.TempDir(), opts, append(specs, export.TableSpec{Schema: w.schema})...)
			pgtest.Fails(t, err, "renamed since the snapshot")
		}
	})
}

func TestFailIfEmpty(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE filled AS SELECT 1 AS n; CREATE TABLE empty (n int)")
		opts, dir := export.Options{Header: true, FailIfEmpty: true}, t.TempDir()
		good, err := w.tryTables(dir, opts, export.TableSpec{Schema: w.schema})
		check(t, err)
		w.Run("UPDATE filled SET n = 2")
		_, err = w.tryTables(dir, opts, export.TableSpec{Name: "filled"}, export.TableSpec{Name: "empty"})
		pgtest.Equal(t, "the error is ErrEmpty", errors.Is(err, export.ErrEmpty), true)
		pgtest.Fails(t, err, w.schema+".empty")
		_, err = w.tryTables(dir, opts, export.TableSpec{Schema: w.schema, Where: "false"})
		pgtest.Equal(t, "the error is ErrEmpty", errors.Is(err, export.ErrEmpty), true)
		check(t, os.Remove(dir+"/manifest.json")) // or it would protect the file
		_, err = export.TableFiles(ctx, []string{filepath.Join(dir, good.Tables[1].Files[0].Path)}, w.db, opts, export.TableSpec{Name: "empty"})
		pgtest.Equal(t, "the error is ErrEmpty", errors.Is(err, export.ErrEmpty), true)
		pgtest.Equal(t, "the old file", w.read(good, good.Tables[1]), "n\n1\n")

		stats, err := export.Table(ctx, io.Discard, w.db, opts, export.TableSpec{Name: "empty", Jobs: 2})
		pgtest.Equal(t, "the error is ErrEmpty", errors.Is(err, export.ErrEmpty), true)
		pgtest.Equal(t, "bytes written", stats.Bytes, 0)
	})
}

// A table of one page has one order, so each way to export it must give the bytes of a query.
func TestEveryFormat(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		w.Run(`CREATE TYPE pair AS (a int, b text); CREATE TABLE big AS ` + rows + `;
			CREATE TABLE t AS SELECT g AS id, to_timestamp(g) AS at, (g, 'x')::pair FROM generate_series(1, 3) g`)
		for _, format := range []export.Format{export.CSV, export.JSON, export.JSONLines, export.Aligned, xlsx.Format} {
			opts, spec, dir := export.Options{Format: format}, export.TableSpec{Name: "t", Jobs: 2}, w.TempDir()
			var want, got bytes.Buffer
			_, err := export.Query(ctx, &want, w.db, opts, "TABLE t")
			check(w.T, err)
			_, err = export.Table(ctx, &got, w.db, opts, spec)
			check(w.T, err)
			pgtest.Same(w.T, fmt.Sprint("Table in format ", format), got.String(), want.String())

			_, err = export.TableFiles(ctx, []string{dir + "/1", dir + "/2"}, w.db, opts, spec)
			check(w.T, err)
			file, err := os.ReadFile(dir + "/1")
			check(w.T, err)
			pgtest.Same(w.T, fmt.Sprint("TableFiles in format ", format), string(file), want.String())

			f := w.tables(opts, spec, export.TableSpec{Name: "big", Columns: []string{"id"}})
			pgtest.Same(w.T, fmt.Sprint("Tables in format ", format), w.read(f, f.Tables[0]), want.String())
			stats, err := export.Table(ctx, io.Discard, w.db, opts, export.TableSpec{Name: "big", Columns: []string{"id"}, Jobs: 2})
			check(w.T, err)
			pgtest.Equal(w.T, "rows of a split table", stats.Rows, 5400)
		}
	})
}
