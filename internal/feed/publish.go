package feed

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

const lockName = ".pgtext.lock"

// Publish gives all files their names, and then the manifest, whose content is given. Each table must be done.
//
// The old manifest goes before the first file changes, and the new one comes after the last. So whenever the process
// is killed, a manifest is either right or missing. While it is missing, a hidden journal lists the files of both runs,
// so that the next run can still tell which are its to remove.
func (f *Feed) Publish(manifest []byte) error {
	if err := f.waitForFiles(); err != nil {
		return err
	}
	fresh := map[string]bool{}
	for _, t := range f.tables {
		if t.w != nil || len(t.Parts) == 0 {
			return fmt.Errorf("export: %s is not whole", t.Name)
		}
		for _, part := range t.Parts {
			fresh[part.Path] = true
		}
	}
	if f.pattern == "" {
		return f.set.Publish(nil, nil)
	}
	if f.manifest != nil {
		if _, err := f.manifest.Write(manifest); err != nil {
			return fmt.Errorf("export: %w", err)
		}
		f.manifest.Close()
	}
	if err := f.set.Wait(); err != nil {
		return err
	}
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	e, err := f.findEarlier(func(path, _ string) bool { return fresh[path] })
	if err != nil {
		return err
	}
	if f.manifest == nil {
		return f.set.Publish(nil, nil)
	}
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(e.listed)), func(path string) bool { return fresh[path] })
	removeLastRun := func() error { return f.removeLastRun(stale, slices.Collect(maps.Keys(fresh))) }
	if err := f.set.Publish(removeLastRun, f.manifest); err != nil {
		return err
	}
	_ = os.Remove(f.name(f.journal())) // if it stays, the next run only looks for a few files that are gone
	return nil
}

// lock keeps other runs from publishing into the folder. One file without a manifest needs no lock: its rename is
// atomic, and it may be a device in a folder that takes no files.
func (f *Feed) lock() (unlock func(), err error) {
	if f.layout.Manifest == "" && !f.pattern.has(PartMark) && len(f.tables) < 2 {
		return func() {}, nil
	}
	return atomicfile.Lock(f.ctx, f.name(lockName))
}

func (f *Feed) journal() string { return "." + filepath.Base(f.layout.Manifest) + ".journal" }

// removeLastRun writes the journal, removes the old manifest, and then removes the stale files. Each step is on the
// disk before the next, so it is safe to be killed at any point.
// It comes before the renames, since a file system that ignores case may take a stale name for a new one.
func (f *Feed) removeLastRun(stale, fresh []string) error {
	journal := f.name(f.journal())
	if err := maybe.WriteFile(journal, []byte(strings.Join(slices.Concat(stale, fresh), "\x00")), 0o666); err != nil {
		return err
	}
	atomicfile.SyncParents(journal)
	if err := os.Remove(f.name(filepath.Base(f.layout.Manifest))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	atomicfile.SyncParents(journal)
	return f.remove(stale)
}

// remove removes ordinary files. No path or link can lead it out of the folder.
func (f *Feed) remove(paths []string) error {
	root, err := os.OpenRoot(f.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	var removed []string
	for _, path := range paths {
		if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := root.Remove(path); err != nil {
			return fmt.Errorf("cannot remove a file of the last run: %w", err)
		}
		removed = append(removed, f.name(path))
	}
	atomicfile.SyncParents(removed...)
	return nil
}
