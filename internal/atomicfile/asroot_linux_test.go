//go:build asroot

package atomicfile

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("the tag asroot needs root: run go test with -exec sudo")
	}
	t.Chdir(t.TempDir())
}

func TestBindMountedFile(t *testing.T) {
	needRoot(t)
	put(t, "old", "host.csv")
	put(t, "", "mounted.csv")
	// The mount is seen by one thread alone, and ends with it, since the thread is never unlocked.
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := syscall.Unshare(syscall.CLONE_NEWNS)
		if err == nil {
			err = syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
		}
		if err == nil {
			err = syscall.Mount("host.csv", "mounted.csv", "", syscall.MS_BIND, "")
		}
		if err == nil {
			_, err = Find("mounted.csv")
		}
		result <- err
	}()
	err := <-result
	pgtest.Fails(t, err, "it is a mount point")
	pgtest.Fails(t, err, "`> file` works")
}

func TestStickyFolder(t *testing.T) {
	needRoot(t)
	check(t, os.Chmod(".", 0o777|fs.ModeSticky))
	for name, owner := range map[string]int{"theirs.csv": 1234, "mine.csv": nobody} {
		put(t, "old", name)
		check(t, os.Chmod(name, 0o666))
		check(t, os.Chown(name, owner, owner))
	}
	check(t, publish(t.Context(), "theirs.csv"))

	unprivileged(t)
	check(t, publish(t.Context(), "mine.csv"))
	_, err := Find("theirs.csv")
	pgtest.Fails(t, err, "another user's file in a sticky folder")
	pgtest.Fails(t, err, "`> file` works")
}

func TestAGroupThatCannotBeKeptGainsNothing(t *testing.T) {
	needRoot(t)
	check(t, os.Chmod(".", 0o777))
	modes := map[fs.FileMode]fs.FileMode{0o640: 0o600, 0o664: 0o644, 0o604: 0o600}
	for old := range modes {
		put(t, "old", old.String())
		check(t, os.Chmod(old.String(), old))
		check(t, os.Chown(old.String(), nobody, 5678))
	}
	unprivileged(t)
	for old, want := range modes {
		check(t, publish(t.Context(), old.String()))
		pgtest.Equal(t, "in place of "+old.String(), AccessOf(old.String()).mode, want)
	}
}
