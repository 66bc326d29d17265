package parquet

import (
	"fmt"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// An encoder turns each batch of rows into columns of Parquet's values. It is its own format.Block.
//
// A value has two levels, which say where it stands. The definition level counts how much of the path to it is there:
// 1 for a column that is not NULL, and for each list 1 if it is not empty and 1 if the element is not NULL. The
// repetition level is 0 for the first value of a row, and otherwise the depth of the list that the value continues.
type encoder struct {
	out     *format.Output
	columns []columnEncoder
	scratch column.Scratch // the bytes of the values that do not lie in the batch

	sizes []int // for each row, the most bytes that it takes before compression
	size  int   // of the row that is being added
	next  int   // the first of sizes that no file has taken
}

type columnEncoder struct {
	*column.Column
	leaf
	// elements has the wire encoder for the elements of each list, from the outermost.
	elements []column.Encoder
	// valueSize is the most that a value takes with its levels, apart from the bytes of one whose length varies.
	valueSize int

	values []parquetgo.Value
	next   int // the first value that no file has taken
}

// NewEncoder implements format.Format.
func (f parquetFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	e := &encoder{out: out, columns: make([]columnEncoder, len(columns))}
	for i := range columns {
		c := &e.columns[i]
		leaf, lists := f.layoutOf(&columns[i])
		c.Column, c.leaf = &columns[i], leaf
		for wire := c.Encoder; len(c.elements) < lists; c.elements = append(c.elements, wire) {
			wire.Type = wire.Type.Elem
		}
		size := 4 // of the length
		if c.node.Type().Kind() != parquetgo.ByteArray {
			size = c.node.Type().EstimateSize(1)
		}
		c.valueSize = size + 1 + 2*lists
	}
	return e
}

func (e *encoder) Encode(batch *column.Batch) error {
	e.scratch.Reset()
	e.sizes, e.next = e.sizes[:0], 0
	for i := range e.columns {
		c := &e.columns[i]
		if c.values, c.next = c.values[:0], 0; cap(c.values) > 64*column.BatchRows { // after a large array
			c.values = nil
		}
	}
	if err := batch.Each(len(e.columns), e.addRow); err != nil {
		return err
	}
	return e.out.Write(e)
}

func (e *encoder) Close() error { return nil }

func (e *encoder) addRow(row [][]byte) error {
	e.size = 0
	for i, raw := range row {
		c := &e.columns[i]
		if err := e.add(c, &c.Encoder, raw, 0, 0); err != nil {
			err = fmt.Errorf("%w: name the column in --as-text or Options.AsText, to write it as text", err)
			return &format.ValueError{Row: int64(len(e.sizes)), Column: c.Name, Err: err}
		}
	}
	e.sizes = append(e.sizes, e.size)
	return nil
}

// add adds a wire value that stands inside depth lists.
func (e *encoder) add(c *columnEncoder, wire *column.Encoder, raw []byte, depth, repetition int) (err error) {
	isList := depth < len(c.elements)
	if isList && raw != nil {
		if empty, err := e.addElements(c, wire, raw, depth, repetition); err != nil || !empty {
			return err
		}
	}
	c.values = append(c.values, parquetgo.Value{})
	v, definition := &c.values[len(c.values)-1], 2*depth+1
	switch {
	case raw == nil:
		definition--
	case isList: // which is empty
	case wire.Binary && len(raw) == c.wireSize && len(raw) > 0:
		err = c.fromBinary(v, raw)
	case c.fromBinary != nil:
		err = e.setFromBinary(v, c, wire, raw)
	default:
		err = e.setFromText(v, c, wire, raw)
	}
	v.SetRepetitionLevel(repetition)
	v.SetDefinitionLevel(definition)
	e.size += c.valueSize
	return err
}

func (e *encoder) addElements(c *columnEncoder, wire *column.Encoder, raw []byte, depth, repetition int) (empty bool, err error) {
	before := len(c.values)
	err = wire.EachElement(&e.scratch, raw, func(element []byte) error {
		err := e.add(c, &c.elements[depth], element, depth+1, repetition)
		repetition = depth + 1
		return err
	})
	return len(c.values) == before, err
}

// setFromBinary is for a value that has come as text, or whose length is not the usual one.
func (e *encoder) setFromBinary(v *parquetgo.Value, c *columnEncoder, wire *column.Encoder, raw []byte) error {
	raw, err := wire.ToBinary(&e.scratch, raw)
	switch {
	case err != nil:
		return err
	case c.wireSize == 0:
		e.size += len(raw)
	case len(raw) != c.wireSize:
		return fmt.Errorf("a binary %s cannot be %d bytes long", wire.Type, len(raw))
	}
	return c.fromBinary(v, raw)
}

func (e *encoder) setFromText(v *parquetgo.Value, c *columnEncoder, wire *column.Encoder, raw []byte) error {
	if wire.Binary {
		grown, err := wire.Append(e.scratch.Buffer(), raw)
		if err != nil {
			return err
		}
		raw = e.scratch.Keep(grown)
	}
	if c.decimal != nil {
		return c.decimal.set(v, &e.scratch, raw)
	}
	e.size += len(raw)
	return setBytes(v, raw)
}

// Len implements format.Block.
func (e *encoder) Len() int { return len(e.sizes) - e.next }

// take returns the values of the next rows.
func (c *columnEncoder) take(rows int) []parquetgo.Value {
	start := c.next
	if len(c.elements) == 0 {
		c.next += rows
		return c.values[start:c.next]
	}
	for ; c.next < len(c.values); c.next++ {
		if c.values[c.next].RepetitionLevel() == 0 {
			if rows--; rows < 0 {
				break
			}
		}
	}
	return c.values[start:c.next]
}
