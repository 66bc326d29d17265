//go:build unix

package export_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const accounts = `CREATE TABLE accounts AS SELECT g AS id, 100 AS balance, repeat('x', 100) AS filler FROM generate_series(1, 30000) g;`

func sorted(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func table(t *testing.T, db *sql.DB, opts export.Options, spec export.TableSpec) (string, export.Stats) {
	t.Helper()
	var out strings.Builder
	stats, err := export.Table(pgtext.CaptureTag(ctx, new(pgtext.Tag)), &out, db, opts, spec)
	check(t, err)
	return out.String(), stats
}

func TestTableKinds(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts + `
			CREATE TABLE "Odd ""t"";" AS SELECT id AS "A b", to_timestamp(id) AS at FROM accounts;
			CREATE TABLE empty (n int);
			CREATE TABLE parted (id int, filler text) PARTITION BY RANGE (id);
			CREATE TABLE none (id int) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (25000) PARTITION BY HASH (id);
			CREATE TABLE low0 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 0);
			CREATE TABLE low1 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 1);
			CREATE TABLE high (filler text, id int);
			ALTER TABLE parted ATTACH PARTITION high DEFAULT;
			INSERT INTO parted SELECT id, filler FROM accounts;
			CREATE TABLE parent (id int); CREATE TABLE child (more text) INHERITS (parent);
			INSERT INTO child SELECT id, filler FROM accounts;
			CREATE MATERIALIZED VIEW stored AS TABLE accounts;
			CREATE VIEW computed AS TABLE accounts`)
		for _, name := range []string{"ACCOUNTS", `"Odd ""t"";"`, "empty", "parted", "none", "parent", "stored", "computed"} {
			want, err := oracle.TryCopy("TABLE "+name, "FORMAT csv, HEADER")
			check(t, err)
			header, _, _ := strings.Cut(want, "\n")
			for _, jobs := range []int{0, 3} {
				var last export.Progress
				opts := export.Options{Header: true, Progress: func(p export.Progress) { last = p }}
				got, stats := table(t, db, opts, export.TableSpec{Name: name, Jobs: jobs})
				pgtest.Same(t, name, sorted(got), sorted(want))
				pgtest.Equal(t, name+" starts with its header", strings.HasPrefix(got, header+"\n"), true)
				pgtest.Equal(t, name+" rows", stats.Rows, int64(strings.Count(want, "\n")-1))
				pgtest.Equal(t, name+" is serial", strings.Contains(stats.Serial, "computed is a view"), name == "computed" && jobs > 1)
				if jobs > 1 && stats.Rows > 0 && stats.Serial == "" {
					pgtest.Equal(t, name+" progress", last, export.Progress{Rows: stats.Rows, Bytes: stats.Bytes, Fraction: 1})
				}
			}
		}

		got, _ := table(t, db, export.Options{}, export.TableSpec{
			Name: `"Odd ""t"";"`, Columns: []string{"at", "A b"}, Where: `"A b" < $1 OR "A b" % 1000 = 0 -- some`, Args: []any{5}, Jobs: 2,
		})
		pgtest.Same(t, "a filter", sorted(got), sorted(oracle.CSV(`SELECT at, "A b" FROM "Odd ""t"";" WHERE "A b" < 5 OR "A b" % 1000 = 0`)))

		db.SetMaxOpenConns(1)
		_, stats := table(t, db, export.Options{}, export.TableSpec{Name: "accounts", Jobs: 4})
		pgtest.Equal(t, "rows with a pool of one", stats.Rows, 30000)
	})
}

