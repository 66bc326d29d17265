package xlsx

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/textcodec"
)

// rowNumber stands for a row's number in its address and in those of its cells, since only the sheet knows the number.
// XML cannot hold this byte, so no text has it.
const rowNumber = "\x00"

// A block is the XML of some rows.
type block struct {
	xml    []byte
	ends   []int // of each row in xml
	widths []int // of the widest cell so far in each column, in characters

	// cellStarts has the start of a cell's tag for each column, up to the value of its style.
	cellStarts []string
	column     int // of the cell that is being added
	breaks     int // the most line breaks in a cell of the row that is being added
}

func newBlock(columns int) *block {
	b := &block{widths: make([]int, columns)}
	for i := range columns {
		b.cellStarts = append(b.cellStarts, `<c r="`+columnLetters(i)+rowNumber+`" s="`)
	}
	return b
}

// columnLetters returns A for the column 0, and AA for 26.
func columnLetters(column int) (letters string) {
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		letters = string(rune('A'+(n-1)%26)) + letters
	}
	return letters
}

// Len implements format.Block.
func (b *block) Len() int { return len(b.ends) }

// addRow has addCell add each column's cell, if it has one, and return its width.
func (b *block) addRow(addCell func(column int) (width int, err error)) error {
	b.xml = append(b.xml, `<row r="`+rowNumber+`">`...)
	tagEnd := len(b.xml) - len(">")
	b.breaks = 0
	for i := range b.widths {
		b.column = i
		width, err := addCell(i)
		if err != nil {
			return err
		}
		b.widths[i] = max(b.widths[i], width)
	}
	if b.breaks > 0 { // LibreOffice would print the lines on top of the next row
		const lineHeight, maxHeight = 15, 409
		height := fmt.Appendf(nil, ` ht="%d" customHeight="1"`, min((b.breaks+1)*lineHeight, maxHeight))
		b.xml = slices.Insert(b.xml, tagEnd, height...)
	}
	b.xml = append(b.xml, "</row>"...)
	b.ends = append(b.ends, len(b.xml))
	return nil
}

// startCell adds a cell's tag up to the end of its style, and then more XML.
func (b *block) startCell(s style, then string) {
	b.xml = append(b.xml, b.cellStarts[b.column]...)
	b.xml = textcodec.AppendInt(b.xml, int64(s))
	b.xml = append(b.xml, then...)
}

const startValue, endValue = `"><v>`, "</v></c>"

// appendNumbered appends a block's row with its number filled in.
func appendNumbered(dst, row []byte, number int64) []byte {
	var buf [32]byte
	digits := textcodec.AppendInt(buf[:0], number)
	for {
		i := bytes.IndexByte(row, rowNumber[0])
		if i < 0 {
			return append(dst, row...)
		}
		dst = append(append(dst, row[:i]...), digits...)
		row = row[i+1:]
	}
}
