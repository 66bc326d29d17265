//go:build unix && !aix

package atomicfile

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Another user may have put a link or a pipe under a lock's name.
const lockFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK

func lockFile(f *os.File) (bool, error) {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return err == nil, err
}

func ownerOf(info os.FileInfo) (uid, gid int) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
