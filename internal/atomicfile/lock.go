package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"
)

// Lock waits until nobody else, in any process, holds the lock file at path. The system ends the lock of a killed
// process, so a lock file that is left behind does no harm.
func Lock(ctx context.Context, path string) (release func(), _ error) {
	for {
		file, err := tryLock(path, os.O_RDWR|os.O_CREATE, 0o666) // NFS locks only what is open for writing
		if errors.Is(err, fs.ErrPermission) && exists(path) {
			// Another user's run has made the file. It can still be locked for reading, unless that run has just ended.
			file, err = tryLock(path, os.O_RDONLY, 0)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			return nil, fmt.Errorf("export: cannot lock %s: %w", path, WithoutPath(err))
		}
		if file != nil {
			return func() { unlock(file) }, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// tryLock opens and locks a file. It returns nil, and no error, if somebody else has the lock.
func tryLock(path string, flag int, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag|lockFlags, mode)
	if err != nil {
		return nil, err
	}
	got, err := lockFile(file)
	// The last holder removes the file before it lets go, and a lock on a removed file keeps nobody out.
	opened, _ := file.Stat()
	named, _ := os.Stat(path)
	if got && os.SameFile(opened, named) {
		return file, nil
	}
	_ = file.Close() // nothing was written
	if err != nil && flag&os.O_EXCL != 0 {
		// This file system has no locks, so the file that was just made is of no use.
		_ = os.Remove(path)
	}
	return nil, err
}

// unlock removes a locked file and ends its lock.
func unlock(file *os.File) {
	err := os.Remove(file.Name())
	_ = file.Close() // the lock ends even if this fails
	if err != nil && runtime.GOOS == "windows" {
		// Windows removes no file that anybody has open.
		_ = os.Remove(file.Name())
	}
}
