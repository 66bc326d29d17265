//go:build unix

package atomicfile

import "syscall"

// roundSize returns how many whole files a set keeps open for one round of syncs. A larger round costs less for each
// file, but the rest of the program needs descriptors too, so it takes a sixteenth of them.
func roundSize() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return minRound
	}
	return int(min(max(limit.Cur/16, minRound), maxRound))
}
