package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/compress"
)

// A meter counts what has been read of a feed.
type meter struct {
	export.Progress
	report              func(export.Progress) // or nil
	diskBytes, diskRead int64
}

// An input reads the files of one COPY, one after another.
type input struct {
	feed    *Feed
	ctx     context.Context
	dialect dialect
	skip    []bool // for each field, whether it is dropped
	files   []export.ManifestFile
	meter   *meter

	mu      sync.Mutex // CopyFrom reads on a goroutine of its own, which outlives it when the connection is lost
	stopped bool
	opened  []openedFile
	current *filter     // reads the last of those, until its end
	closers []io.Closer // of current
	lines   int64       // that have been passed on
	err     error       // in reading the last file
}

// An openedFile maps the lines that the server counts to those of a file.
type openedFile struct {
	linesBefore int64 // passed on from earlier files
	headerLines int64 // dropped from this one
}

// passesHeader says that the server skips the first file's header. Before PostgreSQL 15 it cannot in the text format.
func (in *input) passesHeader() bool { return in.dialect.header && in.dialect.csv }

func (in *input) Read(p []byte) (n int, _ error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped {
		return 0, fs.ErrClosed
	}
	for n == 0 && in.err == nil {
		switch {
		case in.current != nil:
			n, in.err = in.readFile(p)
		case len(in.opened) < len(in.files):
			in.err = in.openFile()
		default:
			return 0, io.EOF
		}
	}
	lineEnd := []byte("\n")
	if in.dialect.crlf { // the server counts only the kind of line break that ends the rows
		lineEnd = []byte("\r")
	}
	in.lines += int64(bytes.Count(p[:n], lineEnd))
	in.meter.Bytes += int64(n)
	if in.meter.report != nil {
		in.meter.report(in.meter.Progress)
	}
	return n, in.err
}

// readFile reads from the current file, and closes it at its end.
func (in *input) readFile(p []byte) (int, error) {
	n, err := in.current.Read(p)
	in.opened[len(in.opened)-1].headerLines = in.current.headerLines
	if errors.Is(err, io.EOF) {
		in.closeFile()
		return n, nil
	}
	return n, err
}

func (in *input) openFile() error {
	entry := in.files[len(in.opened)]
	skipHeader := in.dialect.header && (len(in.opened) > 0 || !in.passesHeader())
	in.opened = append(in.opened, openedFile{linesBefore: in.lines})
	file, err := in.feed.open(in.ctx, entry)
	if err != nil {
		return err
	}
	in.closers = []io.Closer{file}
	metered := &meteredFile{file: file, entry: entry, meter: in.meter, rowsBefore: in.meter.Rows}
	r, err := compress.NewReader(metered, compress.For(entry.Path))
	if err != nil {
		return err
	}
	in.closers = append(in.closers, r)
	in.current = newFilter(r, in.dialect, in.skip, skipHeader)
	return nil
}

func (in *input) stop() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stopped = true
	in.closeFile()
}

func (in *input) closeFile() {
	for _, c := range in.closers {
		_ = c.Close() // it was only read
	}
	in.closers = nil
	in.current = nil
}

// A meteredFile estimates the rows from the bytes that have been read, since the server counts them only at the end.
type meteredFile struct {
	file       io.Reader
	entry      export.ManifestFile
	meter      *meter
	rowsBefore int64
	read       int64
}

func (f *meteredFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	f.read += int64(n)
	rows := f.entry.Rows
	if f.read < f.entry.Bytes {
		rows = int64(float64(rows) * float64(f.read) / float64(f.entry.Bytes))
	}
	f.meter.Rows = f.rowsBefore + rows
	f.meter.diskRead += int64(n)
	f.meter.Fraction = float64(f.meter.diskRead) / float64(max(f.meter.diskBytes, 1))
	return n, err
}
