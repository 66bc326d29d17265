package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Discard removes whatever has not been published or kept, and the folders that were made for it.
// A write that is waiting for a pipe fails.
func (s *Set) Discard() {
	s.stopWatch()
	s.cancel() // so that no other goroutine makes a file or a folder
	s.removeAll()
}

// removeAll also runs as soon as the context ends, since the export may be stuck.
func (s *Set) removeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		_ = f.file.Close() // it is either closed already, or not wanted
		if f.temporary != "" && !s.keep {
			_ = os.Remove(f.temporary) // the error that led here matters more
		}
	}
	if s.record != nil {
		unlock(s.record)
	}
	for _, path := range slices.Backward(s.folders) {
		_ = os.Remove(path) // only if it is empty
	}
	s.folders = nil
	s.record = nil
}

// MakeFolder makes a folder and its parents, as far as they are missing.
func (s *Set) MakeFolder(path string) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		if err := s.MakeFolder(filepath.Dir(path)); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.ctx.Err(); err != nil {
			return err
		}
		err = os.Mkdir(path, 0o777)
		if err == nil {
			s.folders = append(s.folders, path)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) { // another run may have been quicker
		return fmt.Errorf("export: cannot make the folder %s: %w", path, WithoutPath(err))
	}
	return nil
}
