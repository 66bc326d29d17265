package pgtext

import "database/sql/driver"

// A byteBoxer puts cells into interfaces as bytes that last until the column's next value, without allocating.
type byteBoxer struct {
	columns []byteBoxes
}

// box returns the cell of column i as a []byte in an interface.
func (b *byteBoxer) box(i int, cell []byte) driver.Value {
	if len(cell) > maxBoxedLength {
		return cell
	}
	box, buf := b.reserve(i, len(cell))
	copy(buf, cell)
	return box
}

// boxString is box for a cell that the driver has given as a string.
func (b *byteBoxer) boxString(i int, cell string) driver.Value {
	if len(cell) > maxBoxedLength {
		return []byte(cell)
	}
	box, buf := b.reserve(i, len(cell))
	copy(buf, cell)
	return box
}

// reserve returns an interface that holds n bytes for column i, and the buffer to copy them to.
func (b *byteBoxer) reserve(i, n int) (box driver.Value, buf []byte) {
	for len(b.columns) <= i {
		b.columns = append(b.columns, byteBoxes{})
	}
	boxes := &b.columns[i]
	box = boxes.ofLength(n)
	return box, boxes.buf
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
