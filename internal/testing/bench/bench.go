//go:build unix

package main

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A bench gives the sections their connections, programs and files.
type bench struct {
	dsn        string // in America/New_York, with the tables on the search path
	conn       *pgx.Conn
	postmaster int // 0 if the server is elsewhere

	// These last for one section.
	dir     string
	closers []func() error
}

func (b *bench) runSection(s section) {
	b.dir, b.closers = must(os.MkdirTemp("", "pgtext-bench-")), nil
	defer func() {
		for _, closeOne := range b.closers {
			_ = closeOne() // it has only read
		}
		check(os.RemoveAll(b.dir))
	}()
	s.run(b)
}

// open opens a database with more settings, each of the form key=value or empty.
func (b *bench) open(driver string, settings ...string) *sql.DB {
	db := must(sql.Open(driver, pgtest.With(b.dsn, settings...)))
	b.closers = append(b.closers, db.Close)
	return db
}

func (b *bench) openNative(settings ...string) *pgx.Conn {
	conn := must(pgx.Connect(ctx, pgtest.With(b.dsn, settings...)))
	b.closers = append(b.closers, func() error { return conn.Close(ctx) })
	return conn
}

// exec returns the count in the statement's tag.
func (b *bench) exec(sql string) int64 { return must(b.conn.Exec(ctx, sql)).RowsAffected() }

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) megabytes(name string) float64 {
	return float64(must(os.Stat(b.path(name))).Size()) / 1e6
}

// program returns a command that runs in the section's folder, with its output going to the null device.
func (b *bench) program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = b.dir, os.Stderr
	return cmd
}

// pgtext is program for the command, which it builds the first time, in a round that only warms up.
func (b *bench) pgtext(args ...string) *exec.Cmd {
	if _, err := os.Stat(b.path("pgtext")); err != nil {
		build := b.program("go", "build", "-o", b.path("pgtext"), "github.com/pgtext/pgtext/cmd/pgtext")
		build.Dir = "" // inside the module
		check(build.Run())
	}
	return b.program(b.path("pgtext"), args...)
}

func (b *bench) export(args ...string) *exec.Cmd {
	return b.pgtext(append([]string{"export", "-q", "-d", b.dsn}, args...)...)
}

// shell is program for a pipeline, whose arguments are $1, $2 and so on.
func (b *bench) shell(script string, args ...string) *exec.Cmd {
	return b.program("bash", append([]string{"-o", "pipefail", "-c", script, "bash"}, args...)...)
}

// postgres returns the path of one of PostgreSQL's programs.
func postgres(program string) string { return filepath.Join(binDir(), program) }

var binDir = sync.OnceValue(pgserver.BinDir)
