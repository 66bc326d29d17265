//go:build (!unix && !windows) || aix

package atomicfile

import (
	"errors"
	"os"
)

const lockFlags = 0

func lockFile(*os.File) (bool, error) { return false, errors.ErrUnsupported }
