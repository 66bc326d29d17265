package load_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const people = "CREATE TABLE t (id int PRIMARY KEY, name text)"

const peopleRows = "INSERT INTO t VALUES (1, 'Ada'), (2, 'Bo')"

func TestAPartialFeedDoesNotOverwriteItsSource(t *testing.T) {
	for name, c := range map[string]struct {
		spec       export.TableSpec
		opts       export.Options
		mergesBack bool
	}{
		"query":           {spec: export.TableSpec{Query: "SELECT id, 'x' AS name FROM t"}},
		"excluded column": {spec: export.TableSpec{ExcludeColumns: []string{"name"}}},
		"edit":            {opts: export.Options{Edit: func(row *export.Row) error { return row.Set(1, "x") }}},
		"filter":          {spec: export.TableSpec{Where: "id = 1"}, mergesBack: true},
		"limit":           {opts: export.Options{Limit: 1}, mergesBack: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, people, peopleRows)
			w.opts = c.opts
			c.spec.Name = w.schema + ".t"
			w.exportSpecs(c.spec)
			pgtest.Fails(t, w.load(load.Options{Truncate: true}), "the feed came from this database")
			if err := w.load(load.Options{Merge: true}); c.mergesBack {
				check(t, err)
			} else {
				pgtest.Fails(t, err, "the feed came from this database")
			}
			pgtest.Equal(t, "rows", w.value("TABLE t ORDER BY 1"), "1,Ada 2,Bo")
			check(t, w.load(replace))
		})
	}
}

func TestAQueryDoesNotOverwriteTheSourcesTableOfItsName(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	w.exportSpecs(export.TableSpec{Name: "t", Query: "SELECT id, 'x' AS name FROM t"})
	for _, want := range []string{"the feed came from this database", "does not say where it came from"} {
		pgtest.Fails(t, w.load(load.Options{Truncate: true}), want)
		pgtest.Fails(t, w.load(load.Options{Merge: true}), want)
		w.dropOptionalKeys()
	}
	pgtest.Equal(t, "rows", w.value("TABLE t ORDER BY 1"), "1,Ada 2,Bo")
	check(t, w.load(replace))
}

func TestWhichDatabaseCountsAsTheSource(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	for name, c := range map[string]struct {
		change   func(*export.ManifestDatabase)
		isSource bool
	}{
		"renamed":                 {func(d *export.ManifestDatabase) { d.Name = "old" }, true},
		"restored":                {func(d *export.ManifestDatabase) { d.OID++ }, true},
		"no system identifier":    {func(d *export.ManifestDatabase) { d.SystemIdentifier = "" }, true},
		"another cluster":         {func(d *export.ManifestDatabase) { d.SystemIdentifier = "1" }, false},
		"another in this cluster": {func(d *export.ManifestDatabase) { d.Name = "other"; d.OID++ }, false},
	} {
		w.exportSpecs(export.TableSpec{Name: "t", Where: "true"})
		w.edit(func(m *export.Manifest) { c.change(m.Database) })
		pgtest.Equal(t, name+" is refused", w.load(load.Options{Truncate: true}) != nil, c.isSource)
	}
}

func TestAManifestThatDoesNotNameItsSource(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	w.exportSpecs(export.TableSpec{Name: "t"})
	w.dropOptionalKeys()
	check(t, w.load(load.Options{Truncate: true}))

	for _, spec := range []export.TableSpec{w.mask("t", "SELECT id, 'x' AS name FROM t"), {Name: "t", ExcludeColumns: []string{"name"}}} {
		w.exportSpecs(spec)
		w.dropOptionalKeys()
		pgtest.Fails(t, w.load(load.Options{Truncate: true}), "does not say where it came from")
		check(t, w.load(replace))
		w.sql("TRUNCATE t")
		check(t, w.load(load.Options{Truncate: true})) // there is nothing to lose
	}
}

func TestEmptyTablesHaveNothingToLose(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	w.exportSpecs(w.mask("t", "SELECT id, 'x' AS name FROM t"))
	w.remake(w.ddl)
	check(t, w.load(load.Options{Truncate: true}))
	pgtest.Equal(t, "rows", w.value("TABLE t ORDER BY 1"), "1,x 2,x")
}
