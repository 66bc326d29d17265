package aligned

import (
	"bytes"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

var newline = []byte{'\n'}

// A table is the format.File. It measures rows as they come, and holds their text until Close.
type table struct {
	w       io.Writer
	null    []byte
	columns []tableColumn

	held       []column.Row // each has many rows, end to end, so that growing copies little
	rows, size int
	text       []byte // printed from a binary value
}

type tableColumn struct {
	name  []byte
	width int
	// psql aligns a column by its type. That of Go values can change between rows, and then one text value
	// sends the column to the left.
	hasNumbers, hasText bool
}

func (t *table) Begin(_ string, columns []column.Column) error {
	t.columns = make([]tableColumn, len(columns))
	for i := range columns {
		c := &t.columns[i]
		c.name = []byte(columns[i].Header())
		c.widen(c.name)
	}
	return nil
}

func (t *table) Write(block format.Block) error {
	e, _ := block.(*encoder)
	batch := e.batch
	e.batch = nil
	return batch.Each(len(e.columns), func(values [][]byte) error {
		if len(t.held) == 0 || len(t.held[len(t.held)-1]) >= format.BlockSize {
			t.held = append(t.held, make(column.Row, 0, format.BlockSize+format.BlockSize/8))
		}
		for i, value := range values {
			if err := t.add(&t.columns[i], &e.columns[i], value); err != nil {
				return err
			}
		}
		t.rows++
		return nil
	})
}

// add holds the text of one value, and makes room for it in its column.
func (t *table) add(c *tableColumn, from *column.Column, value []byte) (err error) {
	const xid8OID, oid8OID = 5069, 6437
	if typ := from.Type; typ.IsNumber() || typ == column.Money || typ.OID == xid8OID || typ.OID == oid8OID {
		c.hasNumbers = true
	} else if value != nil {
		c.hasText = true
	}
	if value == nil {
		value = t.null
	} else if from.Binary && len(value) <= maxSize {
		t.text, err = from.Append(t.text[:0], value)
		if err != nil {
			return fmt.Errorf("column %q: %w", from.Name, err)
		}
		value = t.text
	}
	const leastPadding = 2
	if len(value) > maxSize-t.size {
		return errTooLarge
	}
	last := &t.held[len(t.held)-1]
	*last = last.Append(value)
	t.size += len(value) + leastPadding
	c.widen(value)
	return nil
}

// Close makes a trial run to find the size, so that a table that is too large writes nothing.
func (t *table) Close(end format.End) error {
	size := 0
	err := t.print(format.WriterFunc(func(p []byte) (int, error) {
		size += len(p)
		if size > maxSize {
			return 0, errTooLarge
		}
		return len(p), nil
	}), end)
	if err != nil {
		return err
	}
	return t.print(t.w, end)
}

func (c *tableColumn) widen(text []byte) {
	for line := range bytes.SplitSeq(text, newline) {
		c.width = max(c.width, showLine(nil, line))
	}
}

func (c *tableColumn) alignsRight() bool { return c.hasNumbers && !c.hasText }
