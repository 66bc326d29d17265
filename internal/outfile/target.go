package outfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A target is what a file's name leads to.
type target struct {
	path string      // without symbolic links
	old  fs.FileInfo // of what is there now, or nil
	// inPlace says that it is written directly. A device or a pipe cannot be replaced, and replacing the file
	// behind a descriptor such as /dev/stdout would leave its holder with the old one.
	inPlace bool
}

// findTarget fails if the name leads to a file that a rename is sure not to replace.
func findTarget(name string) (t target, err error) {
	if t.old, err = os.Stat(name); err != nil && (name == "" || !errors.Is(err, fs.ErrNotExist)) {
		return t, err
	}
	if t.path, t.inPlace, err = followLinks(name); err != nil || t.old == nil {
		return t, err
	}
	if t.inPlace = t.inPlace || !t.old.Mode().IsRegular(); !t.inPlace {
		if reason := whyNotReplaceable(t.path, t.old); reason != "" {
			return t, t.suggestRedirect(errors.New(reason))
		}
	}
	return t, nil
}

// suggestRedirect adds the way out to an error that says why the target cannot be replaced, if there is one.
func (t target) suggestRedirect(err error) error {
	if t.old == nil || !isWritable(t.path) {
		return err
	}
	return fmt.Errorf("%w, so a whole new file cannot be renamed into place: redirecting the output with `> file` works", err)
}

// followLinks returns the path that name leads to, which need not exist, and whether it stands for an open file.
func followLinks(name string) (path string, isDescriptor bool, err error) {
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

// writeError names the file as the user did, where the system's error has its temporary name.
func writeError(name string, err error) error {
	return fmt.Errorf("cannot write %s: %w", name, withoutPath(err))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// copyPermissions gives a file the owner and the permission bits of the one that it replaces, as far as it can.
func copyPermissions(file *os.File, old fs.FileInfo) {
	copyOwner(file, old)
	_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
}
