//go:build unix

package feed_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// publishAll writes its own name to each file.
func publishAll(t *testing.T, names ...string) error {
	f, files, err := feed.OpenNames(t.Context(), names)
	if err != nil {
		return err
	}
	defer f.Discard()
	for _, file := range files {
		w, err := file.Next()
		check(t, err)
		_, _ = io.WriteString(w, file.Name) // Done reports the error
		check(t, file.Done(1))
	}
	return f.Publish(nil)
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

func TestLinksLeadNoManifestOutOfItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("feed", 0o777))
	check(t, os.Mkdir("outside", 0o777))
	put(t, "", "outside/x.csv")
	check(t, os.Symlink("../outside", "feed/link"))
	put(t, listingOf("link/x.csv"), "feed/m.json")
	_, _, err := load.Verify(t.Context(), "feed/m.json")
	pgtest.Fails(t, err, "escapes")

	layout := feed.Layout{Pattern: "feed/{table}/x.csv", Manifest: "feed/m.json"}
	pgtest.Fails(t, runFeed(layout, "1", 1, "link"), "symbolic link")
	check(t, runFeed(layout, "1", 1, "a"))
	pgtest.Equal(t, "outside", tree(t, "outside"), "x.csv")

	// A link to the folder itself is no way out.
	check(t, os.Symlink("feed", "current"))
	check(t, runFeed(feed.Layout{Pattern: "current/{table}/x.csv", Manifest: "feed/m.json"}, "1", 1, "b"))
	pgtest.Equal(t, "files", verify(t, "current"), 1)
}

func TestFewerJobsLeaveNoPartBehind(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"d[1]", "d*", `d\`, "\xff"} {
		dir := filepath.Join(t.TempDir(), folder)
		write := func(jobs int) error {
			names, err := feed.PartNames(t.Context(), dir+"/{part}.csv", jobs)
			if err != nil {
				return err
			}
			return publishAll(t, names...)
		}
		check(t, write(2))
		check(t, write(4))
		pgtest.Equal(t, "the last part", read(t, dir, "0004.csv"), dir+"/0004.csv")
		put(t, "", dir, "1.csv")
		err := write(2)
		for _, name := range []string{"/0003.csv", "/0004.csv", "/1.csv"} {
			pgtest.Fails(t, err, folder+name)
		}
	}
}

func TestPartsAreToldFromOtherFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pattern, file string
		isPart        bool
	}{
		{"{part}-{table}", "0009-t1", true}, {"{part}-{table}", "0009-t2", false}, {"{part}-{table}", "x-t1", false},
		{"{table}{part}", "t10009", true}, {"{table}{part}", "t20009", false},
		{"{part}/{table}-{part}", "0009/t1-0009", true}, {"{part}/{table}-{part}", "0009/t1-0008", false},
		{"{table}/{table}.{part}", "t1/t1.7", true}, {"{table}/{table}.{part}", "t1/t2.7", false},
	} {
		dir := t.TempDir()
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, c.file)), 0o777))
		put(t, "", dir, c.file)
		err := runFeed(feed.Layout{Pattern: filepath.Join(dir, c.pattern)}, "1", 1, "t1")
		pgtest.Equal(t, fmt.Sprint(c, err), err != nil && strings.Contains(err.Error(), "looks like a part"), c.isPart)
	}
}

func TestNoManifestIsLeftToDescribeNewFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	layout := feed.Layout{Pattern: dir + "/data/{table}.csv", Manifest: dir + "/m.json"}
	check(t, runFeed(layout, "old", 1, "a"))
	for _, layout.Manifest = range []string{"", dir + "/data/other.json"} {
		pgtest.Fails(t, runFeed(layout, "new", 1, "a"), "m.json lists data/a.csv")
	}
	pgtest.Fails(t, publishAll(t, dir+"/data/a.csv"), "m.json lists data/a.csv")
	check(t, runFeed(layout, "new", 1, "b"))
	check(t, runFeed(layout, "newer", 1, "b"))
	pgtest.Equal(t, "files", verify(t, dir), 1)
}

func TestNewFilesAreAsPrivateAsTheOld(t *testing.T) {
	t.Parallel()
	modes := func(dir string, names ...string) (text string) {
		for _, name := range names {
			info, err := os.Stat(filepath.Join(dir, name))
			check(t, err)
			text += fmt.Sprintf("%o ", info.Mode())
		}
		return text
	}
	dir := t.TempDir()
	check(t, runFeed(rowPerPart(dir), "old", 2, "a", "b"))
	for name, mode := range map[string]fs.FileMode{"a-0001.csv": 0o644, "a-0002.csv": 0o600, "b-0001.csv": 0o660, "b-0002.csv": 0o660, "m.json": 0o664} {
		check(t, os.Chmod(filepath.Join(dir, name), mode))
	}
	check(t, runFeed(rowPerPart(dir), "new", 3, "a", "b", "c"))
	pgtest.Equal(t, "modes", modes(dir, "a-0001.csv", "a-0003.csv", "b-0001.csv", "b-0003.csv", "c-0001.csv", "m.json"), "600 600 660 660 600 664 ")

	check(t, publishAll(t, dir+"/1"))
	check(t, os.Chmod(dir+"/1", 0o600))
	check(t, publishAll(t, dir+"/1", dir+"/2"))
	pgtest.Equal(t, "fixed names", modes(dir, "1", "2"), "600 600 ")

	layout := feed.Layout{Pattern: dir + "/n={part}/x.csv", MaxRows: 1}
	check(t, runFeed(layout, "old", 1, "a"))
	check(t, os.Chmod(dir+"/n=0001", 0o700))
	check(t, runFeed(layout, "new", 2, "a"))
	pgtest.Equal(t, "beside a private folder", modes(dir, "n=0002/x.csv"), "600 ")
}
