//go:build (!unix && !windows) || aix

package atomicfile

import (
	"errors"
	"os"
)

const lockFlags = 0

func lockFile(*os.File) (bool, error) { return false, errors.ErrUnsupported }

func ownerOf(os.FileInfo) (uid, gid int) { return -1, -1 }
