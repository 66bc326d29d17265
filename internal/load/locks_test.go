package load_test

import (
	"fmt"
	"testing"

	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestALoadDeadlocksNoTransaction(t *testing.T) {
	const ddl = "CREATE TABLE a (id serial PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int)"
	const cycle = "; ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b; ALTER TABLE b ADD FOREIGN KEY (a) REFERENCES a"
	for name, c := range map[string]struct {
		ddl, first, second string
		opts               load.Options
	}{
		"read, then write":      {ddl, "TABLE a", "UPDATE a SET b = 1", load.Options{Truncate: true}},
		"the other order":       {ddl, "TABLE b", "UPDATE a SET b = 1", load.Options{Truncate: true}},
		"a sequence first":      {ddl, "SELECT nextval('a_id_seq')", "DELETE FROM a", load.Options{Truncate: true}},
		"a view first":          {ddl + "; CREATE MATERIALIZED VIEW v AS TABLE a", "TABLE v", "TABLE a", load.Options{Truncate: true}},
		"a cycle":               {ddl + cycle, "TABLE a; TABLE b", "DELETE FROM a; DELETE FROM b", load.Options{}},
		"a row that is updated": {ddl, "INSERT INTO b VALUES (1, 7); COMMIT; BEGIN; TABLE b FOR UPDATE", "UPDATE b SET a = 8", load.Options{Merge: true}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.ddl, "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
			w.export()
			application := pgtest.NewOracle(t, w.dsn)
			application.Run("BEGIN; " + c.first)
			done := make(chan error, 1)
			go func() { done <- w.load(c.opts) }()
			pgtest.Eventually(t, "the load to wait", func() bool {
				return w.value(fmt.Sprintf("SELECT count(*) FROM pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid))", application.PID())) != "0"
			})
			application.Run(c.second + "; COMMIT")
			check(t, <-done)
			pgtest.Equal(t, "rows", w.value("SELECT * FROM a, b"), "1,,1,")
		})
	}
}

func TestTheUsersLockTimeoutHolds(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	w.export()
	pgtest.NewOracle(t, w.dsn).Run("BEGIN; TABLE t")
	w.dsn = pgtest.With(w.dsn, "lock_timeout=20")
	pgtest.Fails(t, w.load(load.Options{Truncate: true}), "lock timeout")
}

func TestOtherTimeoutsAreLifted(t *testing.T) {
	w := newWorld(t, people, peopleRows)
	w.export()
	names := []string{"statement_timeout", "idle_in_transaction_session_timeout"}
	if w.ParameterStatus("server_version") >= "17" {
		names = append(names, "transaction_timeout")
	}
	for _, name := range names {
		w.dsn = pgtest.With(w.dsn, name+"=1h")
		w.sql(fmt.Sprintf("ALTER TABLE t ADD CHECK (current_setting('%s') = '0')", name))
	}
	check(t, w.load(load.Options{}))
}
