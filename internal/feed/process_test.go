//go:build unix

package feed_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// inChild runs the test again in a process of its own, in which childDir is dir.
func inChild(t *testing.T, dir string, env ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = slices.Concat(os.Environ(), env, []string{"PGTEXT_TEST_DIR=" + dir, "GORACE=atexit_sleep_ms=0"})
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustPassInChild(t *testing.T, dir string, env ...string) {
	t.Helper()
	if out, err := inChild(t, dir, env...); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

var childDir = os.Getenv("PGTEXT_TEST_DIR")

// whenChanged calls do as soon as a file has appeared, gone or been replaced.
func whenChanged(path string, do func()) {
	before, _ := os.Stat(path)
	go func() {
		for {
			if now, _ := os.Stat(path); (before != nil || now != nil) && !os.SameFile(before, now) {
				do()
				return
			}
		}
	}()
}

func TestKillDuringTheRenames(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	if childDir != "" {
		whenChanged(filepath.Join(childDir, os.Getenv("PGTEXT_TEST_WATCH")), func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
		check(t, runFeed(rowPerPart(childDir), "new", 120, "a"))
		return
	}
	// The kill comes at the old manifest's removal, a stale file's removal, a replaced file and an added one.
	for _, watch := range []string{"m.json", "dropped-0002.csv", "a-0002.csv", "a-0045.csv"} {
		for attempt, caught := 0, false; !caught; attempt++ { // on a busy machine the kill can come too late
			if attempt == 100 {
				t.Fatalf("no kill at %s came before the new manifest", watch)
			}
			dir := t.TempDir()
			check(t, runFeed(rowPerPart(dir), "old", 40, "a", "dropped"))
			if out, err := inChild(t, dir, "PGTEXT_TEST_WATCH="+watch); err != nil && !strings.Contains(err.Error(), "killed") {
				t.Fatalf("%v\n%s", err, out)
			}
			if _, err := os.Stat(filepath.Join(dir, "m.json")); err == nil {
				pgtest.Equal(t, "files of a manifest that outlived the kill", verify(t, dir), 120)
				continue
			}
			caught = true
			check(t, runFeed(rowPerPart(dir), "next", 1, "a"))
			pgtest.Equal(t, "the folder after the next run", tree(t, dir), "a-0001.csv m.json")
			pgtest.Equal(t, "files", verify(t, dir), 1)
		}
	}
}

func TestACancelRemovesTheFilesOfAStuckRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, runFeed(rowPerPart(dir), "1", 1, "a"))
	ctx, cancel := context.WithCancel(t.Context())
	f, err := openFeed(ctx, rowPerPart(filepath.Join(dir, "new", "deep")))
	check(t, err)
	defer f.Discard()
	check(t, fill(f, "1", 3, "a"))
	cancel()
	pgtest.Eventually(t, "the new folder to go", func() bool { _, err := os.Stat(dir + "/new"); return err != nil })
	pgtest.Fails(t, publishFeed(f), "canceled")
	pgtest.Equal(t, "what is left", tree(t, dir), "a-0001.csv m.json")
}

func TestTenThousandPartsWithFewOpenFiles(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	if childDir == "" {
		mustPassInChild(t, t.TempDir())
		return
	}
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 96, Max: 96}))
	const parts = 10001
	put(t, "", childDir, "a-00001.csv")
	check(t, os.Chmod(filepath.Join(childDir, "a-00001.csv"), 0o600))
	check(t, runFeed(rowPerPart(childDir), "1", parts, "a"))

	_, listed, err := feed.ReadManifest(filepath.Join(childDir, "m.json"))
	check(t, err)
	sorted := strings.Fields(tree(t, childDir))
	if len(listed) != parts || len(sorted) != parts+1 {
		t.Fatalf("the manifest lists %d files and the folder has %d, want %d and one more", len(listed), len(sorted), parts)
	}
	for i, file := range listed {
		if want := fmt.Sprintf("a-%05d.csv", i+1); file != want || sorted[i] != want {
			t.Fatalf("part %d is listed as %s and sorts as %s, want %s", i+1, file, sorted[i], want)
		}
	}
	info, err := os.Stat(filepath.Join(childDir, sorted[0]))
	check(t, err)
	pgtest.Equal(t, "mode of the replaced file", info.Mode(), 0o600)
}

// A limit on the size of files fails a write just as a full disk does. Here only the manifest is too large.
func TestNoRoomForTheManifest(t *testing.T) {
	t.Parallel()
	if childDir == "" {
		dir := t.TempDir()
		check(t, runFeed(rowPerPart(dir), "old", 1, "a"))
		mustPassInChild(t, dir)
		pgtest.Equal(t, "the folder", tree(t, dir), "a-0001.csv m.json")
		pgtest.Equal(t, "files", verify(t, dir), 1)
		return
	}
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 500, Max: 500}))
	pgtest.Fails(t, runFeed(rowPerPart(childDir), "new", 10, "a"), "m.json: file too large")
	pgtest.Fails(t, runFeed(rowPerPart(childDir), strings.Repeat("x", 600), 2, "a"), "a-0001.csv: file too large")
}
