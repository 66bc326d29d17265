//go:build unix

package feed_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// writers write a-0001.csv, as one file and as a feed.
var writers = map[string]func(ctx context.Context, dir, text string) error{
	"file": func(ctx context.Context, dir, text string) error {
		_, err := export.WriteFile(ctx, dir+"/a-0001.csv", func(w io.Writer) (export.Stats, error) {
			_, err := io.WriteString(w, "head\n"+text+"\n")
			return export.Stats{}, err
		})
		return err
	},
	"feed": func(ctx context.Context, dir, text string) error {
		return runFeedWith(ctx, rowPerPart(dir), text, 1, "a")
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
			{"a sure failure", func(string, func()) error { return io.ErrNoProgress }, old, ""},
			{"an unknown outcome", func(string, func()) error { return fmt.Errorf("cut: %w", atomicfile.ErrUnknownOutcome) }, old, fresh},
			{"a failed rename", func(dir string, _ func()) error {
				return errors.Join(os.Remove(dir+"/a-0001.csv"), os.Mkdir(dir+"/a-0001.csv", 0o777))
			}, "", fresh},
		} {
			dir, what := t.TempDir(), kind+", "+c.name
			check(t, write(t.Context(), dir, "old"))
			ctx, cancel := context.WithCancel(t.Context())
			err := write(atomicfile.WithSteps(ctx, atomicfile.Steps{Commit: func() error {
				pgtest.Equal(t, what+": during the commit", read(t, dir, "a-0001.csv")+kept(t, dir), old+fresh)
				return c.commit(dir, cancel)
			}}), dir, "new")
			cancel()
			_, names := errors.AsType[*atomicfile.KeptError](err)
			pgtest.Equal(t, what+": fails, names the files", fmt.Sprint(err != nil, names), fmt.Sprint(c.file != fresh, c.kept != ""))
			if c.file == "" {
				check(t, os.Remove(dir+"/a-0001.csv"))
			} else {
				pgtest.Equal(t, what, read(t, dir, "a-0001.csv"), c.file)
			}
			check(t, write(t.Context(), dir, "rerun"))
			pgtest.Equal(t, what+": kept after a rerun", kept(t, dir), c.kept)
		}

		dir := t.TempDir()
		steps := atomicfile.Steps{Check: func() error { return io.ErrNoProgress }, Commit: func() error { panic("committed") }}
		pgtest.Fails(t, write(atomicfile.WithSteps(t.Context(), steps), dir, "new"), io.ErrNoProgress.Error())
		pgtest.Equal(t, kind+": left by a failed check", tree(t, dir), "")
	}
}

func TestTheNextRunRemovesAKilledRunsFilesUnlessItWasCommitting(t *testing.T) {
	t.Parallel()
	if childDir != "" {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		kill := func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }
		steps := map[string]atomicfile.Steps{
			"writing": {Check: kill}, "committing": {Commit: kill},
			"exiting": {Commit: func() error { cancel(); time.Sleep(20 * time.Millisecond); atomicfile.Settle(); return kill() }},
		}[os.Getenv("PGTEXT_TEST_WHEN")]
		t.Fatal(writers[os.Getenv("PGTEXT_TEST_KIND")](atomicfile.WithSteps(ctx, steps), childDir, "new"))
	}
	for kind, write := range writers {
		for when, want := range map[string]string{"writing": "", "committing": "head\nnew\n", "exiting": "head\nnew\n"} {
			dir := t.TempDir()
			live, err := openFeed(t.Context(), rowPerPart(dir))
			check(t, err)
			check(t, fill(live, "live", 1, "a"))
			_, err = inChild(t, dir, "PGTEXT_TEST_KIND="+kind, "PGTEXT_TEST_WHEN="+when)
			pgtest.Fails(t, err, "killed")
			check(t, write(t.Context(), dir, "rerun"))
			check(t, publishFeed(live)) // no other run has touched its files
			live.Discard()
			hidden, err := filepath.Glob(dir + "/.*")
			check(t, err)
			pgtest.Equal(t, kind+" killed while "+when, fmt.Sprint(hidden, kept(t, dir)), "[]"+want)
		}
	}
}
