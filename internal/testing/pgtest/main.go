package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

var serverDSN string

// Main runs a package's tests against the server in PGTEXT_TEST_DSN, or else a throwaway one. Without either they fail.
func Main(m *testing.M) {
	// Most parallel tests wait for the server or a timer, so more of them can run than there are cores.
	// The command line is parsed later, and still counts.
	err := flag.Set("test.parallel", "8")
	debug.SetGCPercent(400) // the tests' heaps are small, so the collector would run all the time
	server := new(pgserver.Server)
	if serverDSN = os.Getenv("PGTEXT_TEST_DSN"); err == nil && serverDSN == "" {
		if server, err = pgserver.Shared(); err == nil {
			serverDSN, err = newDatabase(server.DSN)
		}
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v\nOr set PGTEXT_TEST_DSN to a server's connection string\n", err)
		os.Exit(1)
	}
	code := m.Run()
	if err := server.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// newDatabase keeps this package's catalog apart from those of the packages that share a throwaway server.
func newDatabase(serverURL string) (string, error) {
	ctx, name := context.Background(), "tests_"+strings.ToLower(rand.Text())
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", err
	}
	conn, err := pgconn.Connect(ctx, serverURL)
	if err != nil {
		return "", err
	}
	u.Path = "/" + name
	return u.String(), errors.Join(conn.Exec(ctx, "CREATE DATABASE "+name).Close(), conn.Close(ctx))
}
