//go:build unix

package main

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestSnapshotRunsACommand(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	schema := s.schema()
	s.env = append(s.env, "PATH="+os.Getenv("PATH"), "PGTEXT="+s.command().Path)
	sh := func(script string) []string {
		return []string{"snapshot", "--schema", schema, "--", "sh", "-c", script}
	}

	got := s.expect(0, "", sh(`$PGTEXT export --read-write -c "INSERT INTO t VALUES (2) RETURNING n" && $PGTEXT export -t t --snapshot "$PGTEXT_SNAPSHOT"`)...)
	pgtest.Equal(t, "the new row, and then the snapshot's", got, "n\n2\nn\n1\n")
	s.expect(exitFailed, "could not obtain lock", sh(`$PGTEXT export --read-write -c "LOCK t NOWAIT; SELECT 1"`)...)
	pgtest.Equal(t, "stdin", s.expect(42, "", sh("cat; exit 42")...), "SELECT 'from stdin' AS s;")
	s.expect(128+int(syscall.SIGPIPE), "", sh("kill -PIPE $$")...) // which the command must not inherit as ignored
	s.expect(exitCannotRun, "missing", "snapshot", "-t", "t", "--", "./missing")
	s.expect(exitUsage, "put -- before", "snapshot", "-t", "t", "true")
	s.expect(exitUsage, "needs a command", "snapshot", "-t", "t", "--")

	cmd := s.command(sh(`trap 'exit 7' TERM; : > started; while :; do sleep 0.05; done`)...)
	check(t, cmd.Start())
	pgtest.Eventually(t, "the command to start", func() bool { return len(s.files()) > 0 })
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	stderr, code := s.wait(cmd)
	pgtest.Equal(t, "the end after SIGTERM", fmt.Sprint(stderr, code), "7")
}

// The exports decide what they may read. The snapshot only has to keep the tables as they are.
func TestSnapshotHoldsASchemaWithRowSecurity(t *testing.T) {
	s := newShell(t)
	role, schema := s.newRole(), s.schema()
	s.oracle.Run("CREATE TABLE t (n int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO " + role)
	s.env = append(s.env, "PGOPTIONS=-crole="+role)
	s.expect(0, "", "snapshot", "--schema", schema, "--for", "1ms")
	s.expect(exitFailed, "no_such_schema", "snapshot", "--schema", "no_such_schema", "--for", "1ms")
}

// The command takes this variable out of its own environment, since pgx refuses it.
func TestTheSnapshotsCommandGetsTheWholeEnvironment(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t ()")
	s.env = append(s.env, "PGGSSLIB=gssapi")
	pgtest.Equal(t, "the variable", s.expect(0, "", "snapshot", "-t", "t", "--", "/bin/sh", "-c", "echo $PGGSSLIB"), "gssapi\n")
}
