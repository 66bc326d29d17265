package copytext

import (
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// NewWriter implements format.Format.
func (l *layout) NewWriter(w io.Writer, columns []column.Column) format.Writer {
	var head []byte
	if l.variant == spreadsheetFormat {
		head = append(head, byteOrderMark...)
	}
	if l.header {
		e := l.newEncoder(len(columns))
		for i := range columns {
			if i > 0 {
				head = append(head, l.delimiter)
			}
			head = e.appendText(head, []byte(columns[i].Name), column.Other, false)
		}
		head = l.appendLineEnd(head)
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

// Finish writes the head of an export that has no rows.
func (w *writer) Finish(format.End) error {
	if w.head == nil {
		return nil
	}
	_, err := w.Write(nil)
	return err
}

func (w *writer) Discard() {}
