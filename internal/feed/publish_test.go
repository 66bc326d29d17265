package feed_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestAShorterRunRemovesWhatTheManifestLists(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, runFeed(rowPerPart(dir), "old", 3, "a", "dropped"))
	put(t, "", dir, "a-notes.csv")
	put(t, "", dir, "other-0007.csv")
	check(t, runFeed(rowPerPart(dir), "new", 2, "a"))
	pgtest.Equal(t, "the folder", tree(t, dir), "a-0001.csv a-0002.csv a-notes.csv m.json other-0007.csv")
	pgtest.Equal(t, "files", verify(t, dir), 2)

	dated := rowPerPart(dir)
	dated.Pattern = filepath.Join(dir, "tuesday", "{table}.csv")
	dated.MaxRows = 0
	check(t, runFeed(dated, "newer", 1, "a"))
	pgtest.Equal(t, "a file of another pattern", read(t, dir, "a-0002.csv"), "head\nnew\n")
}

func TestAFailureLeavesTheLastRun(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(dir string){
		"a-0009.csv looks like a part": func(dir string) { put(t, "", dir, "a-0009.csv") },
		"is a directory":               func(dir string) { check(t, os.Mkdir(filepath.Join(dir, "a-0003.csv"), 0o777)) },
		"temporary file is gone": func(dir string) {
			found, _ := filepath.Glob(filepath.Join(dir, ".a-0002.csv.*.tmp"))
			check(t, os.Remove(found[0]))
		},
	} {
		dir := t.TempDir()
		check(t, runFeed(rowPerPart(dir), "old", 2, "a"))
		f, err := openFeed(t.Context(), rowPerPart(dir))
		check(t, err)
		check(t, fill(f, "new", 3, "a"))
		spoil(dir)
		pgtest.Fails(t, publishFeed(f), want)
		f.Discard()
		pgtest.Equal(t, want+": files", verify(t, dir), 2)
		pgtest.Equal(t, want+": a hidden file is left", strings.HasPrefix(tree(t, dir), "."), false)
	}
}

func TestALeftoverThatCannotBeReplacedIsRefusedBeforeAnyRow(t *testing.T) {
	t.Parallel()
	for leftover, maxRows := range map[string]int64{"a-1.csv": 1, "a-0002.csv": 0} {
		dir := t.TempDir()
		put(t, "", dir, leftover)
		layout := rowPerPart(dir)
		layout.MaxRows = maxRows
		f, err := openFeed(t.Context(), layout)
		check(t, err)
		_, err = f.AddTables([]string{"a"})
		pgtest.Fails(t, err, leftover+" looks like a part")
		f.Discard()
	}
}

func TestRunsAtOnceTakeTurns(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	layout := rowPerPart(dir)
	layout.Manifest = filepath.Join(dir, "manifest.json") // so each run's temporary file has "manifest" in its name
	for range 5 {
		var runs sync.WaitGroup
		for i := range 4 {
			runs.Go(func() {
				if err := runFeed(layout, fmt.Sprint("run", i), 10+i, "a"); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		files, _, err := load.Verify(t.Context(), layout.Manifest)
		check(t, err)
		pgtest.Equal(t, "entries in the folder", len(strings.Fields(tree(t, dir))), files+1)
	}

	unlock, err := atomicfile.Lock(t.Context(), filepath.Join(dir, ".pgtext.lock"))
	check(t, err)
	defer unlock()
	soon, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	pgtest.Fails(t, runFeedWith(soon, nil, layout, "1", 1, "a"), "deadline exceeded")
}

func TestVerify(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	name := filepath.Join(dir, "m.json")
	check(t, runFeed(rowPerPart(dir), "1", 4, "a"))
	put(t, "\uFEFF"+strings.Replace(read(t, name), "{", "{\r\n\"a later key\": [1],", 1), name)
	pgtest.Equal(t, "files of an edited manifest", verify(t, dir), 4)

	put(t, "head\n", dir, "a-0001.csv")
	put(t, "head\n2\n", dir, "a-0002.csv")
	check(t, os.Remove(filepath.Join(dir, "a-0003.csv")))
	files, bytes, err := load.Verify(t.Context(), name)
	pgtest.Equal(t, "the files and bytes that are right", fmt.Sprint(files, bytes), "1 7")
	for _, want := range []string{`"a-0001.csv": it has 5 bytes, but the manifest says 7`, `"a-0002.csv": its SHA-256`, `"a-0003.csv": `} {
		pgtest.Fails(t, err, want)
	}
}

// listingOf returns a manifest that lists one empty file.
func listingOf(path string) string {
	return fmt.Sprintf(`{"version": 1, "tables": [{"files": [{"path": "%s", "sha256": "%x"}]}]}`, path, sha256.Sum256(nil))
}

func TestWhatIsNoManifestIsNeitherTrustedNorReplaced(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"id,total\n":                     "not a manifest's JSON",
		strings.Repeat("[", 20000):       "not a manifest's JSON",
		`{"name": "an app"}`:             `lacks "version"`,
		`{"version": 2, "tables": 5}`:    "needs a later release",
		`{"version": 1, "tables": [{}]}`: "has no files",
		listingOf("../a-0002.csv"):       "not inside its folder",
		listingOf("/a-0002.csv"):         "not inside its folder",
	} {
		dir := t.TempDir()
		put(t, text, dir, "m.json")
		_, _, err := load.Verify(t.Context(), filepath.Join(dir, "m.json"))
		pgtest.Fails(t, err, want)
		pgtest.Fails(t, runFeed(rowPerPart(dir), "1", 1, "a"), want)
		pgtest.Equal(t, "the file", read(t, dir, "m.json"), text)
	}
	dir := t.TempDir()
	put(t, "", dir, "m.json")
	check(t, runFeed(rowPerPart(dir), "1", 1, "a"))
}
