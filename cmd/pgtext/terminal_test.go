//go:build linux

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// onTerminal starts the command on a terminal of its own.
func (s *shell) onTerminal(args ...string) (*exec.Cmd, *os.File) {
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stderr = nil, nil
	terminal, err := pty.Start(cmd)
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, terminal.Close()) })
	return cmd, terminal
}

func (s *shell) expectScreen(cmd *exec.Cmd, terminal io.Reader, wantCode int, want string) {
	s.t.Helper()
	screen, _ := io.ReadAll(terminal) // a terminal ends with an error
	if _, code := s.wait(cmd); code != wantCode || !strings.Contains(string(screen), want) {
		s.t.Errorf("%q: exit %d and %q, want %d and %q", cmd.Args[1:], code, screen, wantCode, want)
	}
}

func TestAMissingPasswordIsAskedFor(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	server, err := pgserver.Start(0, nil) // the shared server may need no password
	check(t, err)
	defer server.Close()
	config, err := pgconn.ParseConfig(server.DSN)
	check(t, err)
	args := []string{"export", "-q", "-d", pgtest.With(server.DSN, "password="), "-c", "SELECT 6 * 7"}

	echoes := func(terminal *os.File) bool {
		state, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		check(t, err)
		return state.Lflag&unix.ECHO != 0
	}
	answer := func(keys string, wantCode int, want string) {
		cmd, terminal := s.onTerminal(args...)
		screen := bufio.NewReader(terminal)
		prompt, err := screen.ReadString(':')
		check(t, err)
		pgtest.Equal(t, "the prompt", prompt, "Password for user "+config.User+":")
		pgtest.Eventually(t, "the echo to go off", func() bool { return !echoes(terminal) })
		_, err = terminal.WriteString(keys)
		check(t, err)
		s.expectScreen(cmd, screen, wantCode, want)
		pgtest.Equal(t, "the echo is back", echoes(terminal), true)
	}
	answer(config.Password+"\n", 0, "42")
	answer("wrong\n", exitFailed, "authentication failed")
	answer("\x03", exitInterrupted, "interrupted")

	cmd, terminal := s.onTerminal(append(args, "-w")...)
	s.expectScreen(cmd, terminal, exitFailed, "wants a password")
	s.expect(exitFailed, "PGPASSWORD", args...)
}

func TestNoWorkbookOnATerminal(t *testing.T) {
	s := newShell(t)
	cmd, terminal := s.onTerminal("export", "-c", "SELECT 1", "--format", "xlsx")
	s.expectScreen(cmd, terminal, exitUsage, "add -o FILE")
}

// The smallest table is read last, and its row waits for a lock until the bar has shown the rows of all the others.
func TestProgressCoversAllTables(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run(`CREATE TABLE a AS SELECT generate_series(1, 2000) AS n; CREATE TABLE b AS SELECT generate_series(1, 1000) AS n;
		CREATE TABLE c AS SELECT 0 AS n; SELECT pg_advisory_lock('c'::regclass::oid::bigint)`)
	cmd, terminal := s.onTerminal("export", "-t", "c", "-t", "a", "-t", "b", "-o", "{table}.csv",
		"--where", "n > 0 OR pg_advisory_xact_lock(tableoid::bigint) IS NOT NULL")
	screen := bufio.NewReader(terminal)
	for want, bar := regexp.MustCompile(`9\d% .* 3000 rows`), ""; !want.MatchString(bar); {
		var err error
		if bar, err = screen.ReadString('\r'); err != nil {
			t.Fatalf("the bar never showed the share and the rows of the first two tables: %v", err)
		}
	}
	s.oracle.Run("SELECT pg_advisory_unlock_all()")
	s.expectScreen(cmd, screen, 0, "exported 3001 rows")
}
