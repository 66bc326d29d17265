//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const drainQueue = "DELETE FROM queue RETURNING n"

// newQueue makes a table of one row, whose deletion runs the PL/pgSQL statement during COMMIT.
func (s *shell) newQueue(atCommit string) {
	s.oracle.Run(`CREATE TABLE queue AS SELECT 7 AS n;
		CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN ` + atCommit + `; RETURN NULL; END$$;
		CREATE CONSTRAINT TRIGGER t AFTER DELETE ON queue INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit()`)
}

func TestFailedCommitKeepsTheOldFile(t *testing.T) {
	s := newShell(t)
	s.newQueue("RAISE serialization_failure")
	s.write("a.csv", "old")
	for _, driver := range drivers {
		for _, more := range [][]string{nil, {"--manifest", "m.json"}} {
			s.expect(exitFailed, "nothing was changed", append([]string{"export", "--driver", driver, "--read-write", "-c", drainQueue, "-o", "a.csv"}, more...)...)
			pgtest.Equal(t, "the files and the table", fmt.Sprint(len(s.files()), s.read("a.csv"), s.oracle.CSV("TABLE queue")), "1old7\n")
		}
	}
}

func TestRowsSurviveACommitOfUnknownOutcome(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	for _, driver := range drivers {
		for _, mishap := range []string{"cut", "cut with a manifest", "interrupt", "kill"} {
			t.Run(driver+", "+mishap, func(t *testing.T) {
				s := newShell(t)
				const lock = "('queue'::regclass::oid::bigint)"
				s.newQueue("PERFORM pg_advisory_xact_lock" + lock)
				s.oracle.Run("SELECT pg_advisory_lock" + lock)
				s.write("a.csv", "old")
				args := []string{"export", "--driver", driver, "--read-write", "-c", drainQueue, "-o", "a.csv"}
				if strings.HasSuffix(mishap, "manifest") {
					args = append(args, "--manifest", "m.json")
				}

				proxy := pgtest.NewProxy(t, s.dsn)
				cmd := s.command(append(args, "-d", proxy.DSN)...)
				check(t, cmd.Start())
				pgtest.Eventually(t, "the commit to start", func() bool {
					return s.oracle.CSV("SELECT 1 FROM pg_locks WHERE objid = 'queue'::regclass AND NOT granted") != ""
				})
				wantCode := exitUnknown
				switch mishap {
				case "interrupt":
					check(t, cmd.Process.Signal(os.Interrupt))
				case "kill":
					check(t, cmd.Process.Kill())
					wantCode = -1
				default:
					proxy.Close()
				}
				stderr, code := s.wait(cmd)
				pgtest.Equal(t, "the exit status after "+stderr, code, wantCode)
				pgtest.Equal(t, "the old file", s.read("a.csv"), "old")
				s.oracle.Run("SELECT pg_advisory_unlock_all()")

				s.expect(0, "", args...)
				kept, err := filepath.Glob(filepath.Join(s.dir, "a.csv.*.kept"))
				if err != nil || len(kept) != 1 {
					t.Fatalf("after a second run the kept files are %q, %v", kept, err)
				}
				pgtest.Equal(t, "the kept rows", s.read(filepath.Base(kept[0])), "n\n7\n")
				if strings.HasPrefix(mishap, "cut") {
					pgtest.Equal(t, "the message names the file", strings.Contains(stderr, filepath.Base(kept[0])), true)
					pgtest.Equal(t, "the message's query", s.oracle.CSV(regexp.MustCompile(`SELECT pg_xact_status\(.*?\)`).FindString(stderr)), "committed\n")
					pgtest.Equal(t, "the second run", s.read("a.csv"), "n\n")
				}
			})
		}
	}
}

func TestReadWriteCommitsAfterStdout(t *testing.T) {
	s := newShell(t)
	s.newQueue("NULL")
	pgtest.Equal(t, "stdout, and then the table", s.expect(0, "", "export", "--read-write", "-c", drainQueue)+s.oracle.CSV("TABLE queue"), "n\n7\n")
}

// Kept files are for rows that may have left the table. No later run removes them.
func TestAKillBeforeTheCommitKeepsNoFile(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	for _, flags := range []string{"", "--read-write", "--manifest m.json", "--read-write --manifest m.json"} {
		t.Run(flags, func(t *testing.T) {
			s := newShell(t)
			s.oracle.Run("CREATE TABLE queue AS SELECT 7 AS n")
			s.oracle.Run("SELECT pg_advisory_lock('queue'::regclass::oid::bigint)")
			args := append(strings.Fields("export -o a.csv "+flags), "-c", "TABLE queue",
				"-c", "DO $$BEGIN PERFORM pg_advisory_xact_lock('queue'::regclass::oid::bigint); END$$")
			cmd := s.command(args...)
			check(t, cmd.Start())
			pgtest.Eventually(t, "the statement after the query", func() bool {
				return s.oracle.CSV("SELECT 1 FROM pg_locks WHERE objid = 'queue'::regclass AND NOT granted") != ""
			})
			check(t, cmd.Process.Kill())
			s.wait(cmd)
			s.oracle.Run("SELECT pg_advisory_unlock_all()")

			s.expect(0, "", args...)
			pgtest.Equal(t, "files after the next run", len(s.files()), 1+strings.Count(flags, "m.json"))
		})
	}
}
