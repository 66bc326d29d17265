package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// go test runs each package in a process of its own, and starting a server takes longer than most packages' tests.
// So the first process leaves a copy of itself behind, the keeper, which runs one server for them all.
// They meet at a file in go test's work folder, and the keeper ends when go test removes that folder.

// keeperVariable holds the name of that file in the keeper's environment.
const keeperVariable = "PGTEXT_KEEP_SERVER"

// longestRun ends a keeper whose folder stays, as after go test -work.
const longestRun = time.Hour

// startForTests starts a server that packages and their parallel tests can connect to at once. The tests log in
// thousands of times and run each query once, so it spends no time on its well-known password, JIT, WAL or vacuum.
func startForTests() (*Server, error) {
	settings := map[string]string{
		"max_connections": "300", "jit_above_cost": "-1", "autovacuum": "off",
		"wal_level": "minimal", "max_wal_senders": "0", "full_page_writes": "off",
	}
	return Start(0, settings, func(_ context.Context, server embedded.InstanceInfo) (func(context.Context) error, error) {
		return nil, os.WriteFile(filepath.Join(server.DataDir, "pg_hba.conf"), []byte("host all all 127.0.0.1/32 trust\n"), 0o600)
	})
}

// Shared returns the throwaway server of this run of go test. It is for TestMain, since in the keeper it never returns.
// A test program that is run by hand gets a server of its own.
func Shared() (*Server, error) {
	if name := os.Getenv(keeperVariable); name != "" {
		keep(name)
	}
	work := filepath.Dir(filepath.Dir(os.Args[0]))
	if !strings.HasPrefix(filepath.Base(work), "go-build") {
		return startForTests()
	}
	name := filepath.Join(work, "postgres")
	if err := startKeeper(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		answer, err := os.ReadFile(name)
		switch text, whole := strings.CutSuffix(string(answer), "\x00"); {
		case err != nil:
			return nil, err
		case whole && strings.HasPrefix(text, "postgres"):
			return &Server{DSN: text}, nil
		case whole:
			return nil, errors.New(text)
		}
	}
	return nil, errors.New("the throwaway PostgreSQL did not start in ten minutes")
}

// startKeeper fails with fs.ErrExist in all processes but the first.
func startKeeper(name string) error {
	f, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	keeper := exec.CommandContext(context.Background(), os.Args[0])
	keeper.Env = append(os.Environ(), keeperVariable+"="+name)
	return errors.Join(f.Close(), keeper.Start())
}

// keep writes the server's connection string, or the reason that there is none, and then a zero byte.
func keep(name string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	server, err := startForTests()
	answer := fmt.Sprint(err)
	if err == nil {
		answer = server.DSN
	}
	if os.WriteFile(name, []byte(answer+"\x00"), 0o600) == nil && err == nil {
		for end := time.Now().Add(longestRun); err == nil && ctx.Err() == nil && time.Now().Before(end); _, err = os.Stat(name) {
			time.Sleep(100 * time.Millisecond)
		}
	}
	if server != nil {
		_ = server.Close() // nobody is left to tell
	}
	stop()
	os.Exit(0)
}
