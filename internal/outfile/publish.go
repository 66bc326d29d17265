package outfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// Publish gives all files their names, and then the manifest, whose content is given. Each table must have finished.
//
// The old manifest goes before the first file changes, and the new one comes after the last. So whenever the process
// is killed, a manifest is either right or missing. While it is missing, a hidden journal lists the files of both runs,
// so that the next run can still tell which are its to remove.
func (f *Feed) Publish(manifest []byte) error {
	var files []*File
	paths := map[string]bool{}
	for _, table := range f.tables {
		if !table.finished {
			return fmt.Errorf("export: %s is not whole", table.Table)
		}
		files = append(files, table.files...)
		for _, entry := range table.Files {
			paths[entry.Path] = true
		}
	}
	if f.manifest != nil {
		_, _ = f.manifest.Write(manifest) // Close reports a write that has failed
		if err := f.manifest.Close(); err != nil {
			return err
		}
	}
	if err := f.set.waitUntilWhole(); err != nil {
		return err
	}

	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	listed, err := f.lastRun()
	if err != nil {
		return err
	}
	if err := f.checkLeftovers(listed, func(path, _ string) bool { return paths[path] }); err != nil {
		return err
	}
	if f.manifest == nil {
		defer f.made.sync()
		return f.set.Publish()
	}
	if err := f.set.checkTargets(); err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(listed)), func(path string) bool { return paths[path] })
	if err := temporaries.change(func() error { return f.replaceLastRun(stale, slices.Sorted(maps.Keys(paths)), files) }); err != nil {
		return fmt.Errorf("export: cannot publish %s: %w", f.layout.Manifest, err)
	}
	return nil
}

// lock keeps other runs from publishing into the folder. One file without a manifest needs no lock: its rename is
// atomic, and it may be a device in a folder that takes no files.
func (f *Feed) lock() (unlock func(), err error) {
	if f.manifest == nil && !strings.Contains(f.pattern, PartMark) && len(f.tables) < 2 {
		return func() {}, nil
	}
	return lockFolder(f.set.ctx, f.folder)
}

// replaceLastRun takes the steps in an order that is safe to stop in, each on the disk before the next.
func (f *Feed) replaceLastRun(stale, fresh []string, files []*File) error {
	if err := f.writeJournal(slices.Concat(stale, fresh)); err != nil {
		return err
	}
	if err := os.Remove(f.manifest.target.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	syncFolders(map[string]bool{f.folder: true})
	// Removing comes first, since a file system that ignores case may take a stale name for a new one.
	if err := f.remove(stale); err != nil {
		return err
	}
	if err := rename(files); err != nil {
		return err
	}
	f.made.sync()
	if err := rename([]*File{f.manifest}); err != nil {
		return err
	}
	_ = os.Remove(f.journalName()) // if it stays, the next run only looks for a few files that are gone
	return nil
}

// remove removes ordinary files that an old manifest lists. No path or link can lead it out of the folder.
func (f *Feed) remove(paths []string) error {
	root, err := os.OpenRoot(f.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	folders := map[string]bool{}
	for _, path := range paths {
		path = filepath.FromSlash(path)
		if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() || f.isOwn(path) {
			continue
		}
		if err := root.Remove(path); err != nil {
			return fmt.Errorf("cannot remove a file of the last run: %w", err)
		}
		folders[filepath.Join(f.folder, filepath.Dir(path))] = true
	}
	syncFolders(folders)
	return nil
}

// isOwn reports whether a path is the lock or the journal, which a loose pattern and an edited manifest could name.
func (f *Feed) isOwn(path string) bool {
	return path == lockName || path == filepath.Base(f.journalName())
}

func (f *Feed) journalName() string {
	return filepath.Join(f.folder, "."+filepath.Base(f.layout.Manifest)+".journal")
}

// writeJournal writes the paths in the form of a manifest.
func (f *Feed) writeJournal(paths []string) error {
	l := listing{Version: ManifestVersion, Tables: []listedTable{}}
	for _, path := range paths {
		l.Tables = append(l.Tables, listedTable{Files: []FileEntry{{Path: path}}})
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := maybe.WriteFile(f.journalName(), data, 0o666); err != nil {
		return err
	}
	syncFolders(map[string]bool{f.folder: true})
	return nil
}
