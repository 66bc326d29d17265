//go:build unix && !aix

package outfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock returns the locked file, or nil if it must be tried again.
func tryLock(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o666) // NFS locks only what is open for writing
	if errors.Is(err, fs.ErrPermission) {
		if theirs, openErr := os.Open(path); openErr == nil { // another user's run made it
			f, err = theirs, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		// The last holder removes the file before it lets go, and a lock on a removed file keeps nobody out.
		locked, _ := f.Stat()
		if named, _ := os.Stat(path); os.SameFile(locked, named) {
			return f, nil
		}
	}
	_ = f.Close() // nothing was written
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		err = nil
	}
	return nil, err
}
