// Package feed owns the files of one run. It names them, clears away those of the last run, and publishes them
// together, with a manifest last. It does not know what they hold.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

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

	closing errgroup.Group // the small parts that Table.Done finishes in the background
	backlog *backlog       // those of them that have no file yet
}

const maxClosing = 16

func newFeed(ctx context.Context, commit atomicfile.Commit) *Feed {
	f := &Feed{ctx: ctx, set: atomicfile.NewSet(ctx, commit), backlog: newBacklog()}
	f.closing.SetLimit(maxClosing)
	return f
}

// Wait returns once the Parts of all tables are known. Each table must be done.
func (f *Feed) Wait() error { return f.closing.Wait() }

// waitForFiles is Wait, and also waits until each part is in its file.
func (f *Feed) waitForFiles() error {
	err := f.Wait()
	return cmp.Or(err, f.backlog.wait())
}

// Sync is Wait, and also waits until the parts are on the disk.
func (f *Feed) Sync() error {
	if err := f.waitForFiles(); err != nil {
		return err
	}
	return f.set.Wait()
}

// Open makes the folders that every run needs, and checks all that it can without the tables' names.
// Publish calls commit, unless it is nil. Unless Open fails, Discard must be called.
func Open(ctx context.Context, layout Layout, commit atomicfile.Commit) (*Feed, error) {
	if err := layout.Check(); err != nil {
		return nil, err
	}
	f := newFeed(ctx, commit)
	f.layout = layout
	if err := f.prepare(); err != nil {
		f.Discard()
		return nil, err
	}
	f.set.Home = f.folder
	return f, nil
}

// prepare finds the feed's folder, and makes sure that the old manifest can be read and replaced.
func (f *Feed) prepare() error {
	if err := f.findFolder(); err != nil {
		return err
	}
	if f.layout.Manifest == "" {
		return nil
	}
	if _, err := f.target(filepath.Base(f.layout.Manifest)); err != nil {
		return err
	}
	_, err := f.lastRun()
	return err
}

// findFolder sets the feed's folder, and the pattern that leads from there to its files.
func (f *Feed) findFolder() error {
	name := filepath.Clean(f.layout.Pattern)
	beforeMarks, _, _ := strings.Cut(name, TableMark)
	beforeMarks, _, _ = strings.Cut(beforeMarks, PartMark)
	dir, _ := filepath.Split(beforeMarks)
	filesFolder, err := f.makeFolder(dir)
	if err != nil {
		return err
	}
	f.folder = filesFolder
	if f.layout.Manifest != "" {
		f.folder, err = f.makeFolder(filepath.Dir(f.layout.Manifest))
		if err != nil {
			return err
		}
	}
	below, err := filepath.Rel(f.folder, filesFolder)
	if err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("export: the files %s must be in or below the folder of their manifest, %s", f.layout.Pattern, f.layout.Manifest)
	}
	f.pattern = pattern(filepath.ToSlash(filepath.Join(below, name[len(dir):])))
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
	if err != nil {
		return "", err
	}
	current, err = filepath.EvalSymlinks(current)
	return filepath.Join(current, name), err
}

// AddTables returns the files of each table, whose name is spelled as in SQL. It is called once, with all of them.
// It refuses at once what it can tell that Publish would refuse.
//
// alone names the large tables that are written while no other is. Like a feed's only table, they may be compressed on
// more than one core.
func (f *Feed) AddTables(names []string, alone ...string) ([]*Table, error) {
	if len(names) > 1 && !f.pattern.has(TableMark) {
		return nil, fmt.Errorf("export: several tables need %s in the name, which %s lacks", TableMark, f.layout.Pattern)
	}
	fileNames, err := tableFileNames(names)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		t := &Table{Name: name, feed: f, alone: len(names) == 1 || slices.Contains(alone, name)}
		if f.pattern.has(TableMark) {
			t.fileName = fileNames[i]
		}
		f.tables = append(f.tables, t)
	}
	access, err := f.prepareToReplace()
	if err != nil {
		return nil, err
	}
	if err := f.createManifest(access); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, nil
	}
	return f.tables, f.tables[0].start()
}

// createManifest starts the manifest's file, if the layout names one. A first manifest gets the given access.
func (f *Feed) createManifest(access *atomicfile.Access) (err error) {
	if f.layout.Manifest == "" {
		return nil
	}
	if _, err := os.Stat(f.layout.Manifest); err == nil {
		access = nil // it keeps the old manifest's access
	}
	f.manifest, err = f.create(filepath.Base(f.layout.Manifest), access)
	return err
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
	f.set.Discard()      // first, to free a write that is waiting for a pipe
	_ = f.waitForFiles() // another error has come first
	for _, t := range f.tables {
		if t.w != nil {
			t.w.Discard()
		}
	}
}
