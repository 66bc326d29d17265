//go:build unix

package compress_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func writing(text string, err error) func(io.Writer) (export.Stats, error) {
	return func(w io.Writer) (export.Stats, error) {
		_, writeErr := io.WriteString(w, text)
		return export.Stats{}, errors.Join(writeErr, err)
	}
}

// The goroutines that compress are left waiting in a write.
func TestCompressedPipeThatNobodyReads(t *testing.T) {
	pgtest.Slow(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	// The sizes are enough to start the goroutines, and too small to make the writer wait for them.
	for base, size := range map[string]int{"a.gz": 300 << 10, "a.zst": 1300 << 10} {
		name := filepath.Join(t.TempDir(), base)
		check(t, syscall.Mkfifo(name, 0o600))
		idle, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		check(t, err)
		t.Cleanup(func() { _ = idle.Close() })

		soon, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err = export.WriteFile(soon, name, writing(strings.Repeat(manyLines, 3), nil))
		cancel()
		pgtest.Equal(t, base+" ends with its context", errors.Is(err, context.DeadlineExceeded), true)

		_, err = export.WriteFile(t.Context(), name, writing(manyLines[:size], io.ErrNoProgress))
		pgtest.Equal(t, base+" ends with the writer's error", errors.Is(err, io.ErrNoProgress), true)
	}
}
