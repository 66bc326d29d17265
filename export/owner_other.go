//go:build !unix

package export

import (
	"io/fs"
	"os"
)

func copyOwner(*os.File, fs.FileInfo) {}
