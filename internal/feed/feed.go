// Package feed owns the files of one run. It names them, clears away those of the last run, and publishes them
// together, with a manifest last. What is in them is the caller's affair.
package feed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/compress"
)

// A Layout says how a feed is spread over files. Its fields are those of export.Files.
type Layout struct {
	Pattern           string
	MaxRows, MaxBytes int64
	Manifest          string
}

// Cuts reports whether a table can have several parts.
func (l Layout) Cuts() bool { return l.MaxRows > 0 || l.MaxBytes > 0 }

// Check returns the error for a layout that no export could have.
func (l Layout) Check() error {
	_, base := filepath.Split(l.Pattern)
	switch {
	case base == "" || base == "." || base == "..":
		return fmt.Errorf("export: the pattern %q names no file", l.Pattern)
	case l.MaxRows < 0 || l.MaxBytes < 0:
		return errors.New("export: the most rows or bytes of a part cannot be negative")
	case l.Cuts() && !strings.Contains(filepath.Clean(l.Pattern), PartMark):
		return fmt.Errorf("export: parts need %s in the name, which %s lacks", PartMark, l.Pattern)
	case strings.Contains(l.Manifest, TableMark) || strings.Contains(l.Manifest, PartMark):
		return fmt.Errorf("export: there is one manifest for all files, so its name cannot have %s or %s", TableMark, PartMark)
	case compress.For(l.Manifest) != nil || compress.CheckName(l.Manifest) != nil:
		return fmt.Errorf("export: a manifest is plain JSON, so it cannot be named %s", l.Manifest)
	case l.Manifest != "" && !utf8.ValidString(l.Pattern):
		return fmt.Errorf("export: a manifest cannot list the files %q, whose names are not UTF-8", l.Pattern)
	}
	if err := CheckName(l.Pattern, TableMark, PartMark); err != nil {
		return err
	}
	return CheckName(l.Manifest)
}

// A Feed is the files of one run: the parts of each of its tables, and a manifest if the layout names one.
type Feed struct {
	ctx    context.Context
	layout Layout
	set    *atomicfile.Set

	// folder is the real path of the manifest's folder, or else of the deepest one that holds all the files.
	folder  string
	pattern pattern // "" for fixed names

	tables   []*Table
	manifest *atomicfile.File

	endings errgroup.Group // see Table.Done
}

const maxEndings = 16

func newFeed(ctx context.Context, commit atomicfile.Commit) *Feed {
	f := &Feed{ctx: ctx, set: atomicfile.NewSet(ctx, commit)}
	f.endings.SetLimit(maxEndings)
	return f
}

// Wait returns once the Parts of all tables are known. Each table must be done.
func (f *Feed) Wait() error { return f.endings.Wait() }

// Open makes the folders that every run needs, and checks all that it can without the tables' names.
// Publish calls commit, unless it is nil. Unless Open fails, Discard must be called.
func Open(ctx context.Context, layout Layout, commit atomicfile.Commit) (*Feed, error) {
	if err := layout.Check(); err != nil {
		return nil, err
	}
	f := newFeed(ctx, commit)
	f.layout = layout
	err := f.findFolder()
	if err == nil && layout.Manifest != "" {
		if _, err = f.target(filepath.Base(layout.Manifest)); err == nil {
			_, err = f.lastRun()
		}
	}
	if err != nil {
		f.Discard()
		return nil, err
	}
	f.set.Home = f.folder
	return f, nil
}

// OpenNames returns a feed of one table, which is spread over files with these names. Each has a Table of its own.
// Unless it fails, Discard must be called.
func OpenNames(ctx context.Context, names []string) (_ *Feed, _ []*Table, err error) {
	f := newFeed(ctx, nil)
	defer func() {
		if err != nil {
			f.Discard()
		}
	}()
	targets := make([]atomicfile.Target, len(names))
	for i, name := range names {
		if targets[i], err = f.target(name); err != nil {
			return nil, nil, err
		}
		// The set notices other names of one file, but not hard links and descriptors.
		if slices.ContainsFunc(targets[:i], func(t atomicfile.Target) bool { return os.SameFile(t.Old, targets[i].Old) }) {
			return nil, nil, targets[i].Fail(atomicfile.ErrSameFile)
		}
	}
	if err := CheckUnlisted(names, ""); err != nil {
		return nil, nil, err
	}
	access := atomicfile.AccessOf(names...)
	for _, name := range names {
		t := &Table{Name: name, feed: f, fixed: name, access: access, alone: len(names) == 1}
		f.tables = append(f.tables, t)
		if err := t.start(); err != nil {
			return nil, nil, err
		}
	}
	return f, f.tables, nil
}

