package xlsx

import (
	"archive/zip"
	"bufio"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"
)

// writeTo ends the last sheet, and writes the whole workbook to w.
func (b *workbook) writeTo(w io.Writer) error {
	if err := b.endSheet(); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	archive := zip.NewWriter(buffered)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.DefaultCompression) })

	// excelize would gather the archive in memory. Given this one, it has nothing left to write.
	b.file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zipWriter{archive} })
	if err := b.file.Write(io.Discard); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// A zipWriter is the archive as excelize sees it.
type zipWriter struct{ *zip.Writer }

// Create adds a file, in which stand-ins become escapes.
func (z zipWriter) Create(name string) (io.Writer, error) {
	w, err := z.Writer.Create(name)
	return &restorer{w: w}, err
}

// Close does nothing. excelize calls it after a failure too, and the archive's directory would make that look whole.
func (zipWriter) Close() error { return nil }
