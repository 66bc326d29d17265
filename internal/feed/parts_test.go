package feed_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// outputs returns a CSV output for each table.
func outputs(t *testing.T, f *run, layout feed.Layout, names ...string) (outs []*format.Output) {
	csv, err := copytext.NewCSV(format.Options{Header: true})
	check(t, err)
	f.tables, err = f.AddTables(names)
	check(t, err)
	for _, table := range f.tables {
		outs = append(outs, format.NewParts(t.Context(), csv, new(format.Meter), format.Limit{Rows: layout.MaxRows, Bytes: layout.MaxBytes}, table))
	}
	return outs
}

func TestPartsAreFullButNeverOverTheLimit(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		dir := t.TempDir()
		layout := feed.Layout{Pattern: filepath.Join(dir, "{part}"), MaxRows: r.Int64N(12), MaxBytes: r.Int64N(3) * r.Int64N(90)}
		f, err := openFeed(t.Context(), layout)
		check(t, err)
		outs := outputs(t, f, layout, "t")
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
		for _, file := range f.tables[0].Parts {
			what := fmt.Sprintf("part %s of at most %d rows and %d bytes", file.Path, layout.MaxRows, layout.MaxBytes)
			text := read(t, dir, file.Path)
			rows, hasHeader := strings.CutPrefix(text, "head\n")
			var inOrder bool
			all, inOrder = strings.CutPrefix(all, rows)
			pgtest.Equal(t, what+" has the header", hasHeader, true)
			pgtest.Equal(t, what+" has the next rows", inOrder, true)
			pgtest.Equal(t, what+": rows", file.Rows, int64(strings.Count(rows, "\n")))
			pgtest.Equal(t, what+" is too large", file.Rows > 1 && exceeds(file.Rows, len(text)), false)
			pgtest.Equal(t, what+" is empty", file.Rows == 0 && len(f.tables[0].Parts) > 1, false)
			if next := strings.IndexByte(all, '\n') + 1; next > 0 {
				pgtest.Equal(t, what+" is full", exceeds(file.Rows+1, len(text)+next), true)
			}
		}
		pgtest.Equal(t, "rows in no part", all, "")
	}
}

func TestSeveralConnectionsShareATable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	layout := rowPerPart(dir)
	layout.MaxRows = 7
	f, err := openFeed(t.Context(), layout)
	check(t, err)
	defer f.Discard()
	outs := outputs(t, f, layout, "a", "b")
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

// writeLines writes a row for each line, and the last as a large one if asked. Finish reports the first error.
func writeLines(out *format.Output, lines string, large bool) {
	e, err := out.NewEncoder([]column.Column{{Name: "head", Encoder: column.Encoder{Type: column.Other}}})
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
