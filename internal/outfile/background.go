package outfile

import (
	"io"
	"sync"
)

// A chunk is large enough that handing it to another goroutine costs little beside compressing it.
const chunkSize = 256 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A backgroundWriter fills one chunk while a goroutine writes the one before. So the next rows are fetched while the
// last are compressed and hashed. A file that fits in one chunk needs no goroutine.
type backgroundWriter struct {
	w       io.Writer
	chunk   *[chunkSize]byte // nil if nothing is waiting to be written
	filled  int
	writing sync.WaitGroup
	err     error // only to be read when nothing is writing
}

func (b *backgroundWriter) Write(p []byte) (written int, _ error) {
	for written < len(p) {
		if b.chunk == nil {
			b.chunk, _ = chunks.Get().(*[chunkSize]byte)
		}
		n := copy(b.chunk[b.filled:], p[written:])
		written += n
		if b.filled += n; b.filled < chunkSize {
			break
		}
		if err := b.wait(); err != nil {
			return written, err
		}
		full := b.chunk
		b.chunk, b.filled = nil, 0
		b.writing.Go(func() { b.writeChunk(full, chunkSize) })
	}
	return written, nil
}

func (b *backgroundWriter) writeChunk(chunk *[chunkSize]byte, n int) {
	_, b.err = b.w.Write(chunk[:n])
	chunks.Put(chunk)
}

// wait returns once no goroutine is writing.
func (b *backgroundWriter) wait() error {
	b.writing.Wait()
	return b.err
}

func (b *backgroundWriter) flush() error {
	if b.wait() == nil && b.chunk != nil {
		b.writeChunk(b.chunk, b.filled)
		b.chunk, b.filled = nil, 0
	}
	return b.err
}
