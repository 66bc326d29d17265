package column

import "fmt"

// A Column is one column of a result.
type Column struct {
	Name string
	Encoder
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

// A Batch is some rows of wire values, on their way from a source to a format.
type Batch struct {
	// Cells has the values of one row after another. NULL is nil.
	Cells [][]byte
	Rows  int
	// LastIsLarge says that the last row has more than LargeRow bytes, so it should not be copied whole.
	LastIsLarge bool
}

const (
	// LargeRow is the size from which a row is written in pieces.
	LargeRow = 256 << 10
	// BatchCells is the number of cells at which a source ends a batch, so that it stays in the processor's cache.
	BatchCells = 2048
)

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	if b.LastIsLarge {
		clear(b.Cells) // so that the large row's memory can be collected
	}
	*b = Batch{Cells: b.Cells[:0]}
}

// Full reports whether a source should end the batch.
func (b *Batch) Full() bool { return max(len(b.Cells), b.Rows) >= BatchCells || b.LastIsLarge }
