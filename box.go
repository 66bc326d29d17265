package pgtext

import (
	"bytes"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// A boxer puts cells into driver.Values with as few allocations as that allows.
type boxer struct {
	joined  []byte // the row's short texts
	lengths []int  // their lengths by column, or 0
	columns []byteBoxes
}

// Short texts of a row share one string, up to these sizes. They bound what a value that is kept keeps alive.
const (
	maxShortText  = 64
	maxJoinedText = 512
)

func (b *boxer) fillStrings(dest []driver.Value, source backend.Rows) error {
	if b.lengths == nil {
		b.lengths = make([]int, len(dest))
	}
	b.joined = b.joined[:0]
	for i := range dest {
		cell, err := source.Cell(i)
		if err != nil {
			return err
		}
		b.lengths[i] = 0
		if n := len(cell.Bytes); cell.Form == column.Text && 1 < n && n <= maxShortText && len(b.joined) < maxJoinedText {
			b.joined, b.lengths[i] = append(b.joined, cell.Bytes...), n
		} else {
			dest[i] = ownValue(cell)
		}
	}
	joined := string(b.joined)
	for i, n := range b.lengths {
		if n > 0 {
			dest[i], joined = joined[:n], joined[n:]
		}
	}
	return nil
}

// ownValue returns text as a string, and a bytea as bytes that last as long as the bare driver's.
func ownValue(cell column.Cell) driver.Value {
	switch {
	case cell.Form == column.Text:
		return string(cell.Bytes)
	case cell.Form == column.Blob && cell.Value == nil:
		return bytes.Clone(cell.Bytes)
	}
	return cell.Value
}

func (b *boxer) fillBytes(dest []driver.Value, source backend.Rows) error {
	for i := range dest {
		cell, err := source.Cell(i)
		if err != nil {
			return err
		}
		dest[i] = b.byteValue(i, cell)
	}
	return nil
}

// byteValue returns text and byteas as bytes that last until column i's next value.
func (b *boxer) byteValue(i int, cell column.Cell) driver.Value {
	if cell.Form == column.Null || cell.Form == column.Opaque {
		return cell.Value
	}
	for len(b.columns) <= i {
		b.columns = append(b.columns, byteBoxes{})
	}
	text, _ := cell.Value.(string)
	n := len(text) + len(cell.Bytes) // one of the two is empty
	if n > maxBoxedLength {
		if cell.Form == column.String {
			return []byte(text)
		}
		return cell.Bytes
	}
	boxes := &b.columns[i]
	box := boxes.ofLength(n)
	copy(boxes.buf, text)
	copy(boxes.buf, cell.Bytes)
	return box
}

// byteBoxes avoids the allocation that putting a slice into an interface costs.
// It keeps one boxed slice for each length, all over the same buffer.
type byteBoxes struct {
	buf   []byte
	short []driver.Value // by length
	long  map[int]driver.Value
}

const (
	shortBoxes     = 256
	maxBoxedLength = 64 << 10
)

func (b *byteBoxes) ofLength(n int) driver.Value {
	if n >= len(b.buf) {
		size := max(32, 2*n)
		*b = byteBoxes{buf: make([]byte, size), short: make([]driver.Value, min(size, shortBoxes))}
	}
	if n < len(b.short) {
		if b.short[n] == nil {
			b.short[n] = b.buf[:n:n]
		}
		return b.short[n]
	}
	if b.long == nil {
		b.long = map[int]driver.Value{}
	}
	box, ok := b.long[n]
	if !ok {
		box = b.buf[:n:n]
		b.long[n] = box
	}
	return box
}
