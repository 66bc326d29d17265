package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const lockFlags = 0

func lockFile(f *os.File) (bool, error) {
	const how = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func ownerOf(os.FileInfo) (uid, gid int) { return -1, -1 }
