package column

import (
	"fmt"
	"slices"
)

// A Column is one column of a result.
type Column struct {
	Name string
	Encoder
	// Modifier is the server's type modifier, which for an array is that of its elements. It is negative for none.
	Modifier int32
	// TypeName is the type as SQL spells it, such as numeric(10,2). It is "" unless the query asked for it, and the
	// driver tells it.
	TypeName string
	// AsText says that a format with types of its own is to write the column's text all the same.
	AsText bool
	// ZoneName names the zone in which the column's instants are printed. It is "" if that is not known.
	ZoneName string

	header *string // nil unless Rename has been called
}

// Header returns the column's name in the output. Options and errors go by Name.
func (c *Column) Header() string {
	if c.header != nil {
		return *c.header
	}
	return c.Name
}

// Rename sets what Header returns.
func (c *Column) Rename(header string) { c.header = &header }

// PrecisionScale returns what a numeric, or an array of them, was declared with. The scale can be negative.
func (c *Column) PrecisionScale() (precision, scale int, ok bool) {
	// After a header of 4 come 16 bits of precision, and 16 of which the low 11 are the scale with its sign.
	packed := c.Modifier - 4
	return int(packed >> 16), int(packed << 21 >> 21), packed >= 0 && (c.Type == Numeric || c.Type.Class == Array && c.Type.Elem == Numeric)
}

// Failed returns an export's error for a value of the column that could not be printed.
func (c *Column) Failed(err error) error { return fmt.Errorf("export: column %q: %w", c.Name, err) }

// Names returns the names of the columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return names
}

// A Batch is some rows, on their way from a source to a format.
type Batch struct {
	Rows []Row
	// Large, if not nil, has the values of one more row, of over LargeRow bytes, which should not be copied whole.
	Large [][]byte

	copies Row      // the rows that a source has made, one after another
	values [][]byte // what Each last passed on
}

const (
	// LargeRow is the size from which a row is written in pieces.
	LargeRow = 256 << 10
	// BatchRows and batchBytes are where a source ends a batch, so that it stays in the processor's cache.
	BatchRows  = 512
	batchBytes = 32 << 10
)

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Rows = b.Rows[:0]
	b.Large = nil
	b.copies = b.copies[:0]
}

// Len returns the number of rows.
func (b *Batch) Len() int {
	if b.Large != nil {
		return len(b.Rows) + 1
	}
	return len(b.Rows)
}

// Full reports whether a source should end the batch.
func (b *Batch) Full() bool {
	return len(b.Rows) >= BatchRows || len(b.copies) >= batchBytes || b.Large != nil
}

// Add adds a row to a batch that is not Full. It copies the values unless they make a large row, which the caller
// must then leave unchanged until Reset.
func (b *Batch) Add(values [][]byte) {
	row := b.Buffer()
	for _, value := range values {
		if !b.Fits(row, len(value)) {
			b.Large = slices.Clone(values)
			return
		}
		row = row.Append(value)
	}
	b.Keep(row)
}

// Buffer returns the memory to which a source that makes its own rows appends the next, and then passes to Keep.
func (b *Batch) Buffer() Row { return b.copies }

// Fits reports whether the row that is being appended to Buffer can take a value of this size without becoming large.
func (b *Batch) Fits(grown Row, size int) bool { return size <= LargeRow-(len(grown)-len(b.copies)) }

// Keep adds the row that was appended to Buffer.
func (b *Batch) Keep(grown Row) {
	b.Rows = append(b.Rows, grown[len(b.copies):])
	b.copies = grown
}

// Each passes the values of each row to visit, until that fails. The rows have width columns.
func (b *Batch) Each(width int, visit func(values [][]byte) error) error {
	b.values = slices.Grow(b.values[:0], width)[:width]
	for _, row := range b.Rows {
		if err := row.Split(b.values); err != nil {
			return err
		}
		if err := visit(b.values); err != nil {
			return err
		}
	}
	if b.Large == nil {
		return nil
	}
	return visit(b.Large)
}