func TestBadTables(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run("CREATE TABLE t (n int)")
		for _, c := range []struct {
			spec export.TableSpec
			want string
		}{
			{export.TableSpec{}, "no table is named"},
			{export.TableSpec{Name: "missing"}, "no table or view named missing"},
			{export.TableSpec{Name: "t; DROP TABLE t"}, "t; DROP TABLE t"},
			{export.TableSpec{Name: "t", Columns: []string{`n" FROM t --`}}, "does not exist"},
			{export.TableSpec{Name: "t", Where: "n = 1) OR (n = 2"}, `stray ")"`},
			{export.TableSpec{Name: "t", Where: "n = $1"}, "takes 1 parameters, but has 0"},
			{export.TableSpec{Name: "t", Jobs: 1 << 30}, "the most is"},
			{export.TableSpec{Name: "t", Shard: 1, Shards: 2}, "need a snapshot"},
			{export.TableSpec{Name: "t", Shard: 0, Shards: 2, Snapshot: "1"}, "count from 1"},
			{export.TableSpec{Name: "t", Snapshot: "1'; DROP TABLE t; --"}, "not a snapshot ID"},
		} {
			_, err := export.Table(ctx, io.Discard, db, export.Options{}, c.spec)
			pgtest.Wraps(t, c.want, err, export.ErrOptions)
			pgtest.Fails(t, err, c.want) // so that it is refused for the right reason
		}
		_, err := export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: "t", Snapshot: "00000003-0000001B-1"})
		pgtest.Fails(t, err, "not held")
		oracle.Run("TABLE t")
	})
}

func TestOneInstantWhileWritersAreBusy(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts)
		want := sorted(oracle.CSV("TABLE accounts"))
		// Each write to the output waits for a commit that moves, adds and removes rows all over the table.
		var out strings.Builder
		round := 0
		busy := pgtest.WriterFunc(func(p []byte) (int, error) {
			if round++; round == 1 {
				oracle.Run("DELETE FROM accounts WHERE id % 50 = 0") // most likely before the helpers have begun
				pgtest.Eventually(t, "three connections at work", func() bool {
					return pgtest.Value[int](t, db, "SELECT count(*) FROM pg_locks WHERE relation = 'accounts'::regclass") >= 3
				})
			}
			oracle.Run(fmt.Sprintf(`UPDATE accounts SET balance = balance + 1 WHERE id %% 100 = %d;
				DELETE FROM accounts WHERE id %% 1000 = %[1]d; INSERT INTO accounts VALUES (-%[1]d, 0, '')`, round))
			return out.Write(p)
		})
		_, err := export.Table(ctx, busy, db, export.Options{}, export.TableSpec{Name: "accounts", Jobs: 3})
		check(t, err)
		pgtest.Same(t, "rows", sorted(out.String()), want)
	})
}

func TestOneFailureStopsAll(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts)
		idle := func() { pgtest.Eventually(t, "the connections", func() bool { return db.Stats().InUse == 0 }) }
		// The first stripe would sleep for an hour.
		spec := export.TableSpec{Name: "accounts", Jobs: 3, Where: "CASE id WHEN 1 THEN pg_sleep(3600) IS NULL ELSE 1 / (id - 29000) = 0 END"}
		dir := t.TempDir()
		_, err := export.Table(ctx, io.Discard, db, export.Options{}, spec)
		pgtest.Fails(t, err, "division by zero")
		_, err = export.TableFiles(ctx, []string{dir + "/1.gz", dir + "/2.gz", dir + "/3.gz"}, db, export.Options{}, spec)
		pgtest.Fails(t, err, "division by zero")
		pgtest.Equal(t, "files left", listDir(t, dir), "")
		idle()

		spec.Where = ""
		cancellable, cancel := context.WithCancel(ctx)
		_, err = export.Table(cancellable, pgtest.WriterFunc(func(p []byte) (int, error) { cancel(); return len(p), nil }), db, export.Options{}, spec)
		pgtest.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		idle()

		defer idle()
		defer func() { pgtest.Equal(t, "panic", recover(), any("boom")) }()
		_, err = export.Table(ctx, pgtest.WriterFunc(func([]byte) (int, error) { panic("boom") }), db, export.Options{}, spec)
		t.Error(err)
	})
}

