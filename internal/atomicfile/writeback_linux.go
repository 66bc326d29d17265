package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback does not wait for the disk. It fails harmlessly on a pipe, and leaves the disk's errors for Sync to report.
func startWriteback(file *os.File) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
