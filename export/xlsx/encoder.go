package xlsx

import (
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// blockSize is large because the first block is the sample for the column widths.
const blockSize = 1 << 20

// An encoder is the format.Encoder.
type encoder struct {
	*block
	format   *workbookFormat
	out      *format.Output
	columns  []column.Column
	outcomes []outcome // for each column
	text     []byte    // printed from a binary value
}

// NewEncoder implements format.Format.
func (f *workbookFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	return &encoder{block: newBlock(len(columns)), format: f, out: out, columns: columns, outcomes: make([]outcome, len(columns))}
}

func (e *encoder) Encode(batch *column.Batch) error {
	var row int64
	return batch.Each(len(e.columns), func(values [][]byte) error {
		err := e.addRow(func(i int) (int, error) { return e.addValue(i, values[i]) })
		if err != nil {
			return &format.ValueError{Row: row, Column: e.columns[e.column].Name, Err: err}
		}
		row++
		if len(e.xml) < blockSize {
			return nil
		}
		return e.out.Write(e.block)
	})
}

func (e *encoder) Close() error {
	for i, o := range e.outcomes {
		e.format.noteOutcome(columnID{e.out.Table, e.columns[i].Name, i}, o)
	}
	return e.out.Write(e.block)
}

// addValue adds a typed cell where one can stand for the value, and otherwise PostgreSQL's text. NULL gets no cell.
// It goes by the text, which for a Go value may be anything, whatever the column's type.
func (e *encoder) addValue(i int, raw []byte) (width int, err error) {
	c, text := &e.columns[i], raw
	switch {
	case raw == nil && c.Type.Class == column.DateTime:
		return timestampWidth, nil // or a later value would be shown as ####
	case raw == nil:
		return 0, nil
	case len(raw) > 64*maxCharacters: // no text is that much shorter than its binary form, so it need not be printed
		return 0, errTooLong
	case c.Binary:
		e.text, err = c.Append(e.text[:0], raw)
		if err != nil {
			return 0, err
		}
		text = e.text
	}
	var dropped bool
	switch t := c.Type; {
	case c.AsText:
		return e.addText(text, textStyle)
	case t.IsNumber():
		width, dropped = e.addNumber(text, t.Class == column.Float)
	case t.Class == column.DateTime:
		width, dropped = e.addDateTime(c, text)
	case t == column.Time:
		width, dropped = e.addTime(text)
	case t == column.Bool:
		width = e.addBool(text)
	case t == column.Money:
		e.outcomes[i] |= typed // people add up money, even if all of it is text
		e.text = appendAmount(e.text[:0], text)
		width, dropped = e.addNumber(e.text, false)
	default:
		return e.addText(text, textStyle)
	}
	if width == 0 {
		e.outcomes[i] |= fellBack
		return e.addText(text, textStyle)
	}
	e.outcomes[i] |= typed
	if dropped {
		e.outcomes[i] |= rounded
	}
	return width, nil
}

// addBool adds a boolean, and returns its width: 0 for other text.
func (b *block) addBool(text []byte) (width int) {
	switch string(text) {
	case "t":
		b.startCell(boolStyle, `" t="b"><v>1`+endValue)
	case "f":
		b.startCell(boolStyle, `" t="b"><v>0`+endValue)
	default:
		return 0
	}
	return len("FALSE")
}
