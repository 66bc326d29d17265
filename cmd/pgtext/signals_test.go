//go:build unix

package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestALeavingReaderEndsTheExportSilently(t *testing.T) {
	s := newShell(t)
	cmd := s.command("export", "-c", pgtest.Endless)
	stdout, err := cmd.StdoutPipe()
	check(t, errors.Join(err, cmd.Start()))
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, errors.Join(err, stdout.Close()))
	stderr, code := s.wait(cmd)
	pgtest.Equal(t, "line, stderr and exit", fmt.Sprint(line, stderr, code), "n,filler\n141")
}

func TestASignalLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "130 1", syscall.SIGTERM: "130 1", syscall.SIGKILL: "-1 3"} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newShell(t)
			s.write("a.csv", "old\n")
			cmd := s.command("export", "-c", pgtest.Endless, "-o", "a.csv")
			check(t, cmd.Start())
			pgtest.Eventually(t, "rows in the temporary file", func() bool {
				return slices.ContainsFunc(s.files(), func(name string) bool {
					info, err := os.Stat(name)
					return err == nil && info.Size() > 1000
				})
			})
			check(t, cmd.Process.Signal(signal))
			_, code := s.wait(cmd)
			pgtest.Equal(t, signal.String()+": exit and files", fmt.Sprint(code, len(s.files())), want)
			pgtest.Equal(t, signal.String(), s.read("a.csv"), "old\n")
		})
	}
}

// sleeper returns a long query, and a function that tells whether the server is running it.
func (s *shell) sleeper() (query string, running func() bool) {
	query = "SELECT pg_sleep(600) AS s" + rand.Text()
	find := " FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND starts_with(query, '" + query + "')"
	s.t.Cleanup(func() { s.oracle.Run("SELECT pg_terminate_backend(pid)" + find) })
	return query, func() bool { return s.oracle.CSV("SELECT 1"+find) != "" }
}

func TestInterruptEndsTheQuery(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	for _, driver := range drivers {
		for _, after := range [][]string{nil, {"-o", "a.csv"}, {"-c", "SELECT 'the sleep is not the last statement'"}} {
			query, running := s.sleeper()
			cmd := s.command(append([]string{"export", "--driver", driver, "-c", query}, after...)...)
			check(t, cmd.Start())
			pgtest.Eventually(t, "the query to start", running)
			check(t, cmd.Process.Signal(os.Interrupt))
			_, code := s.wait(cmd)
			pgtest.Equal(t, "exit", code, exitInterrupted)
			pgtest.Eventually(t, fmt.Sprint("the query to end, with ", driver, after), func() bool { return !running() })
		}
	}
}

func TestInterruptWhileTheNetworkStalls(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	for _, driver := range drivers {
		for signals := 1; signals <= 2; signals++ {
			t.Run(fmt.Sprint(driver, signals), func(t *testing.T) {
				s := newShell(t)
				proxy := pgtest.NewProxy(t, s.dsn)
				query, running := s.sleeper()
				cmd := s.command("export", "--driver", driver, "-d", proxy.DSN, "-c", query, "-o", "a.csv")
				check(t, cmd.Start())
				pgtest.Eventually(t, "the query to start", running)
				proxy.Stalled.Store(true)
				pgtest.Equal(t, "temporary files before", len(s.files()) > 0, true)
				for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM}[:signals] {
					check(t, cmd.Process.Signal(signal))
				}
				_, code := s.wait(cmd)
				pgtest.Equal(t, "exit", code, exitInterrupted)
				pgtest.Equal(t, "files left", len(s.files()), 0)
			})
		}
	}
}
