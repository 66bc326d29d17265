package load

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/compress"
)

// An input reads the files of one COPY, one after another.
type input struct {
	*loader
	table *table
	files []export.ManifestFile

	mu      sync.Mutex // CopyFrom reads on a goroutine of its own, which outlives it when the connection is lost
	stopped bool
	opened  []openedFile
	closers []io.Closer // of the last of those, until its end
	lines   int64       // that have been passed on
	err     error       // in reading the last file
}

type openedFile struct {
	*filter
	linesBefore int64
}

// passesHeader says that the server skips the first file's header.
func (in *input) passesHeader() bool { return in.dialect.header && in.dialect.csv }

func (in *input) Read(p []byte) (n int, _ error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped {
		return 0, fs.ErrClosed
	}
	for n == 0 && in.err == nil {
		if in.closers == nil {
			if len(in.opened) == len(in.files) {
				return 0, io.EOF
			}
			in.err = in.openFile()
			continue
		}
		if n, in.err = in.opened[len(in.opened)-1].Read(p); errors.Is(in.err, io.EOF) {
			in.err = nil
			in.closeFile()
		}
	}
	lineEnd := []byte("\n")
	if in.dialect.crlf { // the server counts only the kind of line break that ends the rows
		lineEnd = []byte("\r")
	}
	in.lines += int64(bytes.Count(p[:n], lineEnd))
	if in.progress.Bytes += int64(n); in.opts.Progress != nil {
		in.opts.Progress(in.progress)
	}
	return n, in.err
}

func (in *input) openFile() error {
	entry := in.files[len(in.opened)]
	f := &filter{dialect: in.dialect, skip: in.table.skip, skipHeader: in.dialect.header && (len(in.opened) > 0 || !in.passesHeader())}
	in.opened = append(in.opened, openedFile{f, in.lines})
	file, err := in.open(in.ctx, entry)
	if err != nil {
		return err
	}
	in.closers = []io.Closer{file}
	rowsBefore, read := in.progress.Rows, int64(0)
	r, err := compress.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := file.Read(p)
		read, in.diskRead = read+int64(n), in.diskRead+int64(n)
		// The server tells the rows only at the end.
		in.progress.Rows = rowsBefore + int64(float64(entry.Rows)*float64(read)/float64(max(entry.Bytes, 1)))
		in.progress.Fraction = float64(in.diskRead) / float64(max(in.diskBytes, 1))
		return n, err
	}), compress.For(entry.Path))
	if err == nil {
		f.r, in.closers = r, append(in.closers, r)
	}
	return err
}

type readerFunc func(p []byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }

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
	if in.closers != nil {
		in.closers, in.opened[len(in.opened)-1].r = nil, nil
	}
}
