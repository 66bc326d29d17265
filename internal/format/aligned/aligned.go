// Package aligned writes the table that psql -X prints:
//
//	 id |  note
//	----+--------
//	  1 | first +
//	    | second
//	(1 row)
//
// Names are centered, numbers go to the right, and a plus sign says that a cell goes on in the next line.
// A column is as wide as its widest line, so nothing is written until the last row has come.
package aligned

import (
	"bytes"
	"errors"
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/cells"
)

// maxSize limits both the rows that are held and the printed table, whose padding can make it far larger.
const maxSize = 64 << 20

var errTooLarge = errors.New("the aligned table would be over 64 MB: select less, or use a format that streams, such as csv or jsonl")

// A tableFormat is the format.Format.
type tableFormat struct{ null string }

// New returns the format. It has a header whatever the options say, as psql's table has.
func New(o format.Options) (format.Format, error) {
	if err := cells.CheckOptions(o, "aligned"); err != nil {
		return nil, err
	}
	var f tableFormat
	if o.Null != nil {
		f.null = *o.Null
	}
	if !column.IsText([]byte(f.null)) {
		return nil, errors.New("the NULL marker must be UTF-8 without a zero byte")
	}
	return f, nil
}

// Traits implements format.Format.
func (f tableFormat) Traits() format.Traits {
	return format.Traits{
		Name: "aligned", ContentType: "text/plain; charset=utf-8", Options: map[string]any{"null": f.null},
		UTF8: true, PrintsTags: true,
	}
}

// CheckColumns implements format.Format.
func (tableFormat) CheckColumns([]string) error { return nil }

// NewEncoder implements format.Format.
func (tableFormat) NewEncoder(columns []column.Column) format.Encoder {
	return cells.NewEncoder(columns, maxSize)
}

// NewWriter implements format.Format.
func (f tableFormat) NewWriter(w io.Writer, columns []column.Column) format.Writer {
	return &writer{w: w, table: newTable(column.Names(columns), f.null)}
}

// A writer measures rows as they come, and holds them until Finish.
type writer struct {
	w       io.Writer
	table   *table
	decoder cells.Decoder
	held    [][]byte // each Write apart, so that growing copies nothing
	size    int
}

func (w *writer) Write(rows []byte) (int, error) {
	if len(rows) > maxSize-w.size {
		return 0, errTooLarge
	}
	if err := w.decoder.Decode(rows, w.table.measure); err != nil {
		return 0, err
	}
	w.held, w.size = append(w.held, bytes.Clone(rows)), w.size+len(rows)
	return len(rows), nil
}

func (w *writer) Overhead() int { return 0 }

func (w *writer) Finish(end format.End) error {
	// A trial run finds the size, so that a table that is too large writes nothing.
	if err := w.table.print(new(sizeLimit), w.held, end); err != nil {
		return err
	}
	return w.table.print(w.w, w.held, end)
}

func (w *writer) Discard() { w.held = nil }

// A sizeLimit discards what is written to it, and fails past maxSize.
type sizeLimit struct{ size int }

func (l *sizeLimit) Write(p []byte) (int, error) {
	if l.size += len(p); l.size > maxSize {
		return 0, errTooLarge
	}
	return len(p), nil
}
