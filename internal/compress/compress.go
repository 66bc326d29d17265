// Package compress writes gzip and zstd, and tells which of them a file's name asks for.
package compress

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A Codec is a compressed format.
type Codec struct {
	// Name is the format's name in HTTP's Content-Encoding, and the end of its media type.
	Name string

	newEncoder func() encoder
	idle       sync.Pool // of *Writer: making one costs more than compressing a small table
}

type encoder interface {
	io.WriteCloser
	Reset(w io.Writer)
}

// These fast levels make files of rows about as small as the gzip and zstd commands do by default.
// The constructors fail only for options that are out of range.
var (
	Gzip = &Codec{Name: "gzip", newEncoder: func() encoder {
		e, _ := gzip.NewWriterLevel(nil, 3)
		return e
	}}
	// A small window compresses rows as well as a large one, and keeps many files at once within tens of megabytes.
	Zstd = &Codec{Name: "zstd", newEncoder: func() encoder { return newZstd(1, 256<<10) }}

	// parallelZstd uses two cores, since one compresses more slowly than a connection delivers. Its larger window saves
	// a tenth of their time. It takes about 10 MB and writes from another goroutine, so it suits neither many files
	// at once nor an HTTP response.
	parallelZstd = &Codec{Name: "zstd", newEncoder: func() encoder { return newZstd(2, 1<<20) }}
)

func newZstd(workers, window int) encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window), zstd.WithZeroFrames(true),
		zstd.WithEncoderConcurrency(workers), zstd.WithConcurrentBlocks(workers > 1))
	return e
}

// For returns the codec that a file's extension asks for, or nil.
func For(name string) *Codec {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		return Gzip
	case ".zst", ".zstd":
		return Zstd
	}
	return nil
}

// Trim returns the name that a file has once it is decompressed.
func Trim(name string) string {
	if For(name) == nil {
		return name
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// otherExtensions stand for an archive or a compression. .gz and .zst are among them for a name such as a.gz.zst.
var otherExtensions = strings.Fields(".7z .br .bz2 .gz .gzip .lz .lz4 .lzma .lzo .rar .snappy .sz .tar .tgz .xz .z .zip .zst .zstd")

// CheckName refuses a name that promises an archive, a second compression, or one that this package lacks.
func CheckName(name string) error {
	if ext := strings.ToLower(filepath.Ext(Trim(name))); slices.Contains(otherExtensions, ext) {
		return fmt.Errorf("the name %s promises %s, which pgtext does not write there: it compresses a name that ends in .gz or .zst", name, ext)
	}
	return nil
}

// A Writer writes one compressed stream. Unless it is closed the stream has no end, so no reader takes it for whole.
type Writer struct {
	codec    *Codec
	encoder  encoder
	buffered *bufio.Writer // gzip writes a few hundred bytes at a time
}

// NewWriter starts a stream to w.
func (c *Codec) NewWriter(w io.Writer) *Writer {
	z, ok := c.idle.Get().(*Writer)
	if !ok {
		z = &Writer{codec: c, encoder: c.newEncoder(), buffered: bufio.NewWriterSize(nil, 64<<10)}
	}
	z.buffered.Reset(w)
	z.encoder.Reset(z.buffered)
	return z
}

func (z *Writer) Write(p []byte) (int, error) { return z.encoder.Write(p) }

// Close ends the stream. The Writer must not be used again.
func (z *Writer) Close() error {
	if err := z.encoder.Close(); err != nil {
		return err
	}
	if err := z.buffered.Flush(); err != nil {
		return err
	}
	z.buffered.Reset(nil)
	z.codec.idle.Put(z)
	return nil
}
