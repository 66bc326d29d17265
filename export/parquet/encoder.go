package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// blockBytes is how much an encoder gathers before it passes its rows on.
const blockBytes = 128 << 10

// A block is the format.Block: the rows of an encoder that no file has taken yet.
type block struct {
	vectors []vector
	sizes   []int // what each row adds to the vectors
}

// Len implements format.Block.
func (b *block) Len() int { return len(b.sizes) }

// An encoder turns rows into a vector for each column.
type encoder struct {
	out     *format.Output
	columns []columnEncoder
	vectors []vector
	sizes   []int // what each row has added to the vectors
	size    int   // their sum
	block   block
	scratch column.Scratch // for values that must be unescaped or parsed first
}

// A columnEncoder appends one column's wire values to its vector.
type columnEncoder struct {
	*vector
	layout
	column *column.Column
	// schemaType is the type that the column had when its layout was chosen.
	schemaType *column.Type
	// elements has the wire encoder for the elements of each list, from the outermost.
	elements []column.Encoder
	scratch  *column.Scratch

	// add appends a value that is not NULL, with its levels. It is one of the methods, chosen for each batch.
	add func(c *columnEncoder, raw []byte) error
}

// NewEncoder implements format.Format.
func (f *parquetFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	e := &encoder{out: out, columns: make([]columnEncoder, len(columns)), vectors: make([]vector, len(columns))}
	for i := range columns {
		c := &columns[i]
		l := f.layoutOf(c)
		e.columns[i] = columnEncoder{vector: &e.vectors[i], layout: l, column: c, schemaType: c.Type, scratch: &e.scratch}
		if l.leaf == stringLeaf && c.Type.Scalar() == column.Numeric && f.isTyped(c.Name) {
			f.numericStrings.add(out.Table, c.Name)
		}
	}
	return e
}

func (e *encoder) Encode(batch *column.Batch) error {
	for i := range e.columns {
		e.columns[i].chooseAdd()
	}
	var row int64
	return batch.Each(len(e.columns), func(values [][]byte) error {
		if failed, err := e.addRow(values); err != nil {
			err = fmt.Errorf("%w: name the column in --as-text or Options.AsText, to write it as text", err)
			return &format.ValueError{Row: row, Column: failed.Name, Err: err}
		}
		row++
		if e.size < blockBytes && len(e.sizes) < blockBytes { // rows of no columns have no size
			return nil
		}
		return e.flush()
	})
}

func (e *encoder) Close() error { return e.flush() }

// addRow returns the column of the value that it could not add, if any.
func (e *encoder) addRow(values [][]byte) (failed *column.Column, _ error) {
	e.scratch.Reset()
	size := 0
	for i, raw := range values {
		c := &e.columns[i]
		if raw == nil {
			c.addLevels(0, 0)
		} else if err := c.add(c, raw); err != nil {
			return c.column, err
		}
		size += c.vector.size()
	}
	e.sizes = append(e.sizes, size-e.size)
	e.size = size
	return nil, nil
}

func (e *encoder) flush() error {
	e.block.vectors = append(e.block.vectors[:0], e.vectors...)
	e.block.sizes = e.sizes
	err := e.out.Write(&e.block)
	clear(e.block.vectors) // so that a large row can be collected
	resetVectors(e.vectors)
	e.sizes = e.sizes[:0]
	e.size = 0
	return err
}

// chooseAdd goes by the column as it is now, since its type and its wire format can change between batches.
func (c *columnEncoder) chooseAdd() {
	wire := &c.column.Encoder
	switch {
	case wire.Type != c.schemaType && c.layout != layout{leaf: stringLeaf}:
		c.add = (*columnEncoder).refuse
	case c.lists > 0:
		c.add = (*columnEncoder).addArray
		c.elements = c.elements[:0]
		element := *wire
		for range c.lists {
			element.Type = element.Type.Elem
			c.elements = append(c.elements, element)
		}
	case wire.Binary && c.wireSize > 0:
		c.add = (*columnEncoder).addFixedSize
	default:
		c.add = (*columnEncoder).addScalar
	}
}

func (c *columnEncoder) refuse([]byte) error {
	if c.column.Type == column.String {
		return errors.New("the value is a string, and a Parquet column cannot mix types")
	}
	return fmt.Errorf("the value is of type %s, and a Parquet column cannot mix types", c.column.Type)
}

// addFixedSize is addScalar for the commonest values, with fewer checks.
func (c *columnEncoder) addFixedSize(raw []byte) (err error) {
	if len(raw) != c.wireSize {
		return c.addScalar(raw)
	}
	c.definitions = append(c.definitions, 1)
	c.values, err = c.fromBinary(c.values, raw)
	return err
}

func (c *columnEncoder) addScalar(raw []byte) error {
	c.definitions = append(c.definitions, 1)
	return c.addValue(&c.column.Encoder, raw)
}

func (c *columnEncoder) addArray(raw []byte) error {
	// A large array would otherwise be copied many times as the vector grows. Most elements are no larger than on the wire.
	c.values = slices.Grow(c.values, len(raw))
	return c.addList(&c.column.Encoder, raw, 0, 0)
}

// addList adds an array that is not NULL, and that stands inside depth lists. repetition is the level of its start.
func (c *columnEncoder) addList(wire *column.Encoder, raw []byte, depth, repetition byte) error {
	elementWire := &c.elements[depth]
	present := 2*depth + 1 // the definition level of the list itself
	before := len(c.definitions)
	err := wire.EachElement(c.scratch, raw, func(element []byte) error {
		level := repetition
		repetition = depth + 1
		switch {
		case element == nil:
			c.addLevels(present+1, level)
			return nil
		case int(depth)+1 < c.lists:
			return c.addList(elementWire, element, depth+1, level)
		}
		c.addLevels(present+2, level)
		return c.addValue(elementWire, element)
	})
	if len(c.definitions) == before { // the list is empty
		c.addLevels(present, repetition)
	}
	return err
}

func (c *columnEncoder) addLevels(definition, repetition byte) {
	c.definitions = append(c.definitions, definition)
	if c.lists > 0 {
		c.repetitions = append(c.repetitions, repetition)
	}
}

// addValue adds a value of the leaf's type, in either wire format, without its levels.
func (c *columnEncoder) addValue(wire *column.Encoder, raw []byte) (err error) {
	switch {
	case c.fromBinary != nil:
		raw, err = wire.ToBinary(c.scratch, raw)
		if err != nil {
			return err
		}
		if c.wireSize > 0 && len(raw) != c.wireSize {
			return fmt.Errorf("a binary %s cannot be %d bytes long", wire.Type, len(raw))
		}
		c.values, err = c.fromBinary(c.values, raw)
	case c.decimal != nil:
		_, raw, err = wire.Cell(c.scratch, raw)
		if err != nil {
			return err
		}
		c.values, err = c.decimal.append(c.values, raw)
	case wire.Binary:
		start := len(c.values)
		c.values, err = wire.Append(le.AppendUint32(c.values, 0), raw)
		le.PutUint32(c.values[start:], uint32(len(c.values)-start-lengthSize))
	default:
		c.values, err = appendBytes(c.values, raw)
	}
	return err
}
