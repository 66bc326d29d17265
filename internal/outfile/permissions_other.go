//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

func copyOwner(*os.File, fs.FileInfo) {}

func whyNotReplaceable(string, fs.FileInfo) string { return "" }

func isWritable(string) bool { return false }
