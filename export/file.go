package export

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pgtext/pgtext/internal/source"
)

// WriteFile gives write a file to export to, and returns what write returns.
//
//	stats, err := export.WriteFile(ctx, "orders.csv.gz", func(w io.Writer) (export.Stats, error) {
//		return export.Query(ctx, w, db, opts, "SELECT * FROM orders")
//	})
//
// The file gets its name only once it is whole and synced. If write fails or panics, the disk fills or ctx ends,
// an earlier file of that name is untouched and nothing is left behind. A killed process leaves a hidden file
// beside it, named .NAME.*.tmp. A replaced file's permission bits are kept, and its owner if the process may.
// A symbolic link is followed. A device or a pipe is written directly.
//
// A name that ends in .gz, .zst or .zstd is compressed, on a goroutine of its own.
func WriteFile(ctx context.Context, name string, write func(w io.Writer) (Stats, error)) (Stats, error) {
	f, err := createFile(ctx, name)
	if err != nil {
		return Stats{}, err
	}
	defer f.discard()
	stats, err := write(f)
	if err == nil {
		err = f.finish()
	}
	if err != nil {
		return stats, source.WithContextError(ctx, err)
	}
	return stats, publish(ctx, f)
}

// A file is written under a temporary name, unless it is a device or a pipe.
type file struct {
	name      string
	os        *os.File
	target    string // where it goes when it is whole; "" if it is written in place, or has gone there
	compress  compression
	zipper    *zipper // from the first write until finish
	stopWatch func() bool
}

func createFile(ctx context.Context, name string) (*file, error) {
	f := &file{name: name, compress: compressionFor(name)}
	if err := f.open(ctx, name); err != nil {
		return nil, fmt.Errorf("export: %w", f.blame(err))
	}
	// This frees a write to a pipe that nobody reads. Ordinary files have no deadlines, and do not block.
	f.stopWatch = context.AfterFunc(ctx, func() { _ = f.os.SetWriteDeadline(time.Now()) })
	return f, nil
}

// blame puts the name that the user gave in place of the temporary one.
func (f *file) blame(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

func (f *file) open(ctx context.Context, name string) (err error) {
	old, err := os.Stat(name)
	if err != nil && (name == "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	target, descriptor, err := followLinks(name)
	if err != nil {
		return err
	}
	if descriptor || old != nil && !old.Mode().IsRegular() {
		f.os, err = openInPlace(ctx, name)
		return err
	}

	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	dir, base := filepath.Split(target)
	temporary := dir + "." + strings.ToValidUTF8(base[:min(len(base), 200)], "") + "." + rand.Text()[:10] + ".tmp"
	if f.os, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return err
	}
	if old != nil {
		copyOwner(f.os, old)
		_ = f.os.Chmod(mode) // puts back what the umask took; some file systems have no modes
	}
	f.target = target
	return nil
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.write(p)
	if err != nil {
		err = f.blame(err)
	}
	return n, err
}

func (f *file) write(p []byte) (n int, err error) {
	if f.compress == nil {
		return f.os.Write(p)
	}
	if f.zipper == nil {
		if f.zipper, err = startZipper(f.os, f.compress); err != nil {
			return 0, err
		}
	}
	return f.zipper.Write(p)
}

// finish puts everything on the disk, still under the temporary name.
func (f *file) finish() (err error) {
	if f.compress != nil {
		if _, err = f.write(nil); err == nil { // even an empty export needs the format's frame
			err = f.zipper.finish()
			f.zipper = nil
		}
	}
	if err == nil && f.target != "" {
		err = f.os.Sync()
	}
	if err == nil {
		err = f.os.Close()
	}
	if err != nil {
		return fmt.Errorf("export: %w", f.blame(err))
	}
	return nil
}

// publish gives finished files their names.
func publish(ctx context.Context, files ...*file) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, f := range files {
		if f.target == "" {
			continue
		}
		if err := os.Rename(f.os.Name(), f.target); err != nil {
			return fmt.Errorf("export: after %d of %d files had been replaced: %w", i, len(files), err)
		}
		// The file is whole under its name now. Not every system can sync a directory, and then does without.
		if dir, err := os.Open(filepath.Dir(f.target)); err == nil {
			_, _ = dir.Sync(), dir.Close()
		}
		f.target = ""
	}
	return nil
}

// discard removes whatever publish has not taken.
func (f *file) discard() {
	f.stopWatch()
	_ = f.os.Close() // first, to free a zipper that waits on a pipe; it may be closed already
	if f.zipper != nil {
		f.zipper.stop()
	}
	if f.target != "" {
		_ = os.Remove(f.os.Name()) // the error that led here is the one to report
	}
}
