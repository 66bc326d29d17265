package xlsx

import (
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/textcodec"
)

// blockSize is large because the first block is the sample for the column widths.
const blockSize = 1 << 20

// A block is the XML of some rows. Only the sheet knows their numbers, so each row lacks its start, <row r="1".
// Cells follow one another and need no address.
type block struct {
	xml    []byte
	ends   []int // of each row in xml
	widths []int // of the widest cell so far in each column, in characters
	breaks int   // the most line breaks in a cell of the row that is being added
}

// Len implements format.Block.
func (b *block) Len() int { return len(b.ends) }

// addRow has addCell add each cell, and return its width.
func (b *block) addRow(addCell func(i int) (width int, err error)) error {
	start := len(b.xml)
	b.xml, b.breaks = append(b.xml, '>'), 0
	for i := range b.widths {
		width, err := addCell(i)
		if err != nil {
			return err
		}
		b.widths[i] = max(b.widths[i], width)
	}
	if b.breaks > 0 { // LibreOffice would print the lines on top of the next row
		const lineHeight, maxHeight = 15, 409
		b.xml = slices.Insert(b.xml, start, fmt.Appendf(nil, ` ht="%d" customHeight="1"`, min((b.breaks+1)*lineHeight, maxHeight))...)
	}
	b.xml = append(b.xml, "</row>"...)
	b.ends = append(b.ends, len(b.xml))
	return nil
}

// startCell adds a cell's tag up to the end of its style.
func (b *block) startCell(s style, then string) {
	b.xml = append(textcodec.AppendInt(append(b.xml, `<c s="`...), int64(s)), then...)
}

const startValue, endValue = `"><v>`, "</v></c>"

// An encoder is the format.Encoder.
type encoder struct {
	block
	format   *workbookFormat
	out      *format.Output
	columns  []column.Column
	outcomes []outcome // for each column
	text     []byte    // printed from a binary value
}

// NewEncoder implements format.Format.
func (f *workbookFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	e := &encoder{block: block{widths: make([]int, len(columns))}, format: f, out: out, columns: columns, outcomes: make([]outcome, len(columns))}
	return e
}

func (e *encoder) Encode(batch *column.Batch) error {
	var row int64
	return batch.Each(len(e.columns), func(values [][]byte) error {
		err := e.addRow(func(i int) (width int, err error) {
			if width, err = e.addValue(i, values[i]); err != nil {
				err = &format.ValueError{Row: row, Column: e.columns[i].Name, Err: err}
			}
			return width, err
		})
		if row++; err != nil || len(e.xml) < blockSize {
			return err
		}
		return e.out.Write(&e.block)
	})
}

func (e *encoder) Close() error {
	for i, o := range e.outcomes {
		e.format.add(columnID{e.out.Table, e.columns[i].Name, i}, o)
	}
	return e.out.Write(&e.block)
}

// addValue adds a typed cell where one can stand for the value, and otherwise PostgreSQL's text.
// It goes by the text, which for a Go value may be anything, whatever the column's type.
func (e *encoder) addValue(i int, raw []byte) (width int, err error) {
	c, text := &e.columns[i], raw
	switch {
	case raw == nil:
		e.xml = append(e.xml, "<c/>"...)
		if c.Type.Class == column.DateTime { // or a later value would be shown as ####
			width = len(timestampFormat + "+00")
		}
		return width, nil
	case len(raw) > 64*maxCharacters: // no text is that much shorter than its binary form, so it need not be printed
		return 0, errTooLong
	case c.Binary:
		if e.text, err = c.Append(e.text[:0], raw); err != nil {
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
		width, dropped = e.addDateTime(&c.Encoder, text)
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
	if e.outcomes[i] |= typed; dropped {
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
