//go:build unix

package export_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func writing(text string, err error) func(io.Writer) (export.Stats, error) {
	return func(w io.Writer) (export.Stats, error) {
		n, writeErr := io.WriteString(w, text)
		return export.Stats{Bytes: int64(n)}, errors.Join(writeErr, err)
	}
}

// readFile also decompresses.
func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		r, gzipErr := gzip.NewReader(bytes.NewReader(data))
		check(t, gzipErr)
		data, err = io.ReadAll(r)
	case ".zst":
		if len(data) == 0 {
			t.Errorf("%s has no frame", name)
		}
		r, zstdErr := zstd.NewReader(nil)
		check(t, zstdErr)
		defer r.Close()
		data, err = r.DecodeAll(data, nil)
	}
	check(t, err)
	return string(data)
}

func listDir(t *testing.T, dir string) (names string) {
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		names += entry.Name() + " "
	}
	return strings.TrimSpace(names)
}

var manyLines = func() string {
	var b strings.Builder
	for i := range 200000 {
		fmt.Fprintln(&b, i*i*7919)
	}
	return b.String()
}()

func TestFileAppearsOnlyWhenWhole(t *testing.T) {
	pgtest.Slow(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, base := range []string{"a.csv", "a.csv.gz", "a.CSV.GZ", "a.csv.zst", strings.Repeat("é", 127)} {
		dir := t.TempDir()
		name := filepath.Join(dir, base)
		for _, text := range []string{"", manyLines} {
			_, err := export.WriteFile(ctx, name, writing(text, nil))
			check(t, err)
			pgtest.Same(t, base, readFile(t, name), text)
			check(t, os.Chmod(name, 0o660))
		}

		var cancellable context.Context
		var cancel context.CancelFunc
		for what, write := range map[string]func(io.Writer) (export.Stats, error){
			"an error": writing(manyLines+"x", io.ErrNoProgress),
			"a panic":  func(w io.Writer) (export.Stats, error) { _, _ = io.WriteString(w, "x"); panic("boom") },
			"a cancel": func(w io.Writer) (export.Stats, error) { cancel(); return writing("x", nil)(w) },
		} {
			func() {
				cancellable, cancel = context.WithCancel(ctx)
				defer cancel()
				defer func() { pgtest.Equal(t, what+" panics", recover() != nil, what == "a panic") }()
				if _, err := export.WriteFile(cancellable, name, write); err == nil {
					t.Errorf("%s gave no error", what)
				}
			}()
			pgtest.Same(t, "after "+what, readFile(t, name), manyLines)
			pgtest.Equal(t, "after "+what, listDir(t, dir), base)
		}

		_, err := export.WriteFile(ctx, name, writing("new", nil))
		info, statErr := os.Stat(name)
		check(t, errors.Join(err, statErr))
		pgtest.Equal(t, "mode", info.Mode(), 0o660)
	}
}

// A limit on the size of files fails a write just as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	if os.Getenv("PGTEXT_TEST_ALONE") == "" {
		pgtest.Rerun(t, "PGTEXT_TEST_ALONE=1")
		return
	}
	var before syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	for _, base := range []string{"a.csv", "a.csv.gz", "a.csv.zst"} {
		for _, text := range []string{manyLines, manyLines[:9000]} { // compressed, the second fails only at the end
			dir := t.TempDir()
			name := filepath.Join(dir, base)
			_, err := export.WriteFile(ctx, name, writing("old", nil))
			check(t, err)
			check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: before.Max}))
			_, err = export.WriteFile(ctx, name, writing(text, nil))
			check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
			pgtest.Equal(t, "the error is the system's", errors.Is(err, syscall.EFBIG), true)
			pgtest.Equal(t, "the old file", readFile(t, name), "old")
			pgtest.Equal(t, "the folder", listDir(t, dir), base)
		}
	}
}

func TestOtherTargets(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	write := func(name, text string) error { _, err := export.WriteFile(ctx, name, writing(text, nil)); return err }

	check(t, write(os.DevNull, "x"))
	pgtest.Fails(t, write(dir, "x"), "is a directory")
	pgtest.Fails(t, write(path("missing/a.csv"), "x"), "cannot write "+path("missing/a.csv"))
	pgtest.Fails(t, write("", "x"), "cannot write")

	check(t, os.Symlink("target", path("link")))
	check(t, write(path("link"), "through a link"))
	pgtest.Equal(t, "the link's target", readFile(t, path("target")), "through a link")

	// This is what /dev/stdout is when the shell has sent it to a file.
	held, err := os.OpenFile(path("target"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer held.Close()
	check(t, write(fmt.Sprint("/dev/fd/", held.Fd()), " and a descriptor"))
	pgtest.Equal(t, "the open file", readFile(t, path("target")), "through a link and a descriptor")

	check(t, syscall.Mkfifo(path("pipe"), 0o600))
	written := make(chan error)
	go func() { written <- write(path("pipe"), manyLines) }()
	pgtest.Same(t, "the pipe", readFile(t, path("pipe")), manyLines)
	check(t, <-written)
	pgtest.Equal(t, "the folder", listDir(t, dir), "link pipe target")
}
