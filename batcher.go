package pgtext

import (
	"bytes"
	"fmt"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// This file serves export.Rows, which would otherwise pay for a Scan of each row.

var _ source.WrapperRows = (*rows)(nil)

// A batcher is the state of rows whose Next fills a batch.
type batcher struct {
	batch  *column.Batch
	wire   backend.WireRows
	binary []bool // the columns that go into the batch as they came from the server, in binary

	values  [][]byte // the current row
	scratch column.Scratch
}

// StartExport implements source.WrapperRows.
func (r *rows) StartExport(columns []column.Column, batch *column.Batch) (fillsBatch bool, stop func()) {
	scope := r.scope
	stop = func() {
		r.scope = scope
		r.batcher = nil
	}
	if backend.IsGeneric(r.source) {
		// The text would be made from the driver's Go values. The export can do that itself, and learns their types.
		r.scope = textForNone
		return false, stop
	}
	if !scope.includesAny() || r.untouched != 0 {
		return false, stop
	}

	b := &batcher{batch: batch, binary: make([]bool, len(columns)), values: make([][]byte, len(columns))}
	b.wire, _ = r.source.(backend.WireRows)
	for i := range columns {
		c := &columns[i]
		if c.Type == column.Bytea {
			c.Binary = true // its cell is its bytes
		} else if b.wire != nil {
			if e := b.wire.Encoder(i); e.Binary && e.Type.Elem == nil && e.Type.HasBinary() {
				c.Encoder = e
				b.binary[i] = true
			}
		}
	}
	r.batcher = b
	r.row = rowStrings{} // the batch needs no strings
	return true, stop
}

// fillBatch adds rows to the export's batch, until that is full or the rows end.
func (r *rows) fillBatch() error {
	b := r.batcher
	defer clear(b.values)
	for !b.batch.Full() {
		if err := r.advance(); err != nil {
			return err
		}
		if err := r.readValues(); err != nil {
			return r.note(err)
		}
		b.batch.Add(b.values)
	}
	// Add has not copied a large row, and database/sql may close the driver's rows while the batch is being written.
	for i, value := range b.batch.Large {
		b.batch.Large[i] = bytes.Clone(value)
	}
	return nil
}

// readValues sets the batcher's values to those of the current row.
func (r *rows) readValues() error {
	b := r.batcher
	b.scratch.Reset()
	for i, binary := range b.binary {
		if binary {
			b.values[i] = b.wire.Wire(i)
			continue
		}
		form, cell, err := r.source.Text(i)
		if form == column.AsIs && err == nil {
			cell, err = r.stringCell(i)
		}
		if err != nil {
			return err
		}
		b.values[i] = cell
	}
	return nil
}

// stringCell returns the cell of a column that the driver has given as a string.
func (r *rows) stringCell(i int) ([]byte, error) {
	value, err := r.source.Value(i)
	if err != nil {
		return nil, err
	}
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("pgtext: a value of Go type %T has no PostgreSQL text", value)
	}
	scratch := &r.batcher.scratch
	return scratch.Keep(append(scratch.Buffer(), text...)), nil
}
