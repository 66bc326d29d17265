package export

import (
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// A rowWriter gathers Rows into batches again, for a format.
//
// All the values of one column in a batch have the same type and wire format. So a batch ends before a row in which a
// cell differs in those, as one does that was set to a string.
type rowWriter struct {
	out     *format.Output
	encoder format.Encoder
	source  []column.Column // describes the cells that are not set
	columns []column.Column // describes the batch; the encoder shares it
	batch   column.Batch
	values  [][]byte
}

// newRowWriter starts the output of a result. editable says that cells may be set.
func newRowWriter(out *format.Output, source []column.Column, editable bool) (*rowWriter, error) {
	w := &rowWriter{out: out, source: source, columns: slices.Clone(source), values: make([][]byte, len(source))}
	for i := range w.columns {
		w.columns[i].Editable = editable
	}
	var err error
	w.encoder, err = out.NewEncoder(w.columns)
	return w, err
}

func (w *rowWriter) write(row *Row) error {
	for i := range w.columns {
		value, encoder := row.values[i], &w.source[i].Encoder
		if c := &row.cells[i]; c.isSet {
			value, encoder = c.value, &c.encoder
		}
		w.values[i] = value
		if c := &w.columns[i]; value != nil && (c.Type != encoder.Type || c.Binary != encoder.Binary) {
			if err := w.flush(); err != nil {
				return err
			}
			c.Type = encoder.Type
			c.Binary = encoder.Binary
			c.Zone = encoder.Zone
		}
	}
	w.batch.Add(w.values)
	if w.batch.Full() { // which it is after a large row, whose values last no longer than the Row
		return w.flush()
	}
	return nil
}

func (w *rowWriter) flush() error {
	if w.batch.Len() == 0 {
		return nil
	}
	err := encode(w.out, w.encoder, &w.batch)
	w.batch.Reset()
	return err
}