// PartNames returns the names of one table's parts, to be given to [OpenNames]. The pattern has no {table}.
// It refuses the parts of an earlier run that these would not replace.
func PartNames(ctx context.Context, pattern string, parts int) ([]string, error) {
	f, err := Open(ctx, Layout{Pattern: pattern}, nil)
	if err != nil {
		return nil, err
	}
	defer f.Discard()
	f.tables = []*Table{{}} // one table, whose name is not in the pattern
	_, err = f.findEarlier(func(_, number string) bool {
		part, _ := strconv.Atoi(number)
		return 1 <= part && part <= parts && number == partNumber(part, parts)
	})
	if err != nil {
		return nil, err
	}
	names := make([]string, parts)
	for i := range names {
		names[i] = filepath.Clean(strings.ReplaceAll(pattern, PartMark, partNumber(i+1, parts)))
	}
	return names, nil
}

func (f *Feed) findFolder() (err error) {
	name := filepath.Clean(f.layout.Pattern)
	fixed, _, _ := strings.Cut(name, TableMark)
	fixed, _, _ = strings.Cut(fixed, PartMark)
	fixed, _ = filepath.Split(fixed)
	if f.folder, err = f.makeFolder(fixed); err != nil {
		return err
	}
	below := "."
	if filesFolder := f.folder; f.layout.Manifest != "" {
		if f.folder, err = f.makeFolder(filepath.Dir(f.layout.Manifest)); err != nil {
			return err
		}
		if below, err = filepath.Rel(f.folder, filesFolder); err != nil || !filepath.IsLocal(below) {
			return fmt.Errorf("export: the files %s must be in or below the folder of their manifest, %s", f.layout.Pattern, f.layout.Manifest)
		}
	}
	f.pattern = pattern(filepath.ToSlash(filepath.Join(below, name[len(fixed):])))
	return nil
}

// makeFolder returns the real path of a folder, which it makes if it is missing.
func (f *Feed) makeFolder(name string) (string, error) {
	if err := f.set.MakeFolder(filepath.Clean(name)); err != nil {
		return "", err
	}
	return realPath(name)
}

// realPath returns the absolute path of something that exists, without symbolic links.
func realPath(name string) (string, error) {
	name, err := filepath.EvalSymlinks(filepath.Clean(name))
	if err != nil || filepath.IsAbs(name) {
		return name, err
	}
	// The working directory's own links go first, since a leading ".." is relative to where they lead.
	current, err := os.Getwd()
	if err == nil {
		current, err = filepath.EvalSymlinks(current)
	}
	return filepath.Join(current, name), err
}

// AddTables returns the files of each table, whose name is spelled as in SQL. It is called once, with all of them.
// It refuses at once what it can tell that Publish would refuse.
func (f *Feed) AddTables(names []string) ([]*Table, error) {
	if len(names) > 1 && !f.pattern.has(TableMark) {
		return nil, fmt.Errorf("export: several tables need %s in the name, which %s lacks", TableMark, f.layout.Pattern)
	}
	fileNames, err := tableFileNames(names)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		t := &Table{Name: name, feed: f, alone: len(names) == 1}
		if f.pattern.has(TableMark) {
			t.fileName = fileNames[i]
		}
		f.tables = append(f.tables, t)
	}
	access, err := f.prepareToReplace()
	if err == nil && f.layout.Manifest != "" {
		if _, statErr := os.Stat(f.layout.Manifest); statErr == nil {
			access = nil // it keeps its own
		}
		f.manifest, err = f.create(filepath.Base(f.layout.Manifest), access)
	}
	if err == nil && len(names) > 0 {
		err = f.tables[0].start()
	}
	return f.tables, err
}

// name returns the system's name for a path in the feed.
func (f *Feed) name(path string) string {
	if f.folder == "" {
		return path
	}
	return filepath.Join(f.folder, path)
}

// target makes the folder of a path in the feed, and returns what the path leads to.
func (f *Feed) target(path string) (atomicfile.Target, error) {
	name := f.name(path)
	if err := f.set.MakeFolder(filepath.Dir(name)); err != nil {
		return atomicfile.Target{}, err
	}
	t, err := atomicfile.Find(name)
	if err == nil && f.layout.Manifest != "" && (t.InPlace || t.Path != name) {
		err = t.Fail(errors.New("with a manifest it must be an ordinary file, and not be reached through a symbolic link"))
	}
	return t, err
}

func (f *Feed) create(path string, limit *atomicfile.Access) (*atomicfile.File, error) {
	t, err := f.target(path)
	if err != nil {
		return nil, err
	}
	return f.set.Create(t, limit)
}

// Discard removes whatever has not been published, and the folders that were made for it.
func (f *Feed) Discard() {
	f.set.Discard() // first, to free a write that is waiting for a pipe
	_ = f.Wait()    // another error has come first
	for _, t := range f.tables {
		if t.w != nil {
			t.w.Discard()
		}
	}
}
