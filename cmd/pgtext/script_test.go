//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestReportFilesGiveWhatPsqlGives(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	const isolation = "SELECT current_setting('transaction_isolation') AS i, current_setting('transaction_deferrable') AS d;"
	for _, script := range []string{
		"\\set ON_ERROR_STOP on\n\\timing off\n\\pset pager off\nBEGIN;\nSET LOCAL TIME ZONE 'Asia/Tokyo';\nSELECT to_timestamp(0);\nCOMMIT;\nRESET ALL;\n",
		"SET geqo = off; WITH update AS (SELECT 1 AS n) TABLE update; RESET geqo; SET TIME ZONE 'UTC'",
		`\set a 'it''s' ' \x41\101\n\\' "b c" :given :'given' :missing:{?given}` + "\nSELECT :'a' AS a",
		"\\set n 1\n\\set m :n + :n\n\\set n 5\n\\set gone 1 \\unset gone \\\\ SELECT :n AS n,\n\\set n 6\n:n AS o, :m AS m, :{?gone} AS g \\g\n",
		"\\set given replaced\n\\set empty\nSELECT :'given' AS g, '\\set' || :'empty' AS s -- \\o file",
		"SELECT 1 AS n\n\\q\nSELECT 'never run';\n\\o file",
		"PREPARE p AS SELECT 1 AS n; EXECUTE p; DEALLOCATE p",
		"START TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY DEFERRABLE;" + isolation + "END WORK",
		"SET geqo = off; begin; set transaction isolation level repeatable read;" + isolation + "commit",
		"SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ;" + isolation,
		"SET default_transaction_isolation = 'repeatable read'; BEGIN;" + isolation + "COMMIT",
		"SET default_transaction_isolation TO serializable; BEGIN ISOLATION LEVEL READ COMMITTED;" + isolation + "COMMIT",
		"BEGIN; SET default_transaction_isolation TO serializable;" + isolation + "COMMIT",
	} {
		s.write("q.sql", script)
		want := s.psql("-v", "given=x'y", "--csv", "-f", "q.sql")
		for _, driver := range drivers { // a setting takes a snapshot, after which the isolation level could not change
			pgtest.Equal(t, driver+": "+script, s.expect(0, "", "export", "--driver", driver, "-v", "given=x'y", "--setting", "app.x=1", "-f", "q.sql"), want)
		}
	}
}

func TestEchoGoesToStderrInItsTurn(t *testing.T) {
	s := newShell(t)
	s.write("vars.sql", "\\set month '2026 01'\n")
	const script = "\\echo -n report for\n\\echo '' :month\nDO $$BEGIN RAISE INFO 'set up'; END$$;\nSELECT 1 / :by AS n;\n\\echo done"
	got := s.expect(0, "report for 2026 01\npgtext: INFO: set up\ndone\n", "export", "-f", "vars.sql", "-c", script, "-v", "by=1")
	pgtest.Equal(t, "stdout", got, "n\n1\n")

	cmd := s.command("export", "-c", script, "-v", "by=0")
	check(t, cmd.Start())
	stderr, code := s.wait(cmd)
	pgtest.Equal(t, "the exit status, and done after a failure", fmt.Sprint(code, strings.Contains(stderr, "done")), "1 false")
}

func TestAFinalCommitWaitsForTheOutput(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE queue AS SELECT 7 AS n; CREATE TABLE log (n int)")
	s.write("a.csv", "old")
	state := func() string { return s.read("a.csv") + s.oracle.CSV("TABLE queue") + s.oracle.CSV("TABLE log") }
	const script = "BEGIN;\n" + drainQueue + ";\nINSERT INTO log SELECT 1 / :by;\nCOMMIT;"
	for _, driver := range drivers {
		args := []string{"export", "--driver", driver, "-c", script}
		s.expect(exitFailed, "--read-write", append(args, "-v", "by=1", "-o", "a.csv")...)
		s.expect(exitFailed, "missing/a.csv", append(args, "--read-write", "-v", "by=1", "-o", "missing/a.csv")...)
		s.expect(exitFailed, "division by zero", append(args, "--read-write", "-v", "by=0", "-o", "a.csv")...)
		s.expect(exitFailed, "lets the transaction write", "export", "--driver", driver, "-c", "BEGIN READ WRITE; "+drainQueue+"; COMMIT")
		s.expect(exitFailed, "read-only", "export", "--driver", driver, "--read-write", "-c", "BEGIN READ ONLY; "+drainQueue+"; COMMIT")
		pgtest.Equal(t, "after the failures", state(), "old7\n")
	}
	s.expect(0, "", "export", "-c", script, "--read-write", "-v", "by=1", "-o", "a.csv")
	pgtest.Equal(t, "after the success", state(), "n\n7\n1\n")
}
