package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const aclName = "system.posix_acl_access"

func readACL(path string) string {
	size, err := unix.Getxattr(path, aclName, nil)
	if hasNoACL(err) {
		return ""
	}
	acl := make([]byte, max(size, 0))
	size, err = unix.Getxattr(path, aclName, acl)
	if err != nil || size > len(acl) {
		return "unreadable" // writeACL fails for this, and the file stays private
	}
	return string(acl[:size])
}

// writeACL without an ACL removes the one that a new file has from its folder.
func writeACL(file *os.File, a Access) error {
	if a.acl != "" {
		return unix.Fsetxattr(int(file.Fd()), aclName, []byte(a.acl), 0)
	}
	if err := unix.Fremovexattr(int(file.Fd()), aclName); !hasNoACL(err) {
		return err
	}
	return nil
}

func hasNoACL(err error) bool { return errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) }

// checkReplaceable asks the system whether a file's name could be given to another.
func checkReplaceable(path string) error {
	// rmdir removes no file, but before it says so it makes the checks that rename makes.
	if errors.Is(unix.Rmdir(path), unix.EPERM) {
		return errors.New("it is another user's file in a sticky folder, or is immutable")
	}
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return errors.New("it is a mount point")
	}
	return nil
}

// startWriteback does not wait for the disk. It fails harmlessly on a pipe, and leaves the disk's errors for Sync to report.
func startWriteback(file *os.File) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
