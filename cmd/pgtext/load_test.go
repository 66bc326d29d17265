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
	s.oracle.Run("CREATE TABLE t AS SELECT generate_series(1, 3) AS n; ALTER TABLE t ADD PRIMARY KEY (n); CREATE TABLE keyless ()")
	s.expect(0, "", "export", "--schema", s.schema(), "-o", "feed/{table}.csv.zst", "--manifest", "feed/m.json")
	s.expect(exitFailed, "add --merge to insert and update by primary key, or --truncate", "load", "feed/m.json")
	database := strings.TrimSpace(s.oracle.CSV("SELECT current_database()"))
	s.expect(0, `into the database "`+database+`" at `, "load", "--truncate", "feed/m.json")
	s.oracle.Run("DELETE FROM t WHERE n = 2")
	s.expect(exitFailed, "needs a primary key", "load", "--merge", "feed/m.json")
	s.expect(0, "inserted 1 row and updated 0", "load", "--merge", "-t", "t", "feed/m.json")
	s.expect(0, "loaded 1 table: 3 rows", "load", "--merge", "-t", "t", "feed/m.json")
	pgtest.Equal(t, "rows", s.oracle.CSV("TABLE t ORDER BY 1"), "1\n2\n3\n")

	s.expect(0, "", "export", "-t", "t", "--where", "n = 1", "-o", "t.csv", "--manifest", "m.json")
	s.expect(exitFailed, "add --target-is-copy", "load", "--truncate", "m.json")
	s.expect(0, "1 row", "load", "--truncate", "--target-is-copy", "m.json")
}

func TestLoadExplainsAMistake(t *testing.T) {
	s := newShell(t)
	s.expect(0, "", "export", "-c", "SELECT 1", "-o", "feed/rows.csv", "--manifest", "feed/m.json")
	for _, command := range []string{"load", "verify"} {
		s.expect(exitFailed, "name the manifest in it, feed/m.json", command, "feed")
		s.expect(exitFailed, "has no manifest", command, ".")
		s.expect(exitFailed, "feed/rows.csv is not a manifest", command, "feed/rows.csv")
		s.expect(exitFailed, "no such file", command, "missing.json")
		s.expect(exitUsage, "one manifest", command)
	}
	s.expect(exitFailed, `psql's \copy`, "load", "feed/rows.csv")
	s.expect(exitFailed, "no table other, but only query", "load", "-t", "other", "feed/m.json")
	s.expect(exitUsage, "give only one", "load", "--merge", "--truncate", "feed/m.json")
	s.expect(exitUsage, "no --driver pq", "load", "--driver", "pq", "feed/m.json")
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
