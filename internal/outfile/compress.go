package outfile

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A Compression is a compressed format.
type Compression struct {
	// Name is the format's name in HTTP's Content-Encoding, and the end of its media type.
	Name string

	// parallel says that the encoder compresses and writes on goroutines of its own, until it is closed or reset.
	// Any other can be dropped unclosed.
	parallel   bool
	newEncoder func() encoder
	idle       sync.Pool // of *Compressor: making one costs more than compressing a small table
}

type encoder interface {
	io.WriteCloser
	Reset(w io.Writer)
}

// These fast levels make files of rows about as small as the gzip and zstd commands do by default.
// The constructors fail only for options that are out of range.
var (
	Gzip = &Compression{Name: "gzip", newEncoder: func() encoder {
		e, _ := gzip.NewWriterLevel(nil, 3)
		return e
	}}
	// A small window compresses rows as well as a large one, and keeps many files at once within tens of megabytes.
	Zstd = &Compression{Name: "zstd", newEncoder: func() encoder { return newZstd(1, 256<<10) }}

	// One core compresses more slowly than one connection delivers, and two keep up with it. The larger window saves
	// a tenth of their time. It takes about 10 MB, and writes from another goroutine, which suits neither many files
	// at once nor an HTTP response.
	parallelZstd = &Compression{Name: "zstd", parallel: true, newEncoder: func() encoder { return newZstd(2, 1<<20) }}
)

func newZstd(workers, window int) encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window), zstd.WithZeroFrames(true),
		zstd.WithEncoderConcurrency(workers), zstd.WithConcurrentBlocks(workers > 1))
	return e
}

// CompressionFor returns the compression that a file's extension asks for, or nil.
func CompressionFor(name string) *Compression {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		return Gzip
	case ".zst", ".zstd":
		return Zstd
	}
	return nil
}

// A Compressor writes one compressed stream. Unless it is closed the stream has no end, so no reader takes it for whole.
type Compressor struct {
	compression *Compression
	encoder     encoder
	buffered    *bufio.Writer // gzip writes a few hundred bytes at a time
}

// NewCompressor starts a stream to w.
func (c *Compression) NewCompressor(w io.Writer) *Compressor {
	z, ok := c.idle.Get().(*Compressor)
	if !ok {
		z = &Compressor{compression: c, encoder: c.newEncoder(), buffered: bufio.NewWriterSize(nil, 64<<10)}
	}
	z.buffered.Reset(w)
	z.encoder.Reset(z.buffered)
	return z
}

func (z *Compressor) Write(p []byte) (int, error) { return z.encoder.Write(p) }

// Close ends the stream. The Compressor must not be used again.
func (z *Compressor) Close() error {
	if err := z.encoder.Close(); err != nil {
		return err
	}
	if err := z.buffered.Flush(); err != nil {
		return err
	}
	z.buffered.Reset(nil)
	z.compression.idle.Put(z)
	return nil
}

// abandon waits until the encoder's goroutines have ended, and leaves the stream without an end.
func (z *Compressor) abandon() { z.encoder.Reset(io.Discard) }
