package compress

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most memory that a zstd stream may ask for. The zstd command has the same limit.
const maxWindow = 128 << 20

// NewReader decompresses r, unless c is nil. It reads r to its end, and never from another goroutine.
func NewReader(r io.Reader, c *Codec) (io.ReadCloser, error) {
	if c == nil {
		return io.NopCloser(r), nil
	}
	r = bufio.NewReaderSize(r, 64<<10)
	if c == Gzip {
		return gzip.NewReader(r)
	}
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}
