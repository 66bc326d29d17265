package export

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A compression starts a compressed stream. Neither of ours runs a goroutine, so one can be dropped unclosed.
type compression func(io.Writer) (io.WriteCloser, error)

// compressionFor returns nil for a name that asks for none.
func compressionFor(name string) compression {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		return func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }
	case ".zst", ".zstd":
		return func(w io.Writer) (io.WriteCloser, error) {
			// The small window keeps many parts at once within tens of megabytes.
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		}
	}
	return nil
}

// A zipper compresses on a goroutine of its own, so that the next rows are fetched meanwhile.
// A few buffers go round between the two, which bounds its memory.
type zipper struct {
	buffered   *bufio.Writer // gzip writes a few hundred bytes at a time
	compressor io.WriteCloser

	free, filled chan []byte
	done         chan struct{}
	err          error // set before done is closed
}

const zipperBuffers = 4

func startZipper(w io.Writer, compress compression) (*zipper, error) {
	z := &zipper{
		buffered: bufio.NewWriterSize(w, writeSize),
		free:     make(chan []byte, zipperBuffers),
		filled:   make(chan []byte, zipperBuffers),
		done:     make(chan struct{}),
	}
	var err error
	if z.compressor, err = compress(z.buffered); err != nil {
		return nil, err
	}
	for range zipperBuffers {
		z.free <- nil
	}
	go func() {
		defer close(z.done)
		for buf := range z.filled {
			if _, z.err = z.compressor.Write(buf); z.err != nil {
				return
			}
			z.free <- buf
		}
	}()
	return z, nil
}

func (z *zipper) Write(p []byte) (written int, _ error) {
	for written < len(p) {
		select {
		case buf := <-z.free:
			buf = append(buf[:0], p[written:min(len(p), written+2*writeSize)]...)
			z.filled <- buf
			written += len(buf)
		case <-z.done:
			return written, z.err
		}
	}
	return written, nil
}

// stop ends the goroutine. Without finish the stream has no trailer, so no reader takes it for whole.
func (z *zipper) stop() {
	close(z.filled)
	<-z.done
}

func (z *zipper) finish() error {
	if z.stop(); z.err != nil {
		return z.err
	}
	if err := z.compressor.Close(); err != nil {
		return err
	}
	return z.buffered.Flush()
}
