//go:build !unix

package atomicfile

// roundSize returns how many whole files a set keeps open for one round of syncs.
func roundSize() int { return minRound }
