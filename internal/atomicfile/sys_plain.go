//go:build !linux && !windows

package atomicfile

import "os"

func readACL(string) string { return "" }

func writeACL(*os.File, Access) error { return nil }

func checkReplaceable(string) error { return nil }

// Only Linux can start writing to the disk without waiting for it.
func startWriteback(*os.File) {}
