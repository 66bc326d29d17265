package xlsx_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// large is a query whose first bytes are written before row 115. Its last row has the given expression.
func large(last string) string {
	return `SELECT (SELECT string_agg(md5(n || ' ' || i), '') FROM generate_series(1, 400) i),
		CASE n WHEN 130 THEN ` + last + ` END FROM generate_series(1, 130) n`
}

func TestAWorkbookStreamsAndOpensOnlyIfWhole(t *testing.T) {
	pgtest.Slow(t)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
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
			opts, streamed := plain, false
			opts.Progress = func(p export.Progress) {
				streamed = streamed || p.Bytes > 0 && p.Rows < 130
				if streamed && c.midway != nil {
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
			pgtest.Equal(t, "bytes came before the last row", streamed || c.onWrite != nil, true)
		})
	}
}
