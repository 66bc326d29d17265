//go:build unix

package main

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var drivers = []string{"pgx", "pq"}

// A shell runs the command as a process of its own, in a folder and a schema of the test's.
type shell struct {
	t        *testing.T
	dir, dsn string
	env      []string
	oracle   pgtest.Oracle
}

// newShell also makes the test parallel.
func newShell(t *testing.T) *shell {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=UTC")
	return &shell{t, t.TempDir(), dsn, []string{"DATABASE_URL=" + dsn}, pgtest.NewOracle(t, dsn)}
}

func (s *shell) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	check(s.t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Env = s.dir, append([]string{beTheCommand + "=1", "GORACE=atexit_sleep_ms=0", "HOME=" + s.dir}, s.env...)
	cmd.Stdin, cmd.Stderr = strings.NewReader("SELECT 'from stdin' AS s;"), new(strings.Builder)
	return cmd
}

func (s *shell) wait(cmd *exec.Cmd) (stderr string, code int) {
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	return fmt.Sprint(cmd.Stderr), cmd.ProcessState.ExitCode()
}

// expect runs the command, and returns its stdout.
func (s *shell) expect(wantCode int, wantStderr string, args ...string) string {
	s.t.Helper()
	var stdout strings.Builder
	cmd := s.command(args...)
	cmd.Stdout = &stdout
	check(s.t, cmd.Start())
	if stderr, code := s.wait(cmd); code != wantCode || !strings.Contains(stderr, wantStderr) || strings.Contains(stderr, "secret") {
		s.t.Errorf("%q: exit %d and %q, want %d and %q", args, code, stderr, wantCode, wantStderr)
	}
	return stdout.String()
}

func (s *shell) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	check(s.t, err)
	return string(data)
}

func (s *shell) gunzip(name string) string {
	r, err := gzip.NewReader(strings.NewReader(s.read(name)))
	check(s.t, err)
	data, err := io.ReadAll(r)
	check(s.t, err)
	return string(data)
}

func (s *shell) files() []string {
	names, err := filepath.Glob(filepath.Join(s.dir, "*"))
	check(s.t, err)
	return names
}

func (s *shell) write(name, text string) {
	check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *shell) schema() string { return strings.TrimSpace(s.oracle.CSV("SELECT current_schema")) }

// newRole returns a role that may use the schema, and lasts until the end of the test.
func (s *shell) newRole() string {
	role := "pgtext_" + strings.ToLower(rand.Text())
	s.oracle.Run("CREATE ROLE " + role + "; GRANT USAGE ON SCHEMA " + s.schema() + " TO " + role)
	s.t.Cleanup(func() { s.oracle.Run("DROP OWNED BY " + role + "; DROP ROLE " + role) })
	return role
}

// psql returns what psql prints, in the same folder and schema.
func (s *shell) psql(args ...string) string {
	s.t.Helper()
	// libpq takes a setting only through options.
	dsn, path, _ := strings.Cut(s.dsn, "search_path=")
	path = strings.Trim(strings.FieldsFunc(path, func(r rune) bool { return r == '&' || r == ' ' })[0], "'")
	args = append([]string{"-Xq", "-v", "ON_ERROR_STOP=1", "-d", strings.TrimRight(dsn, "?& ")}, args...)
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(pgserver.BinDir(), "psql"), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "PGOPTIONS=-csearch_path="+path, "PGTZ=UTC", "PGCLIENTENCODING=UTF8", "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("psql, which this test needs (apt-get install postgresql): %v\n%s", err, out)
	}
	return string(out)
}

// newDatabase returns the connection string of a database that lasts until the end of the test.
func newDatabase(t *testing.T, encoding string) string {
	admin, name := pgtest.NewOracle(t, pgtest.ServerDSN()), "pgtext_"+strings.ToLower(rand.Text())
	admin.Run("CREATE DATABASE " + name + " ENCODING " + encoding + " LOCALE 'C' TEMPLATE template0")
	t.Cleanup(func() { admin.Run("DROP DATABASE " + name + " (FORCE)") })
	return pgtest.With(pgtest.ServerDSN(), "dbname="+name)
}
