package copytext

import (
	"fmt"
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// An encoder lays out the rows of one result.
type encoder struct {
	*layout
	columns []columnPlan

	text, changed []byte // a field on its way to the row
}

// A columnPlan is what is decided once per result about a column.
type columnPlan struct {
	*column.Encoder
	name       string
	forceQuote bool
	direct     bool // its text never needs quotes or escapes, so it goes straight to the buffer
}

// NewEncoder implements format.Format.
func (l *layout) NewEncoder(columns []column.Column) format.Encoder { return l.newEncoder(columns) }

func (l *layout) newEncoder(columns []column.Column) *encoder {
	e := &encoder{layout: l, columns: make([]columnPlan, len(columns))}
	names := column.Names(columns)
	for i, name := range names {
		c := columnPlan{Encoder: &columns[i].Encoder, name: name}
		// Of two columns with one name, COPY takes the first.
		c.forceQuote = e.forceQuoteAll || slices.Contains(e.forceQuote, name) && slices.Index(names, name) == i
		c.direct = !c.forceQuote && e.variant != spreadsheetFormat && e.cannotBeSpecial(c.Alphabet())
		e.columns[i] = c
	}
	return e
}

// NewWriter implements format.Format.
func (l *layout) NewWriter(w io.Writer, columns []column.Column) format.Writer {
	var head []byte
	if l.variant == spreadsheetFormat {
		head = append(head, byteOrderMark...)
	}
	if l.header {
		e := l.newEncoder(columns)
		for i := range columns {
			head = append(e.appendText(head, []byte(columns[i].Name), column.Other, false), e.delimiter)
		}
		head = e.endRow(head)
	}
	return &writer{w: w, head: head, overhead: len(head)}
}

// A writer puts the byte-order mark and the header before the first rows.
type writer struct {
	w        io.Writer
	head     []byte // nil once it is written
	overhead int
}

func (w *writer) Write(rows []byte) (int, error) {
	if w.head == nil {
		return w.w.Write(rows)
	}
	joined := append(w.head, rows...) // a small export is then one write
	w.head = nil
	n, err := w.w.Write(joined)
	return max(0, n-w.overhead), err
}

func (w *writer) Overhead() int { return w.overhead }

func (w *writer) Finish(format.End) error {
	_, err := w.Write(nil)
	return err
}

func (w *writer) Discard() {}

// WriteRow implements format.Encoder.
func (e *encoder) WriteRow(w io.Writer, raw [][]byte) error {
	row, err := e.AppendRow(nil, raw)
	if err == nil {
		_, err = w.Write(row)
	}
	return err
}

// AppendRow implements format.Encoder.
func (e *encoder) AppendRow(buf []byte, raw [][]byte) (_ []byte, err error) {
	columns := e.columns[:len(raw)]
	for i := range raw {
		if c := &columns[i]; c.direct && raw[i] != nil {
			buf, err = c.Append(buf, raw[i])
		} else {
			buf, err = e.appendChecked(buf, c, raw[i])
		}
		if err != nil {
			return buf, fmt.Errorf("export: column %q: %w", columns[i].name, err)
		}
		buf = append(buf, e.delimiter)
	}
	return e.endRow(buf), nil
}

func (e *encoder) appendChecked(dst []byte, c *columnPlan, value []byte) (_ []byte, err error) {
	if value == nil {
		return append(dst, e.null...), nil
	}
	if c.Binary {
		e.text, err = c.Append(e.text[:0], value)
		value = e.text
	}
	return e.appendText(dst, value, c.Type, c.forceQuote), err
}

func (e *encoder) appendText(dst, text []byte, t *column.Type, forceQuote bool) []byte {
	if e.variant == spreadsheetFormat {
		return e.appendSheetField(dst, text, t, forceQuote)
	}
	return e.appendField(dst, text, forceQuote, len(e.columns) == 1)
}

// endRow puts the end of the line in place of the last field's delimiter.
func (e *encoder) endRow(buf []byte) []byte {
	if len(e.columns) > 0 {
		buf = buf[:len(buf)-1]
	}
	if e.variant == spreadsheetFormat {
		buf = append(buf, '\r')
	}
	return append(buf, '\n')
}
