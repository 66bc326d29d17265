package feed

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// maxNamed is the most files that an error names.
const maxNamed = 32

// earlier holds the files of earlier runs that this one replaces or removes, as paths from the feed's folder.
type earlier struct {
	listed  map[string]bool // as lastRun returns them
	byTable map[*Table][]string
}

// findEarlier refuses a file that a reader would take for a part of one of the tables, unless this run replaces it
// or the last run's manifest lists it.
func (f *Feed) findEarlier(replaces func(path, number string) bool) (earlier, error) {
	listed, err := f.lastRun()
	if err != nil {
		return earlier{}, err
	}
	paths, err := f.pattern.find(f.folder)
	if err != nil {
		return earlier{}, err
	}
	tables := map[string]*Table{}
	for _, t := range f.tables {
		tables[t.fileName] = t
	}
	e := earlier{listed: listed, byTable: map[*Table][]string{}}
	var strays []string
	for _, path := range paths {
		isPart := false
		willGo := listed[path]
		for name, number := range f.pattern.readings(path) {
			if t := tables[name]; t != nil {
				e.byTable[t] = append(e.byTable[t], path)
				isPart = true
				willGo = willGo || replaces(path, number)
			}
		}
		if isPart && !willGo {
			strays = append(strays, f.name(path))
		}
	}
	return e, refuseStrays(strays)
}

// refuseStrays returns the error for parts that would stay beside this run's, or nil if there are none.
func refuseStrays(names []string) error {
	switch {
	case len(names) == 0:
		return nil
	case len(names) == 1:
		return fmt.Errorf("export: %s looks like a part from another run, and would double rows: remove it", names[0])
	case len(names) > maxNamed:
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	return fmt.Errorf("export: each of these looks like a part from another run, and would double rows: remove %s", strings.Join(names, ", "))
}

// prepareToReplace refuses the earlier files that this run cannot replace, however many parts it comes to have.
// Rows move between parts, so it gives each table the access that all its old files allow. A new table gets what all
// the feed's old files allow. That access is also the result.
func (f *Feed) prepareToReplace() (*atomicfile.Access, error) {
	unlock, err := f.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, err := f.findEarlier(f.mayReplace)
	if err != nil {
		return nil, err
	}
	all := map[string]bool{}
	maps.Copy(all, e.listed)
	for t, paths := range e.byTable {
		for _, path := range paths {
			all[path] = true
		}
		if _, err := f.target(f.pattern.path(t.fileName, partNumber(1, 1))); err != nil {
			return nil, err
		}
		t.access = f.accessOf(paths)
	}
	paths := slices.Sorted(maps.Keys(all))
	access := f.accessOf(paths)
	for _, t := range f.tables {
		if t.access == nil {
			t.access = access
		}
	}
	for i, path := range paths {
		paths[i] = f.name(path)
	}
	return access, CheckUnlisted(paths, f.layout.Manifest)
}

// mayReplace reports whether this run can come to have a part with this number, which is "" without {part}.
func (f *Feed) mayReplace(_, number string) bool {
	return number == "" || number == partNumber(1, 1) || f.layout.Cuts() && len(number) >= minPartDigits
}

// accessOf returns what all these files allow. It also counts the folders that have a mark in the pattern, since this
// run may make another such folder, which will be open to more users than an old one that was made private.
func (f *Feed) accessOf(paths []string) *atomicfile.Access {
	var names, folders []string
	for _, p := range paths {
		names = append(names, f.name(p))
		dir := path.Dir(p)
		for dirPattern := f.pattern.dir(); dirPattern.hasMarks(); dirPattern = dirPattern.dir() {
			folders = append(folders, f.name(dir))
			dir = path.Dir(dir)
		}
	}
	return atomicfile.AccessOf(append(names, folders...)...)
}

// lastRun returns the paths that this run may remove: those of the old manifest, and of a journal that a killed run
// has left. Paths that this run's pattern could not give are left out, since the user chose new names to keep them.
func (f *Feed) lastRun() (map[string]bool, error) {
	if f.layout.Manifest == "" {
		return nil, nil
	}
	_, listed, err := ReadManifest(f.layout.Manifest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errEmptyFile) { // mktemp and touch leave an empty file
		return nil, fmt.Errorf("export: %w: remove it, or choose another name", err)
	}
	journal, err := f.readJournal()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("export: cannot read %s: %w", f.name(f.journal()), atomicfile.WithoutPath(err))
	}
	paths := map[string]bool{}
	for _, path := range append(listed, strings.Split(string(journal), "\x00")...) {
		if f.pattern.fits(path) && path != lockName && path != f.journal() {
			paths[path] = true
		}
	}
	return paths, nil
}

func (f *Feed) readJournal() ([]byte, error) {
	name := f.name(f.journal())
	if err := checkSmallFile(name); err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}
