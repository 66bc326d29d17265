package xlsx_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/outfile"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// large is a query whose sheet goes to a temporary file before row 115. Its last row has the given expression.
func large(last string) string {
	return `SELECT (SELECT string_agg(md5(n || ' ' || i), '') FROM generate_series(1, 200) i),
		repeat('"', 30000), CASE n WHEN 130 THEN ` + last + ` END FROM generate_series(1, 130) n`
}

// temporaryFiles gives the test a temporary folder of its own, and returns a function that lists a pattern in it.
func temporaryFiles(t *testing.T) func(pattern string) []string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	return func(pattern string) []string {
		names, err := filepath.Glob(filepath.Join(dir, pattern))
		pgtest.Check(t, err)
		return names
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for _, c := range []struct {
		name, last, want string
		midway, onWrite  func(cancel func()) error
	}{
		{name: "success", last: "1"},
		{name: "server error", last: "1 / (130 - n)", want: "division by zero"},
		{name: "long text", last: "repeat('x', 40000)", want: "row 130"},
		{name: "cancel among the rows", last: "1", want: "canceled", midway: func(cancel func()) error { cancel(); return nil }},
		{name: "panic among the rows", last: "1", want: "panic", midway: func(func()) error { panic("in Progress") }},
		{name: "cancel in a write", last: "1", want: "canceled", onWrite: func(cancel func()) error { cancel(); return nil }},
		{name: "failed write", last: "1", want: "disk full", onWrite: func(func()) error { return errors.New("disk full") }},
		{name: "panic in a write", last: "1", want: "panic", onWrite: func(func()) error { panic("in Write") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			list := temporaryFiles(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var file bytes.Buffer
			w := pgtest.WriterFunc(func(p []byte) (int, error) {
				if c.onWrite != nil {
					if err := c.onWrite(cancel); err != nil {
						return 0, err
					}
				}
				return file.Write(p)
			})
			opts, spilled := plain, false
			opts.Progress = func(export.Progress) {
				if spilled = spilled || len(list("*/*")) > 0; spilled && c.midway != nil {
					_ = c.midway(cancel)
				}
			}
			err := func() (err error) {
				defer func() {
					if r := recover(); r != nil {
						err = fmt.Errorf("panic %v", r)
					}
				}()
				_, err = export.Query(ctx, w, db, opts, large(c.last))
				return err
			}()
			if c.want == "" {
				pgtest.Check(t, err)
			} else {
				pgtest.Fails(t, err, c.want)
			}
			_, err = zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
			pgtest.Equal(t, "the output opens", err == nil, c.want == "")
			pgtest.Equal(t, "there was a temporary file", spilled, true)
			pgtest.Equal(t, "what is left", fmt.Sprint(list("*")), "[]")
		})
	}
}

func TestOnlyALargeWorkbookNeedsATemporaryFolder(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	pgtest.Equal(t, "rows", len(query(t, db, plain, "SELECT generate_series(1, 1300)")[0].Rows), 1300)
	_, err := export.Query(t.Context(), io.Discard, db, plain, large("1"))
	pgtest.Fails(t, err, "needs a temporary folder")
}

// RemoveTemporaries holds for the rest of its process, so this runs in another.
func TestRemoveTemporaries(t *testing.T) {
	if os.Getenv("PGTEXT_TEST_RERUN") == "" {
		pgtest.Rerun(t, "PGTEXT_TEST_RERUN=1")
		return
	}
	db, list := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), temporaryFiles(t)
	opts, left := plain, "no temporary file was seen"
	opts.Progress = func(export.Progress) {
		if len(list("*/*")) > 0 {
			outfile.RemoveTemporaries()
			left = fmt.Sprint(list("*"))
		}
	}
	_, err := export.Query(t.Context(), io.Discard, db, opts, large("1 / (130 - n)"))
	pgtest.Fails(t, err, "division by zero")
	pgtest.Equal(t, "what was left while the export still ran", left, "[]")
}
