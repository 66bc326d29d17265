//go:build (!unix && !windows) || aix

package outfile

import (
	"errors"
	"os"
)

func tryLock(string) (*os.File, error) { return nil, errors.ErrUnsupported }
