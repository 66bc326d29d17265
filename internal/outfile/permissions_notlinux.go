//go:build unix && !linux

package outfile

import "os"

func whyPinned(string) string { return "" }

func actsAsAnyOwner() bool { return os.Geteuid() == 0 }
