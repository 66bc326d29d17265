package tablescan_test

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// A check for changes takes time with the number of relations in use, so there must not be one for each query.
func TestManyQueriesShareTheirChecks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE t AS SELECT 1 AS n; CREATE FUNCTION mask(int) RETURNS int STABLE SET search_path = '' LANGUAGE sql AS 'SELECT -$1'")
		checks := 0
		log := pgtest.WriterFunc(func(record []byte) (int, error) {
			checks += strings.Count(string(record), "SELECT oid FROM suspects")
			return len(record), nil
		})
		db, err := pgxtext.Open(w.dsn, pgtext.WithLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
		check(t, err)
		w.db = pgtest.Keep(t, db)
		var queries specs
		for i := range 64 {
			queries = append(queries, export.TableSpec{Name: fmt.Sprint("q", i), Query: "SELECT mask(n) FROM t"})
		}
		pgtest.Equal(t, "rows", w.tables(export.Options{}, queries...).Stats.Rows, 64)
		pgtest.Equal(t, "checks: the first, one for each batch and the last", checks, 4)
	})
}

// The leader checks the tables that it has locked from the start only after its last batch.
func TestSchemasAreSwappedAmongManyQueries(t *testing.T) {
	inWorld(t, func(w *world) {
		live, next := w.newSchema(), w.newSchema()
		w.Run(fmt.Sprintf("CREATE TABLE %s.t AS SELECT 1 AS n; CREATE TABLE %s.t AS SELECT 2 AS n", live, next))
		var queries specs
		for i := range 40 {
			queries = append(queries, export.TableSpec{Name: fmt.Sprint("q", i), Query: "TABLE " + []string{live, next}[i%2] + ".t"})
		}
		opts := export.Options{Progress: func(p export.Progress) {
			if p.Rows == 1 {
				w.Run(swapSchemas(live, next))
			}
		}}
		_, err := w.tryTables(t.TempDir(), opts, queries...)
		pgtest.Fails(t, err, "renamed since the snapshot")
	})
}

func TestSettingInAFunctionEndsWithItsQuery(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE FUNCTION round_off() RETURNS int LANGUAGE plpgsql AS 'BEGIN SET LOCAL extra_float_digits = -14; RETURN 1; END'")
		w.writes("a[n] [1] b[f] [0.25]", specs{{Name: "a", Query: "SELECT round_off() AS n"}, {Name: "b", Query: "SELECT 0.25::float8 AS f"}}...)
	})
}

// A countedArg counts how often it is encoded for a search.
type countedArg struct{ count *atomic.Int64 }

func (countedArg) Value() (driver.Value, error) { return "1", nil }

func (a countedArg) MarshalJSON() ([]byte, error) {
	a.count.Add(1)
	return []byte(`"1"`), nil
}

func TestArgsAreSearchedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b AS TABLE a; CREATE TABLE c AS TABLE a")
		var count atomic.Int64
		schema := export.TableSpec{Schema: w.schema, Where: "n = $1", Args: []any{countedArg{&count}}, Jobs: 2}
		named := schema
		named.Schema, named.Name = "", "c"
		pgtest.Equal(t, "rows", w.tables(export.Options{}, schema, named).Stats.Rows, 3)
		pgtest.Equal(t, "searches", count.Load(), 1)
	})
}
