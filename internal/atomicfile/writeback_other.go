//go:build !linux

package atomicfile

import "os"

// startWriteback does nothing, since only Linux can start writing to the disk without waiting for it.
func startWriteback(*os.File) {}
