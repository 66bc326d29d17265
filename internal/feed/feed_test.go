package feed_test

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var check = pgtest.Check

// A run is a feed with its tables.
type run struct {
	*feed.Feed
	tables []*feed.Table
}

func openFeed(ctx context.Context, layout feed.Layout) (*run, error) {
	f, err := feed.Open(ctx, layout, nil)
	return &run{Feed: f}, err
}

// fill gives each table this many parts, each with one row of text.
func fill(f *run, text string, parts int, tables ...string) (err error) {
	if f.tables, err = f.AddTables(tables); err != nil {
		return err
	}
	for _, table := range f.tables {
		for range parts {
			w, err := table.Next()
			if err != nil {
				return err
			}
			_, _ = io.WriteString(w, "head\n"+text+"\n") // Done reports the error
			if err := table.Done(1); err != nil {
				return err
			}
		}
	}
	return nil
}

func publishFeed(f *run) error {
	if err := f.Wait(); err != nil {
		return err
	}
	m := export.Manifest{Version: 1}
	for _, table := range f.tables {
		listed := export.ManifestTable{Name: table.Name}
		for _, part := range table.Parts {
			listed.Files = append(listed.Files, export.ManifestFile(part))
		}
		m.Tables = append(m.Tables, listed)
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return f.Publish(data)
}

func runFeed(layout feed.Layout, text string, parts int, tables ...string) error {
	return runFeedWith(context.Background(), nil, layout, text, parts, tables...)
}

func runFeedWith(ctx context.Context, commit atomicfile.Commit, layout feed.Layout, text string, parts int, tables ...string) error {
	opened, err := feed.Open(ctx, layout, commit)
	if err != nil {
		return err
	}
	f := &run{Feed: opened}
	defer f.Discard()
	if err := fill(f, text, parts, tables...); err != nil {
		return err
	}
	return publishFeed(f)
}

// rowPerPart is the usual layout of these tests.
func rowPerPart(dir string) feed.Layout {
	return feed.Layout{Pattern: filepath.Join(dir, "{table}-{part}.csv"), MaxRows: 1, Manifest: filepath.Join(dir, "m.json")}
}

// tree lists all that is below dir, hidden files and folders too.
func tree(t *testing.T, dir string) string {
	var paths []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return strings.Join(paths[1:], " ")
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func put(t *testing.T, text string, path ...string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o666))
}

func verify(t *testing.T, dir string) int {
	t.Helper()
	files, _, err := load.Verify(t.Context(), filepath.Join(dir, "m.json"))
	check(t, err)
	return files
}

func TestTableNamesStayText(t *testing.T) {
	t.Parallel()
	long := `"` + strings.Repeat("/", 63) + `"."` + strings.Repeat("/", 62)
	want := map[string]string{
		`shop.orders`: "shop.orders", `shop."Items"`: "shop.Items", `shop."Odd t"`: "shop.Odd%20t", `shop."größe"`: "shop.größe",
		`".."."../x"`: "%2E%2E.%2E%2E%2Fx", `"a.b".c`: "a%2Eb.c", `a."b.c"`: "a.b%2Ec", `a."b""c"`: "a.b%22c", `a.""""`: "a.%22",
		`a.bc`: "a.bc", `a."Bc"`: "a.%42c", `a."BC"`: "a.%42%43", `a."%42c"`: "a.%2542c", `a."{part}"`: "a.%7Bpart%7D",
		`a."é"`: "a.%C3%A9", `a."É"`: "a.%C3%89", "a.\"e\u0301\"": "a.e%CC%81", "a.\"\xff\"": "a.%FF",
		`"-rf".t`: "%2Drf.t", `aux.t`: "%61ux.t", `a."c:\x"`: "a.c%3A%5Cx", `a.gz`: "a.gz", long + `1"`: "", long + `2"`: "",
	}
	var tables []string
	for table := range want {
		tables = append(tables, table)
	}
	slices.Sort(tables)
	dir := t.TempDir()
	check(t, runFeed(feed.Layout{Pattern: filepath.Join(dir, "{table}"), Manifest: filepath.Join(dir, "m.json")}, "1", 1, tables...))
	pgtest.Equal(t, "files", verify(t, dir), len(tables))
	pgtest.Equal(t, "entries in the folder", len(strings.Fields(tree(t, dir))), len(tables)+1)
	for table, name := range want {
		if name != "" {
			pgtest.Equal(t, table, read(t, dir, name), "head\n1\n")
		}
	}
	pgtest.Fails(t, runFeed(rowPerPart(dir), "1", 1, "a.b", "a.b"), "named twice")
}

func TestRefusedLayouts(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, layout := range map[string]feed.Layout{
		"names no file":       {Pattern: "feed/"},
		"cannot be negative":  {Pattern: "{table}{part}", MaxRows: -1},
		"parts need {part}":   {Pattern: "{table}", MaxBytes: 1},
		"tables need {table}": {Pattern: "new/x.csv"},
		"one manifest":        {Pattern: "{table}", Manifest: "{table}.json"},
		"plain JSON":          {Pattern: "{table}", Manifest: "m.json.gz"},
		"not UTF-8":           {Pattern: "\xff{table}", Manifest: "m.json"},
		"in or below":         {Pattern: "data/{table}", Manifest: "meta/m.json"},
		"the same file":       {Pattern: "new/{table}", Manifest: "new/b"},
	} {
		pgtest.Fails(t, runFeed(layout, "1", 1, "a", "b"), want)
		pgtest.Equal(t, "left after "+want, tree(t, "."), "")
	}
}

func TestMissingFoldersAreMadeAndAFailureRemovesThem(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("old", 0o777))
	layout := feed.Layout{Pattern: "old/feed/data/{table}/n={part}/x.csv", MaxRows: 1, Manifest: "old/feed/m.json"}
	ctx, cancel := context.WithCancel(t.Context())
	f, err := openFeed(ctx, layout)
	check(t, err)
	check(t, fill(f, "1", 2, "a"))
	cancel()
	pgtest.Fails(t, publishFeed(f), "canceled")
	f.Discard()
	pgtest.Equal(t, "after the failure", tree(t, "."), "old")

	check(t, runFeed(layout, "1", 2, "a"))
	pgtest.Equal(t, "files", verify(t, "old/feed"), 2)
	pgtest.Equal(t, "the last part", read(t, "old/feed/data/a/n=0002/x.csv"), "head\n1\n")
	layout.Manifest = ""
	check(t, os.Remove("old/feed/m.json"))
	pgtest.Fails(t, runFeed(layout, "1", 1, "a"), filepath.FromSlash("n=0002/x.csv")+" looks like a part")
}
