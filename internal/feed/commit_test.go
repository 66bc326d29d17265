//go:build unix

package feed_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type commitFunc func() error

func (f commitFunc) Commit() error { return f() }

// manifested is a layout whose manifest has the usual name, which its temporary name then holds too.
func manifested(dir string) feed.Layout {
	layout := rowPerPart(dir)
	layout.Manifest = filepath.Join(dir, "manifest.json")
	return layout
}

// writers write a-0001.csv, as one file and as a feed. commit may be nil.
var writers = map[string]func(ctx context.Context, commit commitFunc, dir, text string) error{
	"file": func(ctx context.Context, commit commitFunc, dir, text string) error {
		files := export.Files{Pattern: dir + "/a-0001.csv"}
		if commit != nil {
			files.Commit = commit
		}
		_, err := files.Write(ctx, func(w io.Writer) (export.Stats, error) {
			_, err := io.WriteString(w, "head\n"+text+"\n")
			return export.Stats{}, err
		})
		return err
	},
	"feed": func(ctx context.Context, commit commitFunc, dir, text string) error {
		return runFeedWith(ctx, atomicfile.Commit(commit), manifested(dir), text, 1, "a")
	},
}

// kept returns the text of the kept files of rows.
func kept(t *testing.T, dir string) (text string) {
	names, err := filepath.Glob(dir + "/a-0001.csv.*.kept")
	check(t, err)
	for _, name := range names {
		text += read(t, name)
	}
	return text
}

func TestRowsAreInTheTableOrInAFile(t *testing.T) {
	t.Parallel()
	const old, fresh = "head\nold\n", "head\nnew\n"
	for kind, write := range writers {
		for _, c := range []struct {
			name       string
			commit     func(dir string, cancel func()) error
			file, kept string
		}{
			{"a cancel after the commit", func(_ string, cancel func()) error { cancel(); return nil }, fresh, ""},
			{"a sure failure", func(string, func()) error { return &pgconn.PgError{Code: "40001"} }, old, ""},
			{"an unknown outcome", func(string, func()) error { return io.ErrUnexpectedEOF }, old, fresh},
			{"a failed rename", func(dir string, _ func()) error {
				return errors.Join(os.Remove(dir+"/a-0001.csv"), os.Mkdir(dir+"/a-0001.csv", 0o777))
			}, "", fresh},
		} {
			dir, what := t.TempDir(), kind+", "+c.name
			check(t, write(t.Context(), nil, dir, "old"))
			ctx, cancel := context.WithCancel(t.Context())
			err := write(ctx, func() error {
				pgtest.Equal(t, what+": during the commit", read(t, dir, "a-0001.csv")+kept(t, dir), old+fresh)
				return c.commit(dir, cancel)
			}, dir, "new")
			cancel()
			pgtest.Equal(t, what+": fails", err != nil, c.file != fresh)
			pgtest.Equal(t, what+": names the files", strings.Contains(fmt.Sprint(err), "kept in "), c.kept != "")
			if c.file == "" {
				check(t, os.Remove(dir+"/a-0001.csv"))
			} else {
				pgtest.Equal(t, what, read(t, dir, "a-0001.csv"), c.file)
			}
			check(t, write(t.Context(), nil, dir, "rerun"))
			pgtest.Equal(t, what+": kept after a rerun", kept(t, dir), c.kept)
		}
	}
}

func kill() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }

// dieWhen runs an export to childDir that is killed at the given step.
func dieWhen(t *testing.T, step, kind string) error {
	switch {
	case step == "committing":
		return writers[kind](t.Context(), kill, childDir, "new")
	case kind == "file":
		_, err := export.WriteFile(t.Context(), childDir+"/a-0001.csv", func(io.Writer) (export.Stats, error) {
			return export.Stats{}, kill()
		})
		return err
	}
	f, err := openFeed(t.Context(), manifested(childDir))
	check(t, err)
	check(t, fill(f, "new", 1, "a"))
	// The lock holds the run just before its renames, with its manifest written under the temporary name.
	_, err = atomicfile.Lock(t.Context(), filepath.Join(childDir, ".pgtext.lock"))
	check(t, err)
	go func() { _ = publishFeed(f) }() // it never returns
	pgtest.Eventually(t, "the temporary manifest", func() bool { return hasWrittenManifest(t, childDir) })
	return kill()
}

func hasWrittenManifest(t *testing.T, dir string) bool {
	names, err := filepath.Glob(dir + "/.manifest.json.*.tmp")
	check(t, err)
	for _, name := range names {
		if read(t, name) != "" {
			return true
		}
	}
	return false
}

func TestTheNextRunRemovesAKilledRunsFilesUnlessItWasCommitting(t *testing.T) {
	t.Parallel()
	if childDir != "" {
		t.Fatal(dieWhen(t, os.Getenv("PGTEXT_TEST_WHEN"), os.Getenv("PGTEXT_TEST_KIND")))
	}
	for kind, write := range writers {
		for when, want := range map[string]string{"writing": "", "committing": "head\nnew\n"} {
			dir := t.TempDir()
			check(t, write(t.Context(), nil, dir, "old"))
			live, err := openFeed(t.Context(), manifested(dir))
			check(t, err)
			check(t, fill(live, "live", 1, "a"))
			_, err = inChild(t, dir, "PGTEXT_TEST_KIND="+kind, "PGTEXT_TEST_WHEN="+when)
			pgtest.Fails(t, err, "killed")
			check(t, write(t.Context(), nil, dir, "rerun"))
			check(t, publishFeed(live)) // no other run has touched its files
			live.Discard()
			hidden, err := filepath.Glob(dir + "/.*")
			check(t, err)
			pgtest.Equal(t, kind+" killed while "+when, fmt.Sprint(hidden, kept(t, dir)), "[]"+want)
		}
	}
}

func TestARunThatWaitsToPublishStopsNoOther(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, runFeed(manifested(dir), "old", 1, "a"))
	waiting, err := openFeed(t.Context(), manifested(dir))
	check(t, err)
	defer waiting.Discard()
	check(t, fill(waiting, "waiting", 1, "a"))
	names, err := filepath.Glob(dir + "/.manifest.json.*.tmp")
	check(t, err)
	put(t, read(t, dir, "manifest.json"), names[0])

	check(t, runFeed(manifested(dir), "new", 1, "a"))
	pgtest.Equal(t, "the file", read(t, dir, "a-0001.csv"), "head\nnew\n")
}
