package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// madeFolders makes missing folders, and remembers them so that a failure can remove them again.
type madeFolders struct {
	mu    sync.Mutex
	paths []string // each comes after its parent
}

// ensure makes a folder and its parents, as far as they are missing.
func (m *madeFolders) ensure(path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return temporaries.change(func() error { return m.makeAll(path) })
}

func (m *madeFolders) makeAll(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := m.makeAll(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrExist) { // another run was quicker
		return nil
	}
	if err == nil {
		m.paths = append(m.paths, path)
		temporaries.add(path, os.Remove)
	}
	return err
}

// sync makes the new folders last through a loss of power.
func (m *madeFolders) sync() {
	parents := map[string]bool{}
	for _, path := range m.paths {
		parents[filepath.Dir(path)] = true
	}
	syncFolders(parents)
}

// removeEmpty removes those of the new folders that hold nothing.
func (m *madeFolders) removeEmpty() {
	for _, path := range slices.Backward(m.paths) {
		temporaries.remove(path)
	}
	m.paths = nil
}

// realPath returns the absolute path of an existing folder, without symbolic links.
func realPath(folder string) (string, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil || filepath.IsAbs(folder) {
		return folder, err
	}
	// The working directory's own links go first, since a leading ".." is relative to where they lead.
	current, err := os.Getwd()
	if err == nil {
		current, err = filepath.EvalSymlinks(current)
	}
	return filepath.Join(current, folder), err
}
