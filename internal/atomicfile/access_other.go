//go:build !linux

package atomicfile

import "os"

func readACL(string) string { return "" }

func writeACL(*os.File, string) error { return nil }

func checkReplaceable(string) error { return nil }
