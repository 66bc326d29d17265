//go:build unix

package atomicfile

import (
	"io/fs"
	"syscall"
)

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
