package outfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/format"
)

// A Layout is export.Files: it says how a feed is spread over files.
type Layout struct {
	Pattern           string
	MaxRows, MaxBytes int64
	Manifest          string
}

func (l Layout) cuts() bool { return l.MaxRows > 0 || l.MaxBytes > 0 }

// Check returns the error for a layout that no export in this format could have.
func (l Layout) Check(traits format.Traits) error {
	_, base := filepath.Split(l.Pattern)
	switch {
	case base == "" || base == "." || base == "..":
		return fmt.Errorf("export: the pattern %q names no file", l.Pattern)
	case l.MaxRows < 0 || l.MaxBytes < 0:
		return errors.New("export: the most rows or bytes of a part cannot be negative")
	case l.cuts() && !traits.Parts:
		return fmt.Errorf("export: the %s format cannot be cut into parts", traits.Name)
	case l.cuts() && !strings.Contains(filepath.Clean(l.Pattern), PartMark):
		return fmt.Errorf("export: parts need %s in the name, which %s lacks", PartMark, l.Pattern)
	case strings.Contains(l.Manifest, TableMark) || strings.Contains(l.Manifest, PartMark):
		return fmt.Errorf("export: there is one manifest for all files, so its name cannot have %s or %s", TableMark, PartMark)
	case CompressionFor(l.Manifest) != nil:
		return fmt.Errorf("export: a manifest is plain JSON, so it cannot be named %s", l.Manifest)
	case l.Manifest != "" && !utf8.ValidString(l.Pattern):
		return fmt.Errorf("export: a manifest cannot list the files %q, whose names are not UTF-8", l.Pattern)
	}
	return nil
}

// A Feed is the files of one run: the parts of each of its tables, and a manifest if the layout names one.
type Feed struct {
	layout Layout
	format format.Format
	meter  *format.Meter

	// folder is the real path of the manifest's folder, or else of the deepest one that holds all the files.
	folder  string
	pattern string // relative to folder, as are the paths of the files

	set      *Set
	made     madeFolders
	tables   []*Parts
	manifest *File
}

// NewFeed makes the folders that every run needs, and checks all that it can without the tables' names.
// The rows are written in the format f, and counted in meter. Unless it fails, Discard must be called.
func NewFeed(ctx context.Context, layout Layout, f format.Format, meter *format.Meter) (*Feed, error) {
	if err := layout.Check(f.Traits()); err != nil {
		return nil, err
	}
	feed := &Feed{layout: layout, format: f, meter: meter, set: NewSet(ctx)}
	err := feed.findFolder()
	if err == nil && layout.Manifest != "" {
		err = feed.openManifest()
	}
	if err != nil {
		feed.Discard()
		return nil, err
	}
	return feed, nil
}

func (f *Feed) findFolder() error {
	pattern := filepath.Clean(f.layout.Pattern)
	fixed, _, _ := strings.Cut(pattern, TableMark)
	fixed, _, _ = strings.Cut(fixed, PartMark)
	fixed, _ = filepath.Split(fixed)
	var err error
	if f.folder, err = f.makeFolder(fixed); err != nil {
		return err
	}
	if f.pattern = pattern[len(fixed):]; f.layout.Manifest == "" {
		return nil
	}
	filesFolder := f.folder
	if f.folder, err = f.makeFolder(filepath.Dir(f.layout.Manifest)); err != nil {
		return err
	}
	below, err := filepath.Rel(f.folder, filesFolder)
	if err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("export: the files %s must be in or below the folder of their manifest, %s", f.layout.Pattern, f.layout.Manifest)
	}
	f.pattern = filepath.Join(below, f.pattern)
	return nil
}

// makeFolder returns the real path of a folder, which it makes if it is missing.
func (f *Feed) makeFolder(name string) (path string, err error) {
	name = filepath.Clean(name)
	if err = f.made.ensure(name); err == nil {
		path, err = realPath(name)
	}
	if err != nil {
		return "", fmt.Errorf("export: cannot make the folder %s: %w", name, withoutPath(err))
	}
	return path, nil
}

func (f *Feed) openManifest() error {
	path := filepath.Base(f.layout.Manifest)
	t, err := f.findTarget(path)
	if err != nil {
		return err
	}
	if _, err := f.lastRun(); err != nil {
		return err
	}
	f.manifest = &File{name: f.layout.Manifest, target: t}
	return f.set.add(f.manifest)
}

// AddTables returns the output for each table, whose name is spelled as in SQL. It is called once, with all of them.
// It refuses at once what it can tell that Publish would refuse.
func (f *Feed) AddTables(names []string) ([]*Parts, error) {
	if len(names) > 1 && !strings.Contains(f.pattern, TableMark) {
		return nil, fmt.Errorf("export: several tables need %s in the name, which %s lacks", TableMark, f.layout.Pattern)
	}
	fileNames, err := tableFileNames(names)
	if err != nil {
		return nil, err
	}
	f.set.OneAtATime = len(names) == 1
	for i, name := range names {
		p := &Parts{feed: f, pattern: strings.ReplaceAll(f.pattern, TableMark, fileNames[i])}
		p.Output = format.NewParts(f.set.ctx, f.format, f.meter, format.Limit{Rows: f.layout.MaxRows, Bytes: f.layout.MaxBytes}, p)
		p.Table = name
		f.tables = append(f.tables, p)
		if _, err := f.findTarget(partName(p.pattern, 1, 1)); err != nil {
			return nil, err
		}
	}
	if len(names) > 0 {
		if err := f.tables[0].openPart(); err != nil { // which shows that the folder is writable
			return nil, err
		}
	}
	return f.tables, f.checkLeftoversEarly()
}

// Tables returns what AddTables returned.
func (f *Feed) Tables() []*Parts { return f.tables }

// findTarget makes the folder of a path in the feed, and returns what the path leads to.
func (f *Feed) findTarget(path string) (t target, err error) {
	name := filepath.Join(f.folder, path)
	if err = f.made.ensure(filepath.Dir(name)); err == nil {
		t, err = findTarget(name)
	}
	switch {
	case err != nil:
	case t.old != nil && t.old.IsDir():
		err = errDirectory
	case f.layout.Manifest != "" && (t.inPlace || t.path != name):
		err = errors.New("with a manifest it must be an ordinary file, and not be reached through a symbolic link")
	}
	if err != nil {
		return t, fmt.Errorf("export: %w", writeError(name, err))
	}
	return t, nil
}

// create starts the file of a part.
func (f *Feed) create(path string) (*File, error) {
	t, err := f.findTarget(path)
	if err != nil {
		return nil, err
	}
	// The pattern chooses the compression, not a table that happens to be named gz.
	file := &File{name: filepath.Join(f.folder, path), target: t, compression: f.set.compressionFor(f.pattern)}
	file.disk.hash = sha256.New()
	return file, f.set.add(file)
}

// Discard removes whatever has not been published, and the folders that were made for it.
func (f *Feed) Discard() {
	f.set.Discard()
	f.made.removeEmpty()
}
