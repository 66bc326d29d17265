package cells

import (
	"bytes"
	"encoding/binary"
)

// A Decoder reads back what Encoders made.
type Decoder struct {
	row []Cell // the cells so far of a row that has not ended
}

// Decode calls use for each row that ends in p, which holds whole cells as an Encoder gives them. The row and its
// texts last until use returns.
func (d *Decoder) Decode(p []byte, use func(row []Cell) error) error {
	copied := len(d.row) // these cells came in earlier pieces
	for len(p) > 0 {
		head := p[0]
		if head == endOfRow {
			row := d.row
			p, d.row, copied = p[1:], d.row[:0], 0
			if err := use(row); err != nil {
				return err
			}
			continue
		}
		length, n := binary.Uvarint(p[1:])
		end := 1 + n + int(length)
		d.row = append(d.row, Cell{
			Kind: Kind(head &^ (nullFlag | tooLongFlag)), Null: head&nullFlag != 0, TooLong: head&tooLongFlag != 0, Text: p[1+n : end],
		})
		p = p[end:]
	}
	// The caller may reuse p before the rest of the row comes.
	for i := copied; i < len(d.row); i++ {
		d.row[i].Text = bytes.Clone(d.row[i].Text)
	}
	return nil
}
