package export

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
)

// batchSize is how much is gathered for one write.
const batchSize = 64 << 10

// An encoder lays out the rows of one result in a buffer.
type encoder struct {
	*layout
	columns []columnPlan

	buf      []byte
	preamble int   // how much of buf comes before the rows: the byte-order mark and the header
	rows     int64 // how many rows buf holds

	text, changed []byte // a field on its way to buf
}

// A columnPlan is what is decided once per result about a column.
type columnPlan struct {
	*column.Encoder
	name       string
	forceQuote bool
	direct     bool // its text never needs quotes or escapes, so it goes straight to the buffer
}

var encoders = sync.Pool{New: func() any { return &encoder{buf: make([]byte, 0, batchSize+batchSize/8)} }}

func newEncoder(l *layout) *encoder {
	e, _ := encoders.Get().(*encoder)
	e.layout = l
	return e
}

func (e *encoder) release() {
	if max(cap(e.buf), cap(e.text), cap(e.changed)) > column.MaxKeptBuffer {
		*e = encoder{} // pgx keeps a query's context, and with it e, until the next query
		return
	}
	clear(e.columns)
	*e = encoder{buf: e.buf[:0], columns: e.columns[:0], text: e.text, changed: e.changed}
	encoders.Put(e)
}

// start plans the columns, and writes what comes before the rows.
func (e *encoder) start(names []string, encoders []column.Encoder) error {
	if err := e.checkColumns(names); err != nil {
		return err
	}
	for i, name := range names {
		c := columnPlan{Encoder: &encoders[i], name: name}
		// Of two columns with one name, COPY takes the first.
		c.forceQuote = e.forceQuoteAll || slices.Contains(e.forceQuote, name) && slices.Index(names, name) == i
		c.direct = !c.forceQuote && e.format != Spreadsheet && e.cannotBeSpecial(c.Alphabet())
		e.columns = append(e.columns, c)
	}

	if e.format == Spreadsheet {
		e.buf = append(e.buf, byteOrderMark...)
	}
	if e.header {
		for _, name := range names {
			e.buf = append(e.appendText(e.buf, []byte(name), column.Other, false), e.delimiter)
		}
		e.buf = e.endRow(e.buf)
	}
	e.preamble = len(e.buf)
	return nil
}

// addRow appends a row of wire values, in which nil is NULL.
func (e *encoder) addRow(raw [][]byte) (err error) {
	buf, columns := e.buf, e.columns[:len(raw)]
	for i := range raw {
		if c := &columns[i]; c.direct && raw[i] != nil {
			buf, err = c.Append(buf, raw[i])
		} else {
			buf, err = e.appendChecked(buf, c, raw[i])
		}
		if err != nil {
			return fmt.Errorf("export: column %q: %w", columns[i].name, err)
		}
		buf = append(buf, e.delimiter)
	}
	e.buf = e.endRow(buf)
	e.rows++
	return nil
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

func (e *encoder) appendText(dst, text []byte, t column.Type, forceQuote bool) []byte {
	if e.format == Spreadsheet {
		return e.appendSheetField(dst, text, t, forceQuote)
	}
	return e.appendField(dst, text, forceQuote, len(e.columns) == 1)
}

// endRow puts the end of the line in place of the last field's delimiter.
func (e *encoder) endRow(buf []byte) []byte {
	if len(e.columns) > 0 {
		buf = buf[:len(buf)-1]
	}
	if e.format == Spreadsheet {
		buf = append(buf, '\r')
	}
	return append(buf, '\n')
}

func (e *encoder) full() bool { return len(e.buf) >= batchSize }

// flush writes the buffer to out and empties it.
func (e *encoder) flush(out *output) error {
	err := out.write(e.buf, e.preamble, e.rows)
	e.buf, e.preamble, e.rows = e.buf[:0], 0, 0
	return err
}
