//go:build unix

package outfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// publishAll writes its own name to each file.
func publishAll(t *testing.T, names ...string) error {
	set := NewSet(t.Context())
	defer set.Discard()
	for _, name := range names {
		if _, err := set.Create(name); err != nil {
			return err
		}
	}
	for _, f := range set.files {
		check(t, writeAndClose(f, []byte(f.name)))
	}
	return set.Publish()
}

const nobody = 65534

// unprivileged makes root another user until the end of the test.
func unprivileged(t *testing.T) {
	if os.Geteuid() == 0 {
		check(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { check(t, syscall.Seteuid(0)) })
	}
}

func TestTwoNamesOfOneFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	put(t, "old", "old")
	check(t, os.Symlink("new", "dangling"))
	check(t, os.Symlink(".", "here"))
	check(t, os.Link("old", "hard"))
	held, err := os.OpenFile("old", os.O_WRONLY, 0)
	check(t, err)
	defer held.Close()
	descriptor := fmt.Sprint("/dev/fd/", held.Fd())
	for _, names := range [][]string{
		{"new", "./new"}, {"new", filepath.Join(dir, "new")}, {"new", "dangling"}, {"here/new", "new"},
		{"old", "hard"}, {"old", descriptor}, {descriptor, "old"}, {descriptor, descriptor},
	} {
		pgtest.Fails(t, publishAll(t, names...), "the same file")
		pgtest.Equal(t, fmt.Sprint("after ", names), tree(t, ".")+": "+read(t, "old"), "dangling hard here old: old")
	}

	// Whether case tells names apart is the file system's to say.
	long := strings.Repeat("x", 250)
	check(t, publishAll(t, long+"1", long+"2"))
	if _, err := os.Stat("OLD"); err == nil {
		pgtest.Fails(t, publishAll(t, "case", "CASE"), "the same file")
	} else {
		check(t, publishAll(t, "case", "CASE"))
		pgtest.Equal(t, "two files", read(t, "case")+read(t, "CASE"), "caseCASE")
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
	check(t, publishAll(t, name))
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
	_, err := NewSet(t.Context()).Create("a.csv")
	pgtest.Fails(t, err, "folder is not writable")
	pgtest.Fails(t, err, "`> file` works")
	_, err = NewSet(t.Context()).Create("missing.csv")
	pgtest.Fails(t, err, "permission denied")
	pgtest.Equal(t, "advice for a file that > cannot make", strings.Contains(fmt.Sprint(err), "> file"), false)
}

func TestLinksLeadNoManifestOutOfItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("feed", 0o777))
	check(t, os.Mkdir("outside", 0o777))
	put(t, "", "outside/x.csv")
	check(t, os.Symlink("../outside", "feed/link"))
	put(t, listingOf("link/x.csv"), "feed/m.json")
	_, _, err := Verify(t.Context(), "feed/m.json")
	pgtest.Fails(t, err, "escapes")

	layout := Layout{Pattern: "feed/{table}/x.csv", Manifest: "feed/m.json"}
	pgtest.Fails(t, runFeed(layout, "1", 1, "link"), "symbolic link")
	check(t, runFeed(layout, "1", 1, "a"))
	pgtest.Equal(t, "outside", tree(t, "outside"), "x.csv")

	// A link to the folder itself is no way out.
	check(t, os.Symlink("feed", "current"))
	check(t, runFeed(Layout{Pattern: "current/{table}/x.csv", Manifest: "feed/m.json"}, "1", 1, "b"))
	pgtest.Equal(t, "files", verify(t, "current"), 1)
}

func writeAndClose(f *File, data []byte) error {
	_, _ = f.Write(data) // Close reports a write that has failed
	return f.Close()
}
