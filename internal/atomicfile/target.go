package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Target is what a file's name leads to.
type Target struct {
	Path string // without symbolic links
	// InPlace says that it is written directly. A device or a pipe cannot be replaced, and replacing the file
	// behind a descriptor such as /dev/stdout would leave its holder with the old one.
	InPlace bool
	Old     fs.FileInfo // of what is there now, or nil

	name string // as the user gave it
}

// Reasons why a name cannot be used.
var (
	ErrSameFile   = errors.New("two parts of the export lead to the same file")
	ErrNotRegular = errors.New("it is not an ordinary file")
	errDirectory  = errors.New("it is a directory")
)

// Find fails if the name leads to something that a rename is sure not to replace, which is better known before an
// export than after it.
func Find(name string) (Target, error) {
	t := Target{name: name}
	if err := t.resolve(); err != nil {
		return t, t.Fail(err)
	}
	return t, nil
}

// resolve fills in what the target's name leads to.
func (t *Target) resolve() (err error) {
	t.Old, err = os.Stat(t.name)
	isNew := errors.Is(err, fs.ErrNotExist) && t.name != ""
	if err != nil && !isNew {
		return err
	}
	t.Path, t.InPlace, err = followLinks(t.name)
	switch {
	case err != nil || isNew:
		return err
	case t.Old.IsDir():
		return errDirectory
	case t.InPlace || !t.Old.Mode().IsRegular():
		t.InPlace = true
		return nil
	}
	if err := checkReplaceable(t.Path); err != nil {
		return t.suggestRedirect(err)
	}
	return nil
}

// suggestRedirect adds the way out to an error that says why the target cannot be replaced, if there is one.
func (t Target) suggestRedirect(err error) error {
	file, openErr := os.OpenFile(t.Path, os.O_WRONLY, 0)
	if openErr != nil {
		return err
	}
	_ = file.Close() // nothing was written
	return fmt.Errorf("%w, so a whole new file cannot be renamed into place: redirecting the output with `> file` works", err)
}

// followLinks returns the path that name leads to, which need not exist, and whether it stands for an open file.
func followLinks(name string) (path string, isDescriptor bool, err error) {
	for range 255 {
		dir, base := filepath.Split(name)
		dir, err = filepath.EvalSymlinks(dir + ".")
		if err != nil {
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
		name = link
		if !filepath.IsAbs(link) {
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

// Fail returns the error of an export that cannot write the target.
func (t Target) Fail(cause error) error { return fmt.Errorf("export: %w", t.writeError(cause)) }

// writeError names the file as the user did, where the system's error has its temporary name.
func (t Target) writeError(cause error) error {
	return fmt.Errorf("cannot write %s: %w", t.name, WithoutPath(cause))
}

// WithoutPath returns the cause of an error that names a path.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
