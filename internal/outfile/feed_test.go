package outfile

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var (
	check     = pgtest.Check
	oneColumn = []column.Column{{Name: "head", Encoder: column.Encoder{Type: column.Other}}}
)

func openFeed(ctx context.Context, layout Layout) (*Feed, error) {
	csv, err := copytext.NewCSV(format.Options{Header: true})
	if err != nil {
		return nil, err
	}
	return NewFeed(ctx, layout, csv, new(format.Meter))
}

// fill gives each table this many rows of one text.
func fill(f *Feed, text string, rows int, tables ...string) error {
	outs, err := f.AddTables(tables)
	if err != nil {
		return err
	}
	for _, out := range outs {
		writeLines(out, strings.Repeat(text+"\n", rows), false)
		if err := out.Finish(format.End{}); err != nil {
			return err
		}
	}
	return nil
}

func publishFeed(f *Feed) error {
	l := listing{Version: ManifestVersion}
	for _, table := range f.Tables() {
		l.Tables = append(l.Tables, listedTable{table.Table, table.Files})
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return f.Publish(data)
}

func runFeed(layout Layout, text string, rows int, tables ...string) error {
	f, err := openFeed(context.Background(), layout)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := fill(f, text, rows, tables...); err != nil {
		return err
	}
	return publishFeed(f)
}

// rowPerPart is the usual layout of these tests.
func rowPerPart(dir string) Layout {
	return Layout{Pattern: filepath.Join(dir, "{table}-{part}.csv"), MaxRows: 1, Manifest: filepath.Join(dir, "m.json")}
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
	files, _, err := Verify(t.Context(), filepath.Join(dir, "m.json"))
	check(t, err)
	return files
}

func TestPartsAreFullButNeverOverTheLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		dir := t.TempDir()
		layout := Layout{Pattern: filepath.Join(dir, "{part}"), MaxRows: r.Int64N(12), MaxBytes: r.Int64N(3) * r.Int64N(90)}
		f, err := openFeed(t.Context(), layout)
		check(t, err)
		outs, err := f.AddTables([]string{"t"})
		check(t, err)
		out, all := outs[0], ""
		writeLines(out, "", false)
		for range r.IntN(6) {
			rows := ""
			for range 1 + r.IntN(8) {
				rows += strings.Repeat("x", 1+r.IntN(30)) + "\n"
			}
			all += rows
			writeLines(out, rows, r.IntN(3) == 0)
		}
		check(t, out.Finish(format.End{}))
		check(t, publishFeed(f))
		f.Discard()

		exceeds := func(rows int64, bytes int) bool {
			return layout.MaxRows > 0 && rows > layout.MaxRows || layout.MaxBytes > 0 && int64(bytes) > layout.MaxBytes
		}
		for _, file := range out.Files {
			what := fmt.Sprintf("part %s of at most %d rows and %d bytes", file.Path, layout.MaxRows, layout.MaxBytes)
			text := read(t, dir, file.Path)
			rows, hasHeader := strings.CutPrefix(text, "head\n")
			var inOrder bool
			all, inOrder = strings.CutPrefix(all, rows)
			pgtest.Equal(t, what+" has the header", hasHeader, true)
			pgtest.Equal(t, what+" has the next rows", inOrder, true)
			pgtest.Equal(t, what+": rows", file.Rows, int64(strings.Count(rows, "\n")))
			pgtest.Equal(t, what+" is too large", file.Rows > 1 && exceeds(file.Rows, len(text)), false)
			pgtest.Equal(t, what+" is empty", file.Rows == 0 && len(out.Files) > 1, false)
			if next := strings.IndexByte(all, '\n') + 1; next > 0 {
				pgtest.Equal(t, what+" is full", exceeds(file.Rows+1, len(text)+next), true)
			}
		}
		pgtest.Equal(t, "rows in no part", all, "")
	}
}

func TestSeveralConnectionsShareATable(t *testing.T) {
	dir := t.TempDir()
	layout := rowPerPart(dir)
	layout.MaxRows = 7
	f, err := openFeed(t.Context(), layout)
	check(t, err)
	defer f.Discard()
	outs, err := f.AddTables([]string{"a", "b"})
	check(t, err)
	var connections sync.WaitGroup
	for i := range 4 {
		connections.Go(func() {
			for range 35 {
				writeLines(outs[i%2], "1\n2\n", false)
			}
		})
	}
	connections.Wait()
	check(t, outs[0].Finish(format.End{}))
	pgtest.Fails(t, publishFeed(f), "b is not whole")
	check(t, outs[1].Finish(format.End{}))
	check(t, publishFeed(f))
	pgtest.Equal(t, "files", verify(t, dir), 40)
}

func TestTableNamesStayText(t *testing.T) {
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
	check(t, runFeed(Layout{Pattern: filepath.Join(dir, "{table}"), Manifest: filepath.Join(dir, "m.json")}, "1", 1, tables...))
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
	for want, layout := range map[string]Layout{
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
	pgtest.Fails(t, Layout{Pattern: "{part}", MaxRows: 1}.Check(format.Traits{Kind: format.XLSX}), "xlsx format cannot be cut")
	check(t, Layout{Pattern: "{table}-{part}"}.Check(format.Traits{Kind: format.XLSX}))
}

func TestMissingFoldersAreMadeAndAFailureRemovesThem(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("old", 0o777))
	layout := Layout{Pattern: "old/feed/data/{table}/n={part}/x.csv", MaxRows: 1, Manifest: "old/feed/m.json"}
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
	pgtest.Fails(t, runFeed(layout, "1", 1, "a"), filepath.FromSlash("n=0002/x.csv")+" looks like a part")
}

// writeLines writes a row for each line, and the last as a large one if asked. Finish reports the first error.
func writeLines(out *Parts, lines string, large bool) {
	e, err := out.NewEncoder([]column.Column{{Name: oneColumn[0].Name, Encoder: column.Encoder{Type: column.Other}}})
	if err != nil {
		return
	}
	var batch column.Batch
	for line := range strings.Lines(lines) {
		batch.Rows = append(batch.Rows, column.Row{}.Append([]byte(line[:len(line)-1])))
	}
	if last := len(batch.Rows) - 1; large {
		batch.Rows, batch.Large = batch.Rows[:last], [][]byte{batch.Rows[last][4:]}
	}
	if e.Encode(&batch) == nil {
		_ = e.Close()
	}
}
