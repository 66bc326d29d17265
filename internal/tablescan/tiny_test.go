package tablescan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// makeTinyTables makes more tables than are sent at once, whose neighbours differ in their columns.
func (w *world) makeTinyTables() (count int) {
	shapes := []string{
		"SELECT g, to_timestamp(g * 1e6), 'a,\"b' AS c FROM generate_series(1, 50) g", "SELECT 1 WHERE false", "SELECT FROM generate_series(1, 3)",
		"SELECT repeat('x', 300000), 0.1::float8 AS f", "SELECT NULL::text, '' AS empty",
	}
	for count = range 135 {
		w.Run(fmt.Sprintf("CREATE TABLE t%d AS %s", count, shapes[count%len(shapes)]))
	}
	return count + 1
}

func TestEachTinyTableGetsItsOwnRows(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		count := w.makeTinyTables()
		for jobs := range 3 {
			f := w.tables(export.Options{}, export.TableSpec{Schema: w.schema, Jobs: jobs})
			pgtest.Equal(w.T, "tables", len(f.Tables), count)
			for _, table := range f.Tables {
				pgtest.Same(w.T, table.Name, w.read(f, table), w.CSV("TABLE "+table.Name))
				info, err := os.Stat(filepath.Join(f.dir, table.Files[0].Path))
				check(w.T, err)
				pgtest.Equal(w.T, "the size in the manifest", table.Files[0].Bytes, info.Size())
			}
		}
	})
}

func TestFailureAmongTinyTablesNamesItsTableAndLeavesNothing(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		w.makeTinyTables()
		w.Run("CREATE TABLE t40_bad AS SELECT '界'")
		dir := w.TempDir()
		_, err := w.tryTables(dir, export.Options{}, export.TableSpec{Schema: w.schema, Settings: map[string]string{"client_encoding": "LATIN1"}})
		pgtest.Fails(w.T, err, "t40_bad: ")
		left, err := os.ReadDir(dir)
		check(w.T, err)
		pgtest.Equal(w.T, "files left", len(left), 0)
		check(w.T, w.db.PingContext(ctx))
	})
}
