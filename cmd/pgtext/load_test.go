//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestLoad(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT generate_series(1, 3) AS n")
	s.expect(0, "", "export", "-t", "t", "-o", "feed/{table}.csv.zst", "--manifest", "feed/m.json")
	s.expect(exitFailed, "add --truncate", "load", "feed/m.json")
	for _, driver := range drivers {
		s.expect(0, "loaded 1 table: 3 rows", "load", "--truncate", "--driver", driver, "feed/m.json")
	}
	pgtest.Equal(t, "rows", s.oracle.CSV("TABLE t"), "1\n2\n3\n")
	s.expect(exitFailed, "no such file", "load", "missing.json")
	s.expect(exitUsage, "one manifest", "load")
}

func TestLoadThatIsCutShortChangesNothing(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT generate_series(1, 3) AS n")
	s.expect(0, "", "export", "-t", "t", "-o", "t.csv", "--manifest", "m.json")
	// The load sleeps in a check of its rows.
	s.oracle.Run(`UPDATE t SET n = 0; CREATE TABLE later (n int);
		CREATE FUNCTION sleep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END';
		CREATE TRIGGER sleep AFTER INSERT ON later EXECUTE FUNCTION sleep();
		CREATE FUNCTION slow() RETURNS bool LANGUAGE sql AS 'INSERT INTO later VALUES (1); SELECT true';
		ALTER TABLE t ADD CHECK (slow()) NOT VALID`)
	const sleeping = "FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE relation = 'later'::regclass AND wait_event = 'PgSleep'"
	for want, code := range map[string]int{"interrupted": exitInterrupted, `nothing was loaded: "t.csv"`: exitFailed} {
		cmd := s.command("load", "--truncate", "m.json")
		check(t, cmd.Start())
		pgtest.Eventually(t, "the load to sleep", func() bool { return s.oracle.CSV("SELECT 1 "+sleeping) != "" })
		if code == exitInterrupted {
			check(t, cmd.Process.Signal(os.Interrupt))
		} else {
			s.oracle.Run("SELECT pg_terminate_backend(pid) " + sleeping)
		}
		if stderr, got := s.wait(cmd); got != code || !strings.Contains(stderr, want) {
			t.Errorf("exit %d and %q, want %d and %q", got, stderr, code, want)
		}
		pgtest.Equal(t, "rows after "+want, s.oracle.CSV("TABLE t"), "0\n0\n0\n")
	}
}

func TestLoadWhoseCommitIsCutHasAnUnknownOutcome(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	s.expect(0, "", "export", "-t", "t", "-o", "t.csv", "--manifest", "m.json")
	// The load has all deferred checks made before it commits, so this one defers another, which ends the session.
	s.oracle.Run(`CREATE TABLE later (n int);
		CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
			IF NEW.n = 1 THEN SET CONSTRAINTS ALL DEFERRED; INSERT INTO later VALUES (2); ELSE PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
			RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER cut AFTER INSERT ON later INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION cut();
		CREATE FUNCTION note() RETURNS bool LANGUAGE sql AS 'INSERT INTO later VALUES (1); SELECT true';
		ALTER TABLE t ADD CHECK (note()) NOT VALID`)
	s.expect(exitUnknown, "pg_xact_status", "load", "--truncate", "m.json")
}

func TestMaskedCopyRunsAsThePageHasIt(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	page, err := os.ReadFile("../../docs/loading.md")
	check(t, err)
	r := newRecipe(t, newDatabase(t, "UTF8"), string(page))
	staging := pgtest.NewOracle(t, newDatabase(t, "UTF8"))
	r.oracle.Run(`CREATE SCHEMA shop; CREATE TABLE shop.customers (id serial PRIMARY KEY, name text, country text, password_hash text);
		CREATE TABLE shop.baskets (id int GENERATED ALWAYS AS IDENTITY, customer int REFERENCES shop.customers);
		INSERT INTO shop.customers VALUES (DEFAULT, 'real name', 'NZ', 'hash'); INSERT INTO shop.baskets (customer) VALUES (1)`)
	named := func(o pgtest.Oracle) string { return "-d " + strings.TrimSpace(o.CSV("SELECT current_database()")) }
	r.blocks[0] = strings.NewReplacer("-d production", named(r.oracle), "-d staging", named(staging)).Replace(r.blocks[0])
	r.run(0, true)
	staging.Run("INSERT INTO shop.customers DEFAULT VALUES; INSERT INTO shop.baskets (customer) VALUES (2)")
	pgtest.Equal(t, "staging", staging.CSV("SELECT * FROM shop.baskets b JOIN shop.customers c ON c.id = customer ORDER BY 1"), "1,1,1,user1,NZ,\n2,2,2,,,\n")
}
