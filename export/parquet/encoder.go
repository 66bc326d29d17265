package parquet

import (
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

// NewEncoder implements format.Format.
func (f *parquetFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	e := &encoder{out: out, columns: make([]columnEncoder, len(columns)), vectors: make([]vector, len(columns))}
	for i := range columns {
		c := &columns[i]
		l := f.layoutOf(c)
		e.columns[i] = columnEncoder{vector: &e.vectors[i], layout: l, column: c, schemaType: c.Type, scratch: &e.scratch}
		if l.leaf == stringLeaf && c.Type.Scalar() == column.Numeric && !c.AsText {
			f.noteNumericString(out.Table, c.Name)
		}
	}
	return e
}

func (e *encoder) Encode(batch *column.Batch) error {
	for i := range e.columns {
		e.columns[i].chooseMethod()
	}
	for i, row := range batch.Rows {
		if err := e.addRow(i, row); err != nil {
			return err
		}
	}
	if batch.Large != nil {
		return e.addLargeRow(len(batch.Rows), batch.Large)
	}
	return nil
}

func (e *encoder) Close() error { return e.flush() }

// addRow adds the row that has this index in its batch. It is addLargeRow with short cuts for the commonest values.
func (e *encoder) addRow(index int, row column.Row) error {
	size := 0
	for i := range e.columns {
		c := &e.columns[i]
		var raw []byte
		raw, row = row.Cut()
		before := len(c.values)
		var err error
		switch {
		case raw == nil && c.lists == 0:
			c.definitions = append(c.definitions, 0)
			size++
			continue
		case c.method == copy32 && len(raw) == 4:
			c.values = le.AppendUint32(c.values, be.Uint32(raw))
		case c.method == copy64 && len(raw) == 8:
			c.values = le.AppendUint64(c.values, be.Uint64(raw))
		case c.method == copyText:
			c.values = append(le.AppendUint32(c.values, uint32(len(raw))), raw...)
		case c.method == convertBinary && len(raw) == c.wireSize:
			c.values, err = c.fromBinary(c.values, raw)
		case c.method == convertDecimal:
			err = c.addDecimal(&c.column.Encoder, raw)
		case c.method == parseBool && len(raw) == 1 && booleanOf[raw[0]] != 0:
			c.values = append(c.values, booleanOf[raw[0]]-1)
		default:
			added, err := c.add(raw)
			if err != nil {
				return c.valueError(index, err)
			}
			size += added
			continue
		}
		if err != nil {
			return c.valueError(index, err)
		}
		c.definitions = append(c.definitions, 1)
		size += 1 + len(c.values) - before
	}
	if len(row) > 0 {
		return column.ErrMalformedRow
	}
	return e.endRow(size)
}

// booleanOf maps the text of a boolean to its value plus 1, and any other byte to 0. A table is quicker than a branch,
// which the processor would often guess wrongly.
var booleanOf = [256]byte{'f': 1, 't': 2}

func (e *encoder) addLargeRow(index int, values [][]byte) error {
	size := 0
	for i, raw := range values {
		c := &e.columns[i]
		added, err := c.add(raw)
		if err != nil {
			return c.valueError(index, err)
		}
		size += added
	}
	return e.endRow(size)
}

// endRow counts a row that has added so many bytes to the vectors.
func (e *encoder) endRow(size int) error {
	e.scratch.Reset()
	e.sizes = append(e.sizes, size)
	e.size += size
	if e.size < blockBytes && len(e.sizes) < blockBytes { // rows of no columns have no size
		return nil
	}
	return e.flush()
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
