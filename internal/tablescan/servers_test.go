//go:build unix

package tablescan_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/tablescan"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A cluster is a server that a test can restart. It listens only on a socket in its own folder.
type cluster struct {
	t        *testing.T
	dir, dsn string
	owner    *syscall.Credential
}

func newCluster(t *testing.T, options string) *cluster {
	if pgserver.BinDir() == "" {
		t.Fatal("this test needs an installed PostgreSQL: apt-get install postgresql, or set PGTEXT_PG_BINDIR")
	}
	dir, err := os.MkdirTemp("/tmp", "pgtext-") // a socket's path must be short
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	c := &cluster{t: t, dir: dir, dsn: "host=" + dir + " port=5432 user=postgres dbname=postgres sslmode=disable"}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		check(t, err)
		uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(t, os.Chown(dir, int(uid), int(gid)))
	}
	c.run("initdb", "--no-sync", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C")
	c.run("pg_ctl", "start", "--log=log", "--options=-p 5432 -h '' -k "+dir+" -c fsync=off -c autovacuum=off "+options)
	t.Cleanup(func() { c.run("pg_ctl", "stop", "--mode=immediate") })
	return c
}

func (c *cluster) run(program string, args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(ctx, filepath.Join(pgserver.BinDir(), program), append(args, "--pgdata="+c.dir+"/data")...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func (c *cluster) restartAsStandby() *world {
	check(c.t, os.WriteFile(c.dir+"/data/standby.signal", nil, 0o644))
	c.run("pg_ctl", "restart", "--log=log")
	return newWorld(c.t, pgtest.Drivers[0], c.dsn)
}

func TestStandbySharesOnlySafeSnapshots(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	c := newCluster(t, "-c max_prepared_transactions=1")
	// To a standby, a prepared transaction is one that is open on the primary.
	w := newWorld(t, pgtest.Drivers[0], c.dsn)
	w.Run("CREATE TABLE t AS " + rows)
	w.Run(`CREATE SCHEMA logs; CREATE TABLE logs.p (n int, note text) PARTITION BY HASH (n); CREATE UNLOGGED TABLE logs.scratch ();
		CREATE TABLE logs.kept (note text, n int); ALTER TABLE logs.p ATTACH PARTITION logs.kept FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE UNLOGGED TABLE logs.lost PARTITION OF logs.p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO logs.p SELECT g, 'x' FROM generate_series(1, 20) g`)
	kept := w.rowsOf("SELECT n, note FROM logs.kept WHERE n > 2")
	w.Run("BEGIN; DELETE FROM t; PREPARE TRANSACTION 'open'")
	w.Run("CREATE TABLE later AS SELECT 1")
	want := w.rowsOf("TABLE t")
	w.gives(want, export.TableSpec{Name: "t", Jobs: 2, Snapshot: w.holdWithoutLocks()}, nil) // which is safe on a primary

	w = c.restartAsStandby()
	const cause = "a standby's snapshot cannot be shared safely"
	w.says("Serial", w.gives(want, export.TableSpec{Name: "t", Jobs: 3}, nil).Serial, cause)
	stats, err := export.TableFiles(ctx, []string{t.TempDir() + "/1", t.TempDir() + "/2"}, w.db, export.Options{}, export.TableSpec{Name: "t"})
	check(t, err)
	w.says("TableFiles' Serial", stats.Serial, cause)
	m, err := export.Tables(ctx, export.Files{Pattern: t.TempDir() + "/{table}"}, w.db, export.Options{}, export.TableSpec{Schema: "public", Jobs: 2})
	check(t, err)
	w.says("Tables' Notice", m.Stats.Notice, cause)
	pgtest.Equal(t, "the snapshot has the open transaction",
		w.value("SELECT pg_visible_in_snapshot(xmax::text::xid8, '"+m.Snapshot+"') FROM t LIMIT 1"), "f")

	logs := export.TableSpec{Schema: "logs"}
	_, err = w.tryTables(t.TempDir(), export.Options{}, logs)
	pgtest.Fails(t, err, "unlogged tables: exclude logs.lost, logs.scratch")
	logs.Exclude, logs.Where = []string{"lost", "scratch"}, "p.n > 2"
	f := w.tables(export.Options{}, logs)
	pgtest.Same(t, "the logged partition", sorted(w.read(f, f.Tables[0])), kept)

	pgtest.Equal(t, "connections opened", w.db.Stats().OpenConnections, 1)
	_, err = export.HoldSnapshot(ctx, w.db, "t")
	pgtest.Fails(t, err, cause)
	unsafe := export.TableSpec{Name: "t", Snapshot: w.holdWithoutLocks(), Shard: 1, Shards: 2}
	w.refuses(cause, unsafe)
	_, err = tablescan.Begin(ctx, w.db, tablescan.TxOptions{Snapshot: unsafe.Snapshot})
	pgtest.Fails(t, err, cause)

	w.Run("SELECT pg_promote()")
	w.refuses(cause, unsafe)
	w.gives(want, export.TableSpec{Name: "t", Jobs: 2, Snapshot: w.holdWithoutLocks()}, nil)
	w.Run("ROLLBACK PREPARED 'open'")

	w = c.restartAsStandby()
	stats = w.gives(want, export.TableSpec{Name: "t", Jobs: 2}, func() { w.awaitReaders("t", 2) })
	pgtest.Equal(t, "Serial on a quiet standby", stats.Serial, "")
	pgtest.Same(t, "shards on a quiet standby", w.shards(export.TableSpec{Name: "t", Snapshot: w.hold("t")}, nil), want)
}

// A dealer gives its connections to some servers in turn, as a balancing proxy does.
type dealer struct {
	driver driver.Driver
	dsns   []string
	dealt  atomic.Int64
}

func (d *dealer) Connect(context.Context) (driver.Conn, error) {
	return d.driver.Open(d.dsns[int(d.dealt.Add(1)-1)%len(d.dsns)])
}

func (d *dealer) Driver() driver.Driver { return d.driver }

func TestOnASmallServer(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	c := newCluster(t, "-c max_connections=12 -c max_locks_per_transaction=10")
	small := newWorld(t, pgtest.Drivers[0], c.dsn)

	t.Run("connections are dealt to two servers", func(t *testing.T) {
		for _, name := range pgtest.Drivers {
			w := newWorld(t, name, pgtest.DSN(t))
			w.Run("CREATE TABLE t AS " + rows)
			w.db = pgtest.Keep(w.T, sql.OpenDB(&dealer{driver: w.db.Driver(), dsns: []string{w.dsn, c.dsn}}))
			w.says("Notice", w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2}, w.awaitGivenUp()).Notice, "not held on this server")
		}
	})

	t.Run("pg_locks and some functions are revoked", func(t *testing.T) {
		small.Run(`CREATE ROLE reader LOGIN; CREATE SCHEMA hardened; SET search_path = hardened;` + parted + `
			CREATE TABLE t AS TABLE parted; CREATE VIEW v AS TABLE t; CREATE TABLE elsewhere (); CREATE TABLE late AS SELECT 9000 AS id, '' AS filler;
			GRANT USAGE ON SCHEMA hardened TO reader; GRANT SELECT ON t, v, parted TO reader; RESET search_path;
			REVOKE ALL ON pg_locks FROM PUBLIC; REVOKE ALL ON FUNCTION set_config, pg_last_wal_replay_lsn FROM PUBLIC`)
		w := newWorld(t, pgtest.Drivers[0], c.dsn+" search_path=hardened")
		w.db = pgtest.Open(t, w.driver, w.dsn, "user=reader")
		pgtest.NewOracle(t, c.dsn).Run("BEGIN; SELECT pg_current_xact_id()")
		w.Run("SELECT pg_current_xact_id()") // so that snapshots list the open transaction
		want, id := w.rowsOf("TABLE t"), w.hold("parted")
		truncate := func() { w.Run("TRUNCATE elsewhere") }
		for _, spec := range []export.TableSpec{{Name: "t"}, {Name: "v"}, {Name: "parted", Jobs: 2}, {Name: "t", Snapshot: id}} {
			w.gives(want, spec, truncate)
		}
		w.Run("ALTER TABLE parted ATTACH PARTITION late DEFAULT")
		pgtest.Same(t, "shards", w.shards(export.TableSpec{Name: "parted", Snapshot: id}, nil), want)

		id = w.holdWithoutLocks()
		w.Run("TRUNCATE t")
		w.refuses("t has been truncated or rewritten since the snapshot, so its rows", export.TableSpec{Name: "t", Snapshot: id})
		w.refuses("t has been truncated or rewritten since the snapshot, and only a role that may read pg_locks", export.TableSpec{Name: "v", Snapshot: id})
	})

	// Each table and index is made in a transaction of its own, for want of locks.
	const indexes = "CREATE INDEX ON %[1]s (id); CREATE INDEX ON %[1]s (id); CREATE INDEX ON %[1]s (id); CREATE INDEX ON %[1]s (id);"
	t.Run("many partitions", func(t *testing.T) {
		small.Run("CREATE TABLE t (id int, filler text) PARTITION BY HASH (id)")
		for i := range 12 {
			small.Run(fmt.Sprintf("CREATE TABLE %s PARTITION OF t FOR VALUES WITH (MODULUS 12, REMAINDER %d);"+indexes, fmt.Sprint("t", i), i))
		}
		small.Run("INSERT INTO t " + rows)
		w := newWorld(t, pgtest.Drivers[0], c.dsn)
		w.says("Notice", w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 8}, nil).Notice, "max_locks_per_transaction")
	})
	t.Run("the locks on finished tables are let go", func(t *testing.T) {
		small.Run("CREATE SCHEMA many")
		for i := range 70 {
			small.Run(fmt.Sprintf("CREATE TABLE %s AS SELECT 1 AS id;"+indexes, fmt.Sprint("many.t", i)))
		}
		most := 0
		opts := export.Options{Progress: func(export.Progress) {
			held, _ := strconv.Atoi(small.value("SELECT count(*) FROM pg_locks JOIN pg_index ON indexrelid = relation WHERE relation > 16384"))
			most = max(most, held)
		}}
		m, err := export.Tables(ctx, export.Files{Pattern: t.TempDir() + "/{table}"}, small.db, opts, export.TableSpec{Schema: "many"})
		check(t, err)
		pgtest.Equal(t, "rows", m.Stats.Rows, 70)
		if most == 0 || most >= 4*60 {
			t.Errorf("%d indexes were locked at once, want some but fewer than %d", most, 4*60)
		}
	})
}
