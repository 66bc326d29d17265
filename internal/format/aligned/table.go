package aligned

import (
	"bytes"

	"github.com/pgtext/pgtext/internal/format/cells"
)

var newline = []byte{'\n'}

// A table is the layout that the rows so far need.
type table struct {
	columns []tableColumn
	null    []byte
	rows    int
}

type tableColumn struct {
	name  []byte
	width int
	// psql aligns a column by its type. Go values can change theirs between rows, and then any text decides.
	hasNumbers, hasText bool
}

func newTable(names []string, null string) *table {
	t := &table{columns: make([]tableColumn, len(names)), null: []byte(null)}
	for i, name := range names {
		c := &t.columns[i]
		c.name = []byte(name)
		c.widen(c.name)
	}
	return t
}

// measure makes room for a row.
func (t *table) measure(row []cells.Cell) error {
	for i, cell := range row {
		if cell.TooLong {
			return errTooLarge
		}
		c := &t.columns[i]
		c.widen(t.text(cell))
		if cell.Kind == cells.Number || cell.Kind == cells.Money {
			c.hasNumbers = true
		} else if !cell.Null {
			c.hasText = true
		}
	}
	t.rows++
	return nil
}

func (t *table) text(cell cells.Cell) []byte {
	if cell.Null {
		return t.null
	}
	return cell.Text
}

func (c *tableColumn) widen(text []byte) {
	for line := range bytes.SplitSeq(text, newline) {
		c.width = max(c.width, showLine(nil, line))
	}
}

func (c *tableColumn) alignsRight() bool { return c.hasNumbers && !c.hasText }
