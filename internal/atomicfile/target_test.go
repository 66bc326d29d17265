//go:build unix

package atomicfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var check = pgtest.Check

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

func put(t *testing.T, text, name string) {
	t.Helper()
	check(t, os.WriteFile(name, []byte(text), 0o666))
}

// publish writes its own name to a file.
func publish(ctx context.Context, name string) error {
	target, err := Find(name)
	if err != nil {
		return err
	}
	set := NewSet(ctx, nil)
	defer set.Discard()
	f, err := set.Create(target, nil)
	if err != nil {
		return err
	}
	if _, err := f.Write([]byte(name)); err != nil {
		return err
	}
	f.Close()
	return set.Publish(nil, nil)
}

const nobody = 65534

// unprivileged makes root another user until the end of the test.
func unprivileged(t *testing.T) {
	if os.Geteuid() == 0 {
		check(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { check(t, syscall.Seteuid(0)) })
	}
}

func TestReplacedFileKeepsItsOwner(t *testing.T) {
	uid, gid := 1234, 5678
	if os.Geteuid() != 0 { // the most that other users can give a file is another of their groups
		groups, err := os.Getgroups()
		check(t, err)
		uid, gid = os.Geteuid(), os.Getegid()
		for _, group := range groups {
			if group != os.Getegid() {
				gid = group
			}
		}
	}
	name := filepath.Join(t.TempDir(), "a.csv")
	put(t, "old", name)
	check(t, os.Chown(name, uid, gid))
	check(t, publish(t.Context(), name))
	var stat syscall.Stat_t
	check(t, syscall.Stat(name, &stat))
	pgtest.Equal(t, "content", read(t, name), name)
	pgtest.Equal(t, "owner and group", fmt.Sprint(stat.Uid, stat.Gid), fmt.Sprint(uid, gid))
}

func TestWritableFileInAReadOnlyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "old", "a.csv")
	check(t, os.Chmod("a.csv", 0o666))
	check(t, os.Chmod(".", 0o555))
	t.Cleanup(func() { check(t, os.Chmod(".", 0o755)) })
	unprivileged(t)
	err := publish(t.Context(), "a.csv")
	pgtest.Fails(t, err, "folder is not writable")
	pgtest.Fails(t, err, "`> file` works")
	err = publish(t.Context(), "missing.csv")
	pgtest.Fails(t, err, "permission denied")
	pgtest.Equal(t, "advice for a file that > cannot make", strings.Contains(fmt.Sprint(err), "> file"), false)
}
