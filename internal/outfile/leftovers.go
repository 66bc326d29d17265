package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A leftover is a file from an earlier run that a reader would take for a part of one of this run's tables.

// checkLeftovers refuses a leftover that this run does not replace, and that the last run's manifest does not list.
// Paths have forward slashes.
func (f *Feed) checkLeftovers(listed map[string]bool, replaces func(path, number string) bool) error {
	listings := map[string][]os.DirEntry{}
	for _, table := range f.tables {
		before, _, hasParts := strings.Cut(table.pattern, PartMark)
		if !hasParts {
			break
		}
		dir, _ := filepath.Split(before)
		entries, ok := listings[dir]
		if !ok {
			var err error
			entries, err = os.ReadDir(filepath.Join(f.folder, dir))
			if err != nil && !errors.Is(err, fs.ErrPermission) { // a drop folder takes files, but shows none
				return fmt.Errorf("export: cannot look for the parts of an earlier run: %w", err)
			}
			listings[dir] = entries
		}
		first, _, _ := strings.Cut(table.pattern[len(dir):], string(filepath.Separator))
		for _, number := range partNumbers(first, entries) {
			path := strings.ReplaceAll(table.pattern, PartMark, number)
			if slashed := filepath.ToSlash(path); listed[slashed] || replaces(slashed, number) {
				continue
			}
			name := filepath.Join(f.folder, path)
			if _, err := os.Lstat(name); err == nil {
				return fmt.Errorf("export: %s looks like a part from another run, and would double rows: remove it", name)
			}
		}
	}
	return nil
}

// checkLeftoversEarly refuses the leftovers that this run cannot replace, however many parts it comes to have.
func (f *Feed) checkLeftoversEarly() error {
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	listed, err := f.lastRun()
	if err != nil {
		return err
	}
	firstParts := map[string]bool{}
	for _, table := range f.tables {
		firstParts[filepath.ToSlash(partName(table.pattern, 1, 1))] = true
	}
	return f.checkLeftovers(listed, func(path, number string) bool {
		return firstParts[path] || f.layout.cuts() && len(number) >= minPartDigits
	})
}

// partNumbers returns what stands for {part} in each of a folder's sorted entries that fits the pattern.
func partNumbers(pattern string, entries []os.DirEntry) (numbers []string) {
	pieces := strings.Split(pattern, PartMark)
	prefix, suffix, marks := pieces[0], pieces[len(pieces)-1], len(pieces)-1
	fixedLength := len(pattern) - marks*len(PartMark)
	first, _ := slices.BinarySearchFunc(entries, prefix, func(e os.DirEntry, s string) int { return strings.Compare(e.Name(), s) })
	for _, entry := range entries[first:] {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) {
			break
		}
		digits := (len(name) - fixedLength) / marks
		if digits < 1 || !strings.HasSuffix(name, suffix) {
			continue
		}
		if number := name[len(prefix):][:digits]; strings.Trim(number, "0123456789") == "" && strings.Join(pieces, number) == name {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// lastRun returns the paths that this run may remove: those of the old manifest, and of a journal that a killed run
// has left. Paths that this run's pattern could not give are left out, since the user chose new names to keep them.
func (f *Feed) lastRun() (map[string]bool, error) {
	if f.layout.Manifest == "" {
		return nil, nil
	}
	pattern, err := patternRegexp(filepath.ToSlash(f.pattern))
	if err != nil {
		return nil, fmt.Errorf("export: the pattern %q: %w", f.layout.Pattern, err)
	}
	paths := map[string]bool{}
	for _, name := range []string{f.layout.Manifest, f.journalName()} {
		files, err := readManifest(name)
		if err != nil && !isAbsent(err) {
			return nil, fmt.Errorf("export: %w: remove it, or choose another name", err)
		}
		for _, file := range files {
			if pattern.MatchString(file.Path) {
				paths[file.Path] = true
			}
		}
	}
	return paths, nil
}
