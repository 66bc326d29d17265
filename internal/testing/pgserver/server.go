// Package pgserver gives tests and examples a PostgreSQL server.
package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// A Server is a PostgreSQL server to connect to.
type Server struct {
	DSN string
	own *embedded.EmbeddedPostgres // nil unless this process started it
}

// FromEnv returns the server that the environment variable names, or else starts a throwaway one.
func FromEnv(variable string) (*Server, error) {
	if dsn := os.Getenv(variable); dsn != "" {
		return &Server{DSN: dsn}, nil
	}
	s, err := Start(0, nil)
	if err != nil {
		return nil, fmt.Errorf("%w\nOr set %s to a server's connection string", err, variable)
	}
	return s, nil
}

// RunExample runs an example's body with DATABASE_URL, or with a throwaway server if that is not set.
func RunExample(example func(ctx context.Context, dsn string) error) {
	// Dying of Ctrl-C or a closed pipe would leave the server's folder behind.
	signal.Ignore(syscall.SIGPIPE)
	server, err := FromEnv("DATABASE_URL")
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		err = errors.Join(example(ctx, server.DSN), server.Close())
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Start starts a throwaway server on loopback, on the given port or else a free one, with settings beyond the
// defaults. It takes the binaries from [BinDir], and downloads some if there are none. Close removes the server.
// If this process dies first the server stops, but its temporary folder stays.
func Start(port uint32, settings map[string]string, beforeStart ...embedded.Hook) (*Server, error) {
	config, err := configure()
	if err == nil {
		all := map[string]string{"fsync": "off", "TimeZone": "UTC"}
		maps.Copy(all, settings)
		own := embedded.NewDatabase(config.Port(port).StartParameters(all).Hooks(embedded.Hooks{BeforeStart: beforeStart}))
		if err = own.Start(); err == nil {
			return &Server{DSN: own.ConnectionURL(), own: own}, nil
		}
	}
	return nil, fmt.Errorf("cannot start a throwaway PostgreSQL: %w\n"+
		"Install PostgreSQL 14 or later (apt-get install postgresql, or brew install postgresql), "+
		"or set PGTEXT_PG_BINDIR to the folder that holds initdb", err)
}

// Close removes the server if this process started it.
func (s *Server) Close() error {
	if s.own == nil {
		return nil
	}
	return s.own.Close()
}

func configure() (embedded.Config, error) {
	config := embedded.DefaultConfig().Logger(io.Discard)
	supervisor, err := output("go", "tool", "-n", "embedded-postgres")
	if err != nil {
		return config, fmt.Errorf("building its supervisor, which must be done inside this module: %w", err)
	}
	config = config.Supervisor(supervisor)

	if dir := BinDir(); dir != "" {
		banner, err := output(filepath.Join(dir, "postgres"), "--version")
		version := regexp.MustCompile(`\d+\.\d+`).FindString(banner)
		if err != nil || version == "" {
			return config, errors.Join(fmt.Errorf("%s holds no released postgres", dir), err)
		}
		config = config.Provider(installed(dir)).Version(embedded.PostgresVersion(version))
	}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return config, err
		}
		uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 32)
		return config.RunAs(embedded.User{UID: uint32(uid), GID: uint32(gid)}), errors.Join(uidErr, gidErr)
	}
	return config, nil
}

// BinDir returns the folder of an installed PostgreSQL server's programs, or "" if there is none.
// PGTEXT_PG_BINDIR chooses among several.
func BinDir() string {
	if dir := os.Getenv("PGTEXT_PG_BINDIR"); dir != "" {
		return filepath.Clean(dir)
	}
	candidates, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin") // Debian's, oldest first
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if initdb, err = filepath.EvalSymlinks(initdb); err == nil {
			candidates = append(candidates, filepath.Dir(initdb))
		}
	}
	if dir, err := output("pg_config", "--bindir"); err == nil {
		candidates = append(candidates, dir)
	}
	for _, dir := range slices.Backward(candidates) {
		// The client packages alone have pg_config too.
		if _, err := exec.LookPath(filepath.Join(dir, "postgres")); err == nil {
			return dir
		}
	}
	return ""
}

func output(name string, args ...string) (string, error) {
	out, err := exec.CommandContext(context.Background(), name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
