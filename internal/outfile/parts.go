package outfile

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/output"
)

var _ output.Output = (*Parts)(nil)

// Parts is the Output for one table of a [Feed]. It starts a new file before a row that would not fit in the last.
// The exported fields may be read once Finish has returned.
type Parts struct {
	Table    string
	Columns  []column.Column
	Types    []string
	Settings map[string]string
	Files    []FileEntry

	feed    *Feed
	pattern string // with the table's name filled in

	mu       sync.Mutex
	files    []*File        // one for each of Files
	stream   *output.Stream // to the last file; nil before Start and after Finish
	overhead int64          // what the format adds to the rows of each file
	rows     int64          // in the last file
	bytes    int64          // of those rows
	finished bool
	err      error // once a part has failed, no other connection may add to the table
}

// Describe notes the types of the columns and the settings of the session, for the manifest.
func (p *Parts) Describe(types []string, settings map[string]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Types, p.Settings = types, settings
}

// Start implements output.Output.
func (p *Parts) Start(columns []column.Column) error {
	return p.locked(func() error {
		if p.stream != nil {
			return nil
		}
		p.Columns = slices.Clone(columns) // later parts need them when this result is gone
		if p.feed.layout.MaxBytes > 0 {
			w := p.feed.format.NewWriter(io.Discard, p.Columns)
			p.overhead = int64(w.Overhead())
			w.Discard()
		}
		if len(p.files) == 0 {
			if err := p.openPart(); err != nil {
				return err
			}
		}
		return p.startStream()
	})
}

// WriteRows implements output.Output.
func (p *Parts) WriteRows(rows []byte, ends []int) error {
	return p.locked(func() error {
		start, first := 0, 0 // the offset and the index of the first row that is not written yet
		previous := 0
		for i, end := range ends {
			if !p.fits(end - previous) {
				if err := p.stream.WriteRows(rows[start:previous], ends[first:i]); err != nil {
					return err
				}
				if err := p.nextPart(); err != nil {
					return err
				}
				start, first = previous, i
			}
			p.rows++
			p.bytes += int64(end - previous)
			previous = end
		}
		return p.stream.WriteRows(rows[start:], ends[first:]) // a Stream only counts the ends
	})
}

// WriteLargeRow implements output.Output.
func (p *Parts) WriteLargeRow(write func(io.Writer) error) error {
	size := 0
	if p.feed.layout.MaxBytes > 0 {
		if err := write(writerFunc(func(b []byte) (int, error) { size += len(b); return len(b), nil })); err != nil {
			return err
		}
	}
	return p.locked(func() error {
		if !p.fits(size) {
			if err := p.nextPart(); err != nil {
				return err
			}
		}
		p.rows++
		p.bytes += int64(size)
		return p.stream.WriteLargeRow(write)
	})
}

// Finish implements output.Output. It closes the table's last file.
func (p *Parts) Finish(end format.End) error {
	return p.locked(func() error {
		if p.stream == nil {
			return fmt.Errorf("export: %s has no result to finish", p.Table)
		}
		if err := p.closePart(end); err != nil {
			return err
		}
		p.finished = true
		return p.renumber()
	})
}

// Discard implements output.Output. The files are the feed's to remove.
func (p *Parts) Discard() {
	if p.stream != nil {
		p.stream.Discard()
		p.stream = nil
	}
}

func (p *Parts) locked(do func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = do()
	}
	return p.err
}

// fits reports whether the last file can take a row of this size. An empty file takes any row.
func (p *Parts) fits(size int) bool {
	l := &p.feed.layout
	return p.rows == 0 ||
		(l.MaxRows == 0 || p.rows < l.MaxRows) && (l.MaxBytes == 0 || p.overhead+p.bytes+int64(size) <= l.MaxBytes)
}

func (p *Parts) nextPart() error {
	if err := p.closePart(format.End{}); err != nil {
		return err
	}
	if err := p.openPart(); err != nil {
		return err
	}
	return p.startStream()
}

func (p *Parts) openPart() error {
	number := len(p.files) + 1
	path := partName(p.pattern, number, number)
	file, err := p.feed.create(path)
	if err != nil {
		return err
	}
	p.files, p.Files = append(p.files, file), append(p.Files, FileEntry{Path: filepath.ToSlash(path)})
	p.rows, p.bytes = 0, 0
	return nil
}

func (p *Parts) startStream() error {
	p.stream = output.NewStream(output.UntilDone(p.feed.set.ctx, p.files[len(p.files)-1]), p.feed.format, p.feed.meter)
	return p.stream.Start(p.Columns)
}

func (p *Parts) closePart(end format.End) error {
	file, entry := p.files[len(p.files)-1], &p.Files[len(p.Files)-1]
	err := p.stream.Finish(end)
	if p.Discard(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	entry.Rows, entry.Bytes, entry.SHA256 = p.rows, file.disk.size, file.sha256
	return nil
}

// renumber gives the first parts as many digits as the last has, which is more than they got if there are over 9,999.
func (p *Parts) renumber() error {
	for i, file := range p.files {
		path := partName(p.pattern, i+1, len(p.files))
		if filepath.ToSlash(path) == p.Files[i].Path {
			break
		}
		t, err := p.feed.findTarget(path)
		if err != nil {
			return err
		}
		if err := file.retarget(t); err != nil {
			return fmt.Errorf("export: %w", writeError(t.path, err))
		}
		p.Files[i].Path = filepath.ToSlash(path)
	}
	return nil
}
