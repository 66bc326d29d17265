//go:build unix

package export

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives f the owner and group of the file that it replaces, as far as this process may.
func copyOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}
