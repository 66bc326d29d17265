package output

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

var _ Output = (*Stream)(nil)

// A Stream is the Output for one io.Writer.
type Stream struct {
	format format.Format
	meter  *Meter

	mu     sync.Mutex
	dest   countingWriter
	writer format.Writer // nil until Start
	err    error         // once a write has failed, no other connection may add to the stream
}

// NewStream returns a Stream that writes to w in the format f, and adds what it writes to meter.
func NewStream(w io.Writer, f format.Format, meter *Meter) *Stream {
	return &Stream{format: f, meter: meter, dest: countingWriter{w: w}}
}

// Start implements Output.
func (s *Stream) Start(columns []column.Column) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer == nil {
		s.writer = s.format.NewWriter(&s.dest, columns)
	}
	return nil
}

// WriteRows implements Output.
func (s *Stream) WriteRows(rows []byte, ends []int) error {
	return s.write(len(ends), func(w io.Writer) error {
		_, err := w.Write(rows)
		return err
	})
}

// WriteLargeRow implements Output.
func (s *Stream) WriteLargeRow(write func(io.Writer) error) error { return s.write(1, write) }

// Finish implements Output.
func (s *Stream) Finish(end format.End) error {
	return s.write(0, func(io.Writer) error { return s.writer.Finish(end) })
}

// Discard implements Output.
func (s *Stream) Discard() {
	if s.writer != nil {
		s.writer.Discard()
	}
}

// write gives the format's writer to one connection at a time, and counts what comes out of it.
func (s *Stream) write(rows int, write func(io.Writer) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if err := write(s.writer); err != nil {
		s.err, rows = fmt.Errorf("export: %w", err), 0
	}
	if rows > 0 || s.dest.written > 0 {
		s.meter.Add(int64(rows), s.dest.written)
		s.dest.written = 0
	}
	return s.err
}

// A countingWriter counts bytes, and makes an error of a short write that has none.
type countingWriter struct {
	w       io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.w.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	c.written += int64(n)
	return n, err
}

// UntilDone returns a writer that fails once ctx has ended. That stops a format that does its work in Finish.
func UntilDone(ctx context.Context, w io.Writer) io.Writer { return contextWriter{ctx, w} }

type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c contextWriter) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}
