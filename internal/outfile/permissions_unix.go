//go:build unix

package outfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyOwner gives f the owner and group of the file that it replaces, as far as this process may.
func copyOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}

// whyNotReplaceable returns the reason that a rename onto an existing file is sure to fail, or "".
func whyNotReplaceable(path string, file fs.FileInfo) string {
	folder, err := os.Stat(filepath.Dir(path))
	if err == nil && folder.Mode()&fs.ModeSticky != 0 && !isOwn(file) && !isOwn(folder) && !actsAsAnyOwner() {
		return "it is another user's file in a sticky folder"
	}
	return whyPinned(path)
}

func isOwn(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || int(stat.Uid) == os.Geteuid()
}

func isWritable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
