package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/compress"
)

// A Table supplies the files of one table or query, for one goroutine at a time.
type Table struct {
	Name  string
	Parts []Part

	feed     *Feed
	fileName string // what stands for {table}
	fixed    string // the name of its only file, in a feed without a pattern
	access   *atomicfile.Access
	alone    bool // no other table is written meanwhile

	files []*atomicfile.File   // one for each part
	w     *compress.Background // to the last of them, while that is open
	hash  hash.Hash
}

// A Part is what is known of one file once it is done.
type Part struct {
	Path        string // from the feed's folder, with forward slashes
	Rows, Bytes int64
	SHA256      string
}

// Next starts the table's next file, unless one is open already, and returns its writer.
func (t *Table) Next() (io.Writer, error) {
	if t.w != nil {
		return t.w, nil
	}
	n := len(t.files) + 1
	if err := t.renumber(n); err != nil {
		return nil, err
	}
	path := cmp.Or(t.fixed, t.feed.pattern.path(t.fileName, partNumber(n, n)))
	file, err := t.feed.create(path, t.access)
	if err != nil {
		return nil, err
	}
	t.files, t.Parts = append(t.files, file), append(t.Parts, Part{Path: path})
	var w io.Writer = file
	if t.fixed == "" { // fixed names have no manifest
		t.hash = sha256.New()
		w = io.MultiWriter(file, t.hash)
	}
	// The pattern chooses the compression, not a table that happens to be named gz.
	t.w = compress.NewBackground(w, compress.For(cmp.Or(t.fixed, string(t.feed.pattern))), t.alone)
	return t.w, nil
}

// Done ends the open file, which is whole and has this many rows.
func (t *Table) Done(rows int64) error {
	if err := t.w.Close(); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	part := &t.Parts[len(t.Parts)-1]
	part.Rows, part.Bytes = rows, t.files[len(t.files)-1].Close()
	if t.hash != nil {
		part.SHA256 = hex.EncodeToString(t.hash.Sum(nil))
	}
	t.w, t.hash = nil, nil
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
		if err == nil {
			err = file.Retarget(target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
