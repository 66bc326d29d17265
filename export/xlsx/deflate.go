package xlsx

import (
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// A deflater compresses one part of the archive at a time, but never to less than a fiftieth.
//
// Apache POI takes a part for a zip bomb if at any point it has shrunk to a hundredth, as a sheet does in which a long
// text repeats.
type deflater struct {
	flate *flate.Writer
	out   countingWriter
	taken int64 // bytes before compression
}

const maxRatio = 50

type countingWriter struct {
	w       io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.written += int64(n)
	return n, err
}

func newDeflater() *deflater {
	compressor, _ := flate.NewWriter(nil, 2) // it fails only for a level that is out of range
	return &deflater{flate: compressor}
}

// startPart is a zip.Compressor.
func (d *deflater) startPart(w io.Writer) (io.WriteCloser, error) {
	d.out = countingWriter{w: w}
	d.taken = 0
	d.flate.Reset(&d.out)
	return d, nil
}

func (d *deflater) Write(p []byte) (int, error) {
	const pieceSize = 32 << 10 // well under the first 100 kB, which POI does not check
	for piece := range slices.Chunk(p, pieceSize) {
		if _, err := d.flate.Write(piece); err != nil {
			return 0, err
		}
		d.taken += int64(len(piece))
		// A flush writes what is pending, and then an empty block of 5 bytes, which readers pass over.
		for d.taken >= pieceSize && d.out.written < d.taken/maxRatio {
			if err := d.flate.Flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (d *deflater) Close() error { return d.flate.Close() }
