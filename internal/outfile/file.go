package outfile

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A File is one file of a [Set], for one goroutine at a time to write.
type File struct {
	set       *Set
	name      string // as the user gave it
	target    target
	temporary string // "" if the file is written in place, or has been renamed

	w           io.Writer // the first of background, compressor and disk that the file has
	disk        diskWriter
	background  *backgroundWriter // for compressing and hashing, unless the compressor is parallel
	compression *Compression
	compressor  *Compressor
	stopWatch   func() bool
	closed      bool
	synced      chan struct{} // made by Close, and closed when the system's file is
	err         error         // of the first write that failed, after which the file can never be whole

	sha256 string // set by Close, if the file is hashed
}

// A diskWriter counts, and may hash, the bytes that reach a file.
type diskWriter struct {
	file *os.File
	size int64
	hash hash.Hash
}

// writebackSize is how often the disk is told to start on what has been written, which leaves little for the last sync.
const writebackSize = 4 << 20

func (d *diskWriter) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	before := d.size
	if d.size += int64(n); d.size/writebackSize > before/writebackSize {
		startWriteback(d.file)
	}
	if d.hash != nil {
		d.hash.Write(p[:n])
	}
	return n, err
}

var (
	errSameFile  = errors.New("two parts of the export lead to the same file")
	errDirectory = errors.New("it is a directory")
)

// open opens the target itself, or a temporary file beside it.
func (f *File) open() (err error) {
	if f.target.inPlace {
		f.disk.file, err = openInPlace(f.set.ctx, f.name)
	} else {
		f.disk.file, err = f.createTemporary()
	}
	if err != nil {
		return err
	}
	// This frees a write to a pipe that nobody reads. Ordinary files have no deadlines, and do not block.
	f.stopWatch = context.AfterFunc(f.set.ctx, func() { _ = f.disk.file.SetWriteDeadline(time.Now()) })
	f.w = &f.disk
	inBackground := f.disk.hash != nil
	if f.compression != nil {
		f.w, inBackground = writerFunc(f.compress), !f.compression.parallel
	}
	if inBackground {
		f.background = &backgroundWriter{w: f.w}
		f.w = f.background
	}
	return nil
}

// createTemporary makes the file that will replace the target, with the target's owner and permission bits.
func (f *File) createTemporary() (*os.File, error) {
	old, mode := f.target.old, fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	path := temporaryName(f.target.path, f.set.token)
	file, err := temporaries.create(path, mode)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, errSameFile
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return nil, f.target.suggestRedirect(fmt.Errorf("its folder is not writable (%w)", withoutPath(err)))
	case err != nil:
		return nil, err
	}
	f.temporary = path
	if old != nil {
		copyPermissions(file, old)
	}
	return file, nil
}

func (f *File) Write(p []byte) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	if f.closed {
		return 0, writeError(f.name, fs.ErrClosed)
	}
	if n, err = f.w.Write(p); err != nil {
		f.err = writeError(f.name, err)
	}
	return n, f.err
}

// Close ends a file that is whole. It keeps its temporary name, and is synced while the caller goes on.
func (f *File) Close() error {
	if f.err == nil && !f.closed {
		if err := f.flush(); err != nil {
			f.err = writeError(f.name, err)
		} else {
			f.closed = true
			f.stopWatch()
			f.set.syncAndClose(f)
		}
	}
	if f.err != nil {
		return fmt.Errorf("export: %w", f.err)
	}
	return nil
}

// flush writes all that is held in memory, and lets go of that memory: a set may have thousands of closed files.
func (f *File) flush() (err error) {
	if f.background != nil {
		err = f.background.flush()
	}
	if err == nil && f.compression != nil {
		if _, err = f.compress(nil); err == nil { // even an empty file needs the format's frame
			err = f.compressor.Close()
		}
	}
	if err != nil {
		return err
	}
	if f.disk.hash != nil {
		f.sha256 = hex.EncodeToString(f.disk.hash.Sum(nil))
	}
	f.w, f.background, f.compressor, f.disk.hash = nil, nil, nil, nil
	return nil
}

// compress takes a compressor only when it is first needed, so that files which wait for their rows hold none.
func (f *File) compress(p []byte) (int, error) {
	if f.compressor == nil {
		f.compressor = f.compression.NewCompressor(&f.disk)
	}
	return f.compressor.Write(p)
}

type writerFunc func(p []byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// discard closes the file if it is open, and removes it unless it has been published.
func (f *File) discard() {
	if !f.closed {
		f.closed = true
		f.stopWatch()
		_ = f.disk.file.Close() // first, to free a background write that waits on a pipe
		if f.background != nil {
			_ = f.background.wait()
		}
		if f.compressor != nil {
			f.compressor.abandon()
		}
	}
	if f.temporary != "" {
		temporaries.remove(f.temporary)
		f.temporary = ""
	}
}
