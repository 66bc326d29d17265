package compress

import (
	"cmp"
	"io"
	"io/fs"
	"sync"
)

// A chunk is large enough that handing it to another goroutine costs little beside compressing it.
const chunkSize = 256 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Background writer fills one chunk while a goroutine compresses and writes the one before. So the next rows are
// fetched while the last are compressed and hashed. It holds no memory before its first write or after Close, since
// thousands of files may be waiting. After its first error, it fails for good.
type Background struct {
	w     io.Writer
	codec *Codec
	z     *Writer

	chunk    *[chunkSize]byte // nil if nothing is waiting to be written
	filled   int
	started  bool // a chunk has been handed on
	writing  sync.WaitGroup
	chunkErr error // only to be read when nothing is writing
	err      error
}

// NewBackground starts a stream to w, which is not compressed if c is nil. alone says that no other stream is written
// meanwhile, so that this one may use more cores. Close or Discard must be called.
func NewBackground(w io.Writer, c *Codec, alone bool) *Background {
	if c == Zstd && alone {
		c = parallelZstd
	}
	return &Background{w: w, codec: c}
}

func (b *Background) Write(p []byte) (written int, _ error) {
	if b.codec == parallelZstd && b.err == nil { // it has goroutines of its own
		b.err = b.write(p)
		return len(p), b.err
	}
	for written < len(p) && b.err == nil {
		if b.chunk == nil {
			b.chunk, _ = chunks.Get().(*[chunkSize]byte)
		}
		n := copy(b.chunk[b.filled:], p[written:])
		written += n
		b.filled += n
		if b.filled == chunkSize {
			b.sendChunk()
		}
	}
	return written, b.err
}

// sendChunk has a goroutine write the full chunk, once the one before has been written.
func (b *Background) sendChunk() {
	if b.wait() != nil {
		return
	}
	full := b.chunk
	b.chunk = nil
	b.filled = 0
	b.started = true
	b.writing.Go(func() {
		b.chunkErr = b.write(full[:])
		chunks.Put(full)
	})
}

// HoldsAll reports whether nothing has been passed on yet.
func (b *Background) HoldsAll() bool { return !b.started && b.codec != parallelZstd }

func (b *Background) write(p []byte) error {
	if b.codec != nil && b.z == nil {
		b.z = b.codec.NewWriter(b.w)
		b.w = b.z
	}
	_, err := b.w.Write(p)
	return err
}

// wait returns once no goroutine is writing.
func (b *Background) wait() error {
	b.writing.Wait()
	b.err = cmp.Or(b.err, b.chunkErr)
	return b.err
}

// Close writes what is left, and ends the stream.
func (b *Background) Close() error {
	var rest []byte
	if b.chunk != nil {
		rest = b.chunk[:b.filled]
		defer chunks.Put(b.chunk)
		b.chunk = nil
	}
	if b.wait() == nil {
		b.err = b.write(rest) // even an empty stream needs the format's frame
	}
	if b.err == nil && b.z != nil {
		b.err = b.z.Close()
	}
	if b.err != nil {
		return b.err
	}
	b.w = nil
	b.z = nil
	b.err = fs.ErrClosed
	return nil
}

// Discard waits until the writer's goroutines have ended, and leaves an open stream without an end.
func (b *Background) Discard() {
	b.err = cmp.Or(b.wait(), fs.ErrClosed)
	if b.z != nil {
		b.z.encoder.Reset(io.Discard)
	}
}