func TestTableFiles(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts + "CREATE VIEW computed AS TABLE accounts")
		dir := t.TempDir()
		names := []string{filepath.Join(dir, "1.csv"), filepath.Join(dir, "2.csv.gz"), filepath.Join(dir, "3.csv.zst")}
		for _, name := range []string{"accounts", "computed"} {
			stats, err := export.TableFiles(ctx, names, db, export.Options{Header: true}, export.TableSpec{Name: name})
			check(t, err)
			all := ""
			for i, file := range names {
				rows, headed := strings.CutPrefix(readFile(t, file), "id,balance,filler\n")
				pgtest.Equal(t, file+" has a header", headed, true)
				pgtest.Equal(t, file+" has rows", rows != "", i == 0 || stats.Serial == "")
				all += rows
			}
			pgtest.Same(t, name, sorted(all), sorted(oracle.CSV("TABLE accounts")))
		}
		_, err := export.TableFiles(ctx, []string{names[0], names[0]}, db, export.Options{}, export.TableSpec{Name: "accounts"})
		pgtest.Wraps(t, "one name twice", err, export.ErrOptions)
		pgtest.Equal(t, "the folder", listDir(t, dir), "1.csv 2.csv.gz 3.csv.zst")
	})
}

func TestHeldSnapshot(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts + `CREATE TABLE parted (LIKE accounts) PARTITION BY LIST (balance);
			ALTER TABLE parted ATTACH PARTITION accounts FOR VALUES IN (100);
			CREATE TABLE unlocked AS SELECT 1; CREATE TABLE late AS SELECT id, 7 AS balance, filler FROM accounts; CREATE VIEW computed AS TABLE accounts`)
		want := sorted(oracle.CSV("TABLE parted"))
		snapshot, err := export.HoldSnapshot(ctx, db, "parted", "computed")
		check(t, err)
		defer snapshot.Close()
		oracle.Run("ALTER TABLE parted ATTACH PARTITION late FOR VALUES IN (7)")
		for _, name := range []string{"parted", "computed"} {
			all := ""
			for shard := 1; shard <= 7; shard++ { // more shards than stripes
				oracle.Run("UPDATE accounts SET filler = filler || 'y' WHERE id % 10 = 0")
				text, _ := table(t, db, export.Options{}, export.TableSpec{Name: name, Snapshot: snapshot.ID(), Shard: shard, Shards: 7, Jobs: shard % 3})
				all += text
			}
			pgtest.Same(t, name, sorted(all), want)
		}

		text, _ := table(t, db, export.Options{}, export.TableSpec{Name: "parted", Snapshot: snapshot.ID()})
		pgtest.Same(t, "on one connection", sorted(text), want)
		oracle.Run("TRUNCATE unlocked")
		_, err = export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: "unlocked", Snapshot: snapshot.ID()})
		pgtest.Fails(t, err, "truncated or rewritten since the snapshot")

		// A TRUNCATE waits for the snapshot. A shard that queued behind it would wait for ever.
		var truncate sync.WaitGroup
		truncate.Go(func() { oracle.Run("TRUNCATE parted") })
		pgtest.Eventually(t, "TRUNCATE to wait", func() bool {
			return pgtest.Value[bool](t, db, "SELECT count(*) > 0 FROM pg_locks WHERE relation = 'parted'::regclass AND NOT granted")
		})
		_, err = export.Table(ctx, io.Discard, db, export.Options{}, export.TableSpec{Name: "parted", Snapshot: snapshot.ID()})
		pgtest.Fails(t, err, "waiting for the table")
		check(t, errors.Join(snapshot.Ping(ctx), snapshot.Close()))
		truncate.Wait()
		pgtest.Equal(t, "Ping fails once it is closed", snapshot.Ping(ctx) != nil, true)
	})
}

// A snapshot from before a TRUNCATE sees neither the old rows nor the new.
func TestReloadUnderWay(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS TABLE t")
		for _, name := range []string{"t", "v"} {
			oracle.Run("BEGIN; TRUNCATE t; INSERT INTO t VALUES (2)")
			var commit sync.WaitGroup
			commit.Go(func() {
				pgtest.Eventually(t, "the export to wait", func() bool {
					return pgtest.Value[bool](t, db, "SELECT count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted")
				})
				oracle.Run("COMMIT")
			})
			got, _ := table(t, db, export.Options{}, export.TableSpec{Name: name, Jobs: 2})
			commit.Wait()
			pgtest.Equal(t, name, got, "2\n")
		}
	})
}
