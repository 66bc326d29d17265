package export_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestASnapshotOfASchemaLocksItsTables(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	pgtest.Exec(t, db, "CREATE TABLE a (); CREATE TABLE b ()")
	schema := pgtest.Value[string](t, db, "SELECT current_schema")

	for _, spec := range []export.TableSpec{{}, {Name: "a", Where: "true"}, {Schema: schema, Settings: map[string]string{"role": "none"}}} {
		_, err := export.HoldSnapshotOf(ctx, db, spec)
		pgtest.Wraps(t, "a spec that a snapshot cannot follow", err, export.ErrOptions)
	}

	snapshot, err := export.HoldSnapshotOf(ctx, db, export.TableSpec{Schema: schema})
	check(t, err)
	defer snapshot.Close()
	locked := pgtest.Value[int](t, db, `SELECT count(DISTINCT relation) FROM pg_locks
		WHERE relation IN ('a'::regclass, 'b'::regclass) AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	pgtest.Equal(t, "locked tables", locked, 2)
}
