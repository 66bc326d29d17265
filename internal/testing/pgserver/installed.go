package pgserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// installed provides the PostgreSQL whose programs are in binDir.
//
// Under root, embedded-postgres copies the whole installation for the user that runs the server, and for programs
// in /usr/bin that is all of /usr. So it is given a folder of scripts that start the programs where they are.
// Only an installation that other users cannot reach, such as one in /root, is still copied.
func installed(binDir string) embedded.BinaryProvider {
	binDir, err := filepath.Abs(binDir)
	if err != nil || os.Geteuid() != 0 || !openToAll(binDir) {
		return embedded.LocalProvider(filepath.Dir(binDir))
	}
	return embedded.ProviderFunc(func(context.Context, embedded.BinaryRequest) (*embedded.Installation, error) {
		dir, err := os.MkdirTemp("", "pgtext-programs-")
		if err != nil {
			return nil, err
		}
		remove := func() error { return os.RemoveAll(dir) }
		if err := writeLaunchers(filepath.Join(dir, "bin"), binDir); err != nil {
			return nil, errors.Join(err, remove())
		}
		return &embedded.Installation{Dir: dir, Release: remove}, nil
	})
}

func writeLaunchers(dir, binDir string) error {
	err := os.Mkdir(dir, 0o755)
	for _, program := range []string{"postgres", "initdb", "pg_ctl", "psql", "createdb"} {
		quoted := strings.ReplaceAll(filepath.Join(binDir, program), "'", `'\''`)
		script := fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", quoted)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, program), script, 0o755))
	}
	return err
}

// openToAll reports whether every user may enter dir and the folders above it.
func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	return filepath.Dir(dir) == dir || openToAll(filepath.Dir(dir))
}
