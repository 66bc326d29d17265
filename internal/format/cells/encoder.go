// Package cells is the Encoder of the formats that cannot lay out a row until they have seen others.
// It hands each cell's PostgreSQL text to the format's Writer, which reads it back with a [Decoder].
//
// A cell travels as a byte for its kind and state, the length of its text as a uvarint, and the text. One more byte
// ends the row, so that rows of no columns can be counted. None of this is ever stored.
package cells

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// A Cell is one value of a row.
type Cell struct {
	Kind Kind
	// Null and TooLong say why there is no Text.
	Null, TooLong bool
	Text          []byte
}

const (
	nullFlag    = 0x40
	tooLongFlag = 0x80
	endOfRow    = 0xff
)

// An Encoder is a format.Encoder.
type Encoder struct {
	columns []column.Column
	maxText int
	text    []byte // printed from a binary value
}

// NewEncoder returns the Encoder for one result. A text of more than maxText bytes is not copied, but marked TooLong.
func NewEncoder(columns []column.Column, maxText int) *Encoder {
	return &Encoder{columns: columns, maxText: maxText}
}

// AppendRow implements format.Encoder.
func (e *Encoder) AppendRow(dst []byte, row column.Row) (_ []byte, err error) {
	var raw []byte
	for i := range e.columns {
		raw, row = row.Cut()
		if dst, err = e.appendCell(dst, &e.columns[i], raw); err != nil {
			return dst, err
		}
	}
	if len(row) > 0 {
		return dst, column.ErrMalformedRow
	}
	return append(dst, endOfRow), nil
}

// WriteRow implements format.Encoder. Each cell is a piece.
func (e *Encoder) WriteRow(w io.Writer, row [][]byte) (err error) {
	var cell []byte
	for i, raw := range row {
		if cell, err = e.appendCell(cell[:0], &e.columns[i], raw); err != nil {
			return err
		}
		if _, err := w.Write(cell); err != nil {
			return err
		}
	}
	_, err = w.Write([]byte{endOfRow})
	return err
}

func (e *Encoder) appendCell(dst []byte, c *column.Column, raw []byte) (_ []byte, err error) {
	kind, text := byte(kindOf(c.Type)), raw
	if raw == nil {
		return append(dst, kind|nullFlag, 0), nil
	}
	// A bytea's text is longer than its bytes, so one that is too long already need not be printed.
	if c.Binary && (c.Type != column.Bytea || len(raw) <= e.maxText) {
		if e.text, err = c.Append(e.text[:0], raw); err != nil {
			return dst, fmt.Errorf("export: column %q: %w", c.Name, err)
		}
		text = e.text
	}
	if len(text) > e.maxText {
		return append(dst, kind|tooLongFlag, 0), nil
	}
	return append(binary.AppendUvarint(append(dst, kind), uint64(len(text))), text...), nil
}
