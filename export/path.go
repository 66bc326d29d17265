package export

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// followLinks returns the path that name leads to, which need not exist. descriptor says that it stands for
// an open file, as /dev/stdout does: replacing the file behind that would leave its holder with the old one.
func followLinks(name string) (target string, descriptor bool, err error) {
	for range 255 {
		dir, base := filepath.Split(name)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		name = filepath.Join(dir, base)
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return name, true, nil
		}
		link, err := os.Readlink(name)
		if err != nil {
			return name, false, nil //nolint:nilerr // not a link
		}
		if name = link; !filepath.IsAbs(link) {
			name = dir + string(filepath.Separator) + link
		}
	}
	return "", false, errors.New("too many symbolic links")
}

// openInPlace gives up when ctx ends, since opening a named pipe waits for a reader.
func openInPlace(ctx context.Context, name string) (*os.File, error) {
	type opened struct {
		f   *os.File
		err error
	}
	done := make(chan opened)
	go func() {
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		select {
		case done <- opened{f, err}:
		case <-ctx.Done():
			_ = f.Close() // nothing was written, and a nil file just returns an error
		}
	}()
	select {
	case o := <-done:
		return o.f, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
