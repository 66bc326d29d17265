package format

import (
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
)

// This file is the Encoder and the File of the formats that stream: those in which a row's bytes depend on no other row.

// A RowEncoder turns the rows of one query into bytes.
type RowEncoder interface {
	// AppendRow appends one row, or fails with column.ErrMalformedRow.
	AppendRow(dst []byte, row column.Row) ([]byte, error)
	// WriteRow writes what AppendRow would append, in pieces, so that a large row is never copied whole.
	// It takes one wire value for each column, with nil for NULL.
	WriteRow(w io.Writer, row [][]byte) error
}

// BlockSize is how many bytes an encoder gathers for one write.
const BlockSize = 64 << 10

// A streamEncoder is also the Block that it writes. That holds either whole rows as bytes, or one large row as values.
type streamEncoder struct {
	RowEncoder
	out *Output

	bytes []byte
	ends  []int // of each row in bytes
	next  int   // the first row that no file has taken

	large [][]byte
}

var streamEncoders = sync.Pool{New: func() any { return &streamEncoder{bytes: make([]byte, 0, BlockSize+BlockSize/8)} }}

// NewStreamEncoder returns the Encoder for a file that NewStreamFile has made.
func NewStreamEncoder(rows RowEncoder, out *Output) Encoder {
	e, _ := streamEncoders.Get().(*streamEncoder)
	e.RowEncoder = rows
	e.out = out
	return e
}

func (e *streamEncoder) Encode(batch *column.Batch) (err error) {
	for _, row := range batch.Rows {
		e.bytes, err = e.AppendRow(e.bytes, row)
		if err != nil {
			return err
		}
		e.ends = append(e.ends, len(e.bytes))
		if len(e.bytes) >= BlockSize {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	if batch.Large == nil {
		return nil
	}
	if err := e.flush(); err != nil {
		return err
	}
	e.large = batch.Large
	return e.flush()
}

func (e *streamEncoder) flush() error {
	err := e.out.Write(e)
	e.bytes = e.bytes[:0]
	e.ends = e.ends[:0]
	e.next = 0
	e.large = nil
	return err
}

func (e *streamEncoder) Close() error {
	err := e.flush()
	e.RowEncoder = nil
	e.out = nil
	if cap(e.bytes) <= column.MaxKeptBuffer {
		streamEncoders.Put(e)
	}
	return err
}

func (e *streamEncoder) Len() int {
	if e.large != nil {
		return 1
	}
	return len(e.ends) - e.next
}

// A Frame is what goes around the rows of one file.
type Frame struct {
	// Head takes the place of the first Skip bytes of the first row, and Tail follows the last row.
	Head, Tail string
	Skip       int
	// Empty is the whole file if there are no rows.
	Empty string
}

// A streamFile writes nothing before its first rows, so a query that fails at once leaves the output untouched.
type streamFile struct {
	w     io.Writer
	limit Limit
	frame func([]column.Column) Frame
	Frame
	rows, size int64 // size counts the frame too
	started    bool
}

// NewStreamFile returns a File that puts the frame for its columns around their rows.
func NewStreamFile(w io.Writer, limit Limit, frame func([]column.Column) Frame) File {
	return &streamFile{w: w, limit: limit, frame: frame}
}

func (f *streamFile) Begin(_ string, columns []column.Column) error {
	f.Frame = f.frame(columns)
	f.size = int64(len(f.Head) - f.Skip + len(f.Tail))
	return nil
}

func (f *streamFile) Write(block Block) error {
	b, _ := block.(*streamEncoder)
	if b.large != nil {
		return f.writeLarge(b)
	}
	start := 0
	if b.next > 0 {
		start = b.ends[b.next-1]
	}
	end := start
	if f.limit == (Limit{}) { // there is nothing to count
		b.next = len(b.ends)
		end = len(b.bytes)
	}
	for b.next < len(b.ends) && f.hasRoomFor(b.ends[b.next]-end) {
		f.count(b.ends[b.next] - end)
		end = b.ends[b.next]
		b.next++
	}
	_, err := f.put(b.bytes[start:end])
	return err
}

// writeLarge encodes its row twice if it must know the size first.
func (f *streamFile) writeLarge(b *streamEncoder) error {
	size := 0
	if f.limit.Bytes > 0 {
		measure := WriterFunc(func(p []byte) (int, error) {
			size += len(p)
			return len(p), nil
		})
		if err := b.WriteRow(measure, b.large); err != nil {
			return err
		}
	}
	if !f.hasRoomFor(size) {
		return nil
	}
	f.count(size)
	row := b.large
	b.large = nil
	return b.WriteRow(WriterFunc(f.put), row)
}

// hasRoomFor reports whether the file may take a row of this size. It takes its first row whatever the size.
func (f *streamFile) hasRoomFor(size int) bool {
	return f.rows == 0 || f.limit.Allows(f.rows+1, f.size+int64(size))
}

func (f *streamFile) count(rowSize int) {
	f.rows++
	f.size += int64(rowSize)
}

// put joins the head to the first rows, so that a small export is one write.
func (f *streamFile) put(rows []byte) (int, error) {
	if f.started || len(rows) == 0 {
		return f.w.Write(rows)
	}
	f.started = true
	_, err := f.w.Write(append([]byte(f.Head), rows[f.Skip:]...))
	return len(rows), err
}

func (f *streamFile) Close(End) error {
	if !f.started {
		f.Tail = f.Empty
	}
	_, err := io.WriteString(f.w, f.Tail)
	return err
}

// A WriterFunc is a function as an io.Writer.
type WriterFunc func(p []byte) (int, error)

func (f WriterFunc) Write(p []byte) (int, error) { return f(p) }
