package feed

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/compress"
)

// A Table supplies the files of one table or query, for one goroutine at a time.
type Table struct {
	Name  string
	Parts []Part

	feed      *Feed
	fileName  string // what stands for {table}
	fixedName string // the name of its only file, in a feed without a pattern
	access    *atomicfile.Access
	alone     bool // no other table is written meanwhile

	files []*atomicfile.File   // one for each part
	w     *compress.Background // writes to the last part, while that is open
	hash  hash.Hash
	small *bytes.Buffer // takes the place of the file while a small part is being ended

	closing sync.WaitGroup // the work that Done may leave to the background
	err     error          // its error
}

// A Part is what is known of one file once it is done.
type Part struct {
	Path        string // from the feed's folder, with forward slashes
	Rows, Bytes int64
	SHA256      string
}

// Next starts the table's next part, unless one is open already, and returns its writer. The writer gathers the
// first bytes before it makes the file, so a small part does not touch the disk until Done.
func (t *Table) Next() (io.Writer, error) {
	t.closing.Wait()
	if t.w != nil || t.err != nil {
		return t.w, t.err
	}
	n := len(t.Parts) + 1
	if err := t.renumber(n); err != nil {
		return nil, err
	}
	t.Parts = append(t.Parts, Part{Path: cmp.Or(t.fixedName, t.feed.pattern.path(t.fileName, partNumber(n, n)))})
	if t.fixedName == "" { // fixed names have no manifest
		t.hash = sha256.New()
	}
	// The pattern chooses the compression, not a table that happens to be named gz.
	t.w = compress.NewBackground(partWriter{t}, compress.For(cmp.Or(t.fixedName, string(t.feed.pattern))), t.alone)
	return t.w, nil
}

// start is Next, but makes the file at once, which shows that it can be made.
func (t *Table) start() error {
	if _, err := t.Next(); err != nil {
		return err
	}
	_, err := t.file()
	return err
}

// file returns the open part's file, which it makes if need be.
func (t *Table) file() (*atomicfile.File, error) {
	if len(t.files) < len(t.Parts) {
		file, err := t.feed.create(t.Parts[len(t.files)].Path, t.access)
		if err != nil {
			return nil, err
		}
		t.files = append(t.files, file)
	}
	return t.files[len(t.files)-1], nil
}

// A partWriter writes to a table's open part.
type partWriter struct{ *Table }

func (w partWriter) Write(p []byte) (int, error) {
	if w.hash != nil {
		w.hash.Write(p)
	}
	w.Parts[len(w.Parts)-1].Bytes += int64(len(p))
	if w.small != nil {
		return w.small.Write(p)
	}
	return w.writeFile(p)
}

func (t *Table) writeFile(p []byte) (int, error) {
	file, err := t.file()
	if err != nil {
		return 0, err
	}
	return file.Write(p)
}

// Done ends the open part, which is whole and has this many rows. Making a small file takes longer than reading its
// rows, so among several tables that goes on in the background, and the feed's Sync or Publish has its error.
func (t *Table) Done(rows int64) error {
	if !t.alone && t.w.HoldsAll() {
		t.closing.Add(1)
		t.feed.closing.Go(func() error { return t.endSmall(rows) })
		return nil
	}
	if err := t.end(rows); err != nil {
		return err
	}
	t.files[len(t.files)-1].Close()
	return nil
}

// endSmall ends the open part in memory, and leaves it to the feed's backlog.
func (t *Table) endSmall(rows int64) error {
	t.small = new(bytes.Buffer)
	t.err = t.end(rows)
	data := t.small.Bytes()
	t.small = nil
	if err := t.err; err != nil {
		t.closing.Done()
		return err
	}
	t.feed.backlog.add(len(data), func() error {
		defer t.closing.Done()
		t.err = t.store(data)
		return t.err
	})
	return nil
}

// store writes the whole of the last part to its file.
func (t *Table) store(data []byte) error {
	if _, err := t.writeFile(data); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	t.files[len(t.files)-1].Close()
	return nil
}

// end passes on the last bytes of the open part, and completes its Part.
func (t *Table) end(rows int64) error {
	if err := t.w.Close(); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	part := &t.Parts[len(t.Parts)-1]
	part.Rows = rows
	if t.hash != nil {
		part.SHA256 = hex.EncodeToString(t.hash.Sum(nil))
	}
	t.w = nil
	t.hash = nil
	return nil
}

// renumber gives the earlier parts another digit when part n is the first to need it, so that they still sort by name.
func (t *Table) renumber(n int) error {
	if partNumber(1, n) == partNumber(1, n-1) {
		return nil
	}
	for i, file := range t.files {
		t.Parts[i].Path = t.feed.pattern.path(t.fileName, partNumber(i+1, n))
		target, err := t.feed.target(t.Parts[i].Path)
		if err != nil {
			return err
		}
		if err := file.Retarget(target); err != nil {
			return err
		}
	}
	return nil
}
