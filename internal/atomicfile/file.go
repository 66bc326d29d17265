package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// A File is one file of a [Set], for one goroutine at a time to write.
type File struct {
	set       *Set
	target    Target
	temporary string // "" if the file is written in place, or has got its name
	file      *os.File
	size      int64
	closed    bool
}

func (f *File) createTemporary(access *Access) error {
	mode := fs.FileMode(0o666)
	if access != nil {
		mode = 0o600 // private until giveTo, since whoever opened it now could go on reading it
	}
	path := temporaryName(f.target.Path, f.set.token)
	f.set.note(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	switch {
	case errors.Is(err, fs.ErrExist):
		return ErrSameFile
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return f.target.suggestRedirect(fmt.Errorf("its folder is not writable (%w)", WithoutPath(err)))
	case err != nil:
		return err
	}
	f.file = file
	f.temporary = path
	if access != nil {
		return access.giveTo(file)
	}
	return nil
}

// writebackSize is how often the disk is told to start on what has been written, which leaves little for the last sync.
const writebackSize = 4 << 20

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	before := f.size
	f.size += int64(n)
	if f.size/writebackSize > before/writebackSize {
		startWriteback(f.file)
	}
	if err != nil {
		return n, f.target.writeError(cmp.Or(f.set.ctx.Err(), err)) // the end of the context closes the file
	}
	return n, nil
}

// Close ends a file that is whole. Its set syncs it, at the latest in Wait.
func (f *File) Close() {
	f.closed = true
	f.set.syncAndClose(f)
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
