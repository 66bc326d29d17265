package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A File is one file of a [Set], for one goroutine at a time to write.
type File struct {
	set       *Set
	target    Target
	temporary string // "" if the file is written in place, or has got its name
	file      *os.File
	size      int64
	stopWatch func() bool
	closed    bool
}

// open opens the target itself, or a temporary file beside it.
func (f *File) open(limit *Access) (err error) {
	if f.target.InPlace {
		f.file, err = openInPlace(f.set.ctx, f.target.name)
	} else {
		f.file, err = f.createTemporary(limit.narrow(f.target.Path))
	}
	if err == nil {
		// This frees a write to a pipe that nobody reads. Ordinary files have no deadlines, and do not block.
		f.stopWatch = context.AfterFunc(f.set.ctx, func() { _ = f.file.SetWriteDeadline(time.Now()) })
	}
	return err
}

func (f *File) createTemporary(access *Access) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if access != nil {
		mode = 0o600 // whoever opened it now could go on reading it
	}
	path := temporaryName(f.target.Path, f.set.token)
	f.set.note(path)
	file, err := temporaries.create(path, mode)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, ErrSameFile
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return nil, f.target.suggestRedirect(fmt.Errorf("its folder is not writable (%w)", WithoutPath(err)))
	case err != nil:
		return nil, err
	}
	if f.temporary = path; access != nil {
		access.giveTo(file)
	}
	return file, nil
}

// writebackSize is how often the disk is told to start on what has been written, which leaves little for the last sync.
const writebackSize = 4 << 20

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	before := f.size
	if f.size += int64(n); f.size/writebackSize > before/writebackSize {
		startWriteback(f.file)
	}
	if err != nil {
		return n, f.target.writeError(err)
	}
	return n, nil
}

// Close ends a file that is whole, and returns its size. It is synced while the caller goes on.
func (f *File) Close() int64 {
	f.closed = true
	f.stopWatch()
	f.set.syncAndClose(f)
	return f.size
}

// Retarget changes the name that a file will get, to another on the same file system.
func (f *File) Retarget(t Target) error {
	if f.target.InPlace || t.InPlace {
		return t.Fail(ErrNotRegular)
	}
	f.set.mu.Lock()
	defer f.set.mu.Unlock()
	f.target = t
	return nil
}

// move renames the temporary file, which RemoveTemporaries then leaves alone.
func (f *File) move(path string) error {
	if err := os.Rename(f.temporary, path); err != nil {
		return err
	}
	temporaries.forget(f.temporary)
	f.temporary = path
	return nil
}
