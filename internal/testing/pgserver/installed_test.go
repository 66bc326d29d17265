//go:build unix

package pgserver

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// A prefix such as /usr holds far more than PostgreSQL, and links that lead out of it. It cannot be copied.
func TestProgramsInASharedPrefix(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server")
	}
	binDir := BinDir()
	if binDir == "" {
		t.Fatal("this test needs an installed PostgreSQL: apt-get install postgresql, or set PGTEXT_PG_BINDIR")
	}
	prefix, err := os.MkdirTemp("/tmp", "pgtext-usr-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(prefix)
	bin := filepath.Join(prefix, "bin")
	if err := errors.Join(os.Chmod(prefix, 0o755), writeLaunchers(bin, binDir), os.Symlink("/", filepath.Join(prefix, "elsewhere"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PGTEXT_PG_BINDIR", bin)
	server, err := Start(0, nil)
	if err == nil {
		err = server.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}
