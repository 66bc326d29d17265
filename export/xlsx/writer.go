package xlsx

import (
	"fmt"
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/cells"
)

// A sheet's column widths come before its rows, so a sample of the first rows is held back to be measured.
const (
	sampleBytes = 4 << 20
	valueBytes  = 64 // about what a value takes in memory, even for NULL
)

// A writer turns encoded rows into values, and adds them to a workbook.
type writer struct {
	format  workbookFormat
	w       io.Writer
	columns []column.Column // a copy, since the source may change its own
	decoder cells.Decoder
	values  []value // of the current row
	rows    int64

	sample     [][]value
	sampleSize int64
	book       *workbook // nil while the sample is being taken
}

func newWriter(f workbookFormat, w io.Writer, columns []column.Column) *writer {
	return &writer{format: f, w: w, columns: slices.Clone(columns), values: make([]value, len(columns))}
}

func (w *writer) Write(rows []byte) (int, error) {
	if err := w.decoder.Decode(rows, w.addRow); err != nil {
		return 0, err
	}
	return len(rows), nil
}

func (w *writer) addRow(row []cells.Cell) (err error) {
	w.rows++
	for i, cell := range row {
		if w.values[i], err = valueOf(cell, w.columns[i].Style); err != nil {
			return fmt.Errorf("row %d, column %q: %w", w.rows, w.columns[i].Name, err)
		}
	}
	if w.book != nil {
		return w.book.addRow(w.values)
	}
	w.sample = append(w.sample, slices.Clone(w.values))
	if w.sampleSize += xmlSize(w.values) + int64(valueBytes*len(w.values)); w.sampleSize < sampleBytes {
		return nil
	}
	return w.startWorkbook()
}

// startWorkbook lays out the columns for the sample, and adds its rows.
func (w *writer) startWorkbook() (err error) {
	var header []value
	if w.format.header {
		header = make([]value, len(w.columns))
		for i := range header {
			if header[i], err = textValue([]byte(w.columns[i].Name)); err != nil {
				return err
			}
			header[i].style.bold = true
		}
	}
	widths := columnWidths(len(w.columns), header, w.sample)
	if w.book, err = newWorkbook(w.format, header, widths, w.sampleSize >= sampleBytes); err != nil {
		return err
	}
	if err := w.book.startSheet(); err != nil {
		return err
	}
	for _, row := range w.sample {
		if err := w.book.addRow(row); err != nil {
			return err
		}
	}
	w.sample = nil
	return nil
}

func (w *writer) Overhead() int { return 0 }

func (w *writer) Finish(format.End) error {
	if w.book == nil {
		if err := w.startWorkbook(); err != nil {
			return err
		}
	}
	return w.book.writeTo(w.w)
}

func (w *writer) Discard() {
	if w.book != nil {
		w.book.close()
	}
	w.book, w.sample = nil, nil
}
