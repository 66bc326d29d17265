package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// MakeFolder makes a folder and its parents, as far as they are missing. Discard removes those that stay empty.
func (s *Set) MakeFolder(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := temporaries.change(func() error { return s.makeAll(path) }); err != nil {
		return fmt.Errorf("export: cannot make the folder %s: %w", path, WithoutPath(err))
	}
	return nil
}

func (s *Set) makeAll(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := s.makeAll(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrExist) { // another run was quicker
		return nil
	}
	if err == nil {
		s.folders = append(s.folders, path)
		temporaries.add(path)
	}
	return err
}
