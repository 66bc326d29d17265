package pgtext

import (
	"bytes"
	"database/sql/driver"
	"reflect"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// Putting a string or a slice into an interface such as driver.Value, which is called boxing, allocates.
// A boxer does it for a row's cells with as few allocations as it can.
type boxer struct {
	columns []byteBoxes

	// Short texts wait here, to be boxed together.
	waiting int
	joined  []byte
	texts   [groupSize]struct{ column, length int }
}

// The texts of a group share memory, so an application that keeps one keeps them all. These bound how much that is.
const (
	groupSize    = 8
	maxShortText = 64
)

// fillStrings fills dest with the current row, as strings that the application may keep.
func (r *rows) fillStrings(dest []driver.Value) (err error) {
	b, source := &r.boxer, r.source
	for i := range dest {
		form, text := column.AsIs, []byte(nil)
		if r.converts(i) {
			form, text, err = source.Text(i)
		}
		if err == nil && form == column.Text && len(text) <= maxShortText {
			b.joined = append(b.joined, text...)
			b.texts[b.waiting].column, b.texts[b.waiting].length = i, len(text)
			if b.waiting++; b.waiting == groupSize {
				b.boxGroup(dest)
			}
		} else if err == nil {
			dest[i], err = ownValue(source, i, form, text)
		}
		if err != nil {
			return err
		}
	}
	b.boxGroup(dest)
	return nil
}

// boxGroup makes two allocations in place of two for each text. The texts are parts of one string. And an array in
// an interface cannot change, so reflect hands out its elements as interfaces without copying them.
func (b *boxer) boxGroup(dest []driver.Value) {
	texts, joined := b.texts[:b.waiting], string(b.joined)
	b.waiting, b.joined = 0, b.joined[:0]
	var group [groupSize]string
	for n, t := range texts {
		group[n], joined = joined[:t.length], joined[t.length:]
	}
	if len(texts) <= 2 { // too few to pay for the array
		for n, t := range texts {
			dest[t.column] = group[n]
		}
		return
	}
	boxed := reflect.ValueOf(group)
	for n, t := range texts {
		dest[t.column] = boxed.Index(n).Interface()
	}
}

// ownValue returns the cell of column i as a value that the application may keep: text as a string.
func ownValue(source backend.Rows, i int, form column.Form, cell []byte) (driver.Value, error) {
	switch form {
	case column.Null:
		return nil, nil
	case column.Text:
		return string(cell), nil
	case column.Blob:
		return bytes.Clone(cell), nil
	}
	return source.Value(i)
}

// fillBytes fills dest with the current row, as bytes that last until the next row.
func (r *rows) fillBytes(dest []driver.Value) (err error) {
	for i := 0; i < len(dest) && err == nil; i++ {
		if !r.converts(i) {
			dest[i], err = r.source.Value(i)
			continue
		}
		form, cell, textErr := r.source.Text(i)
		if textErr != nil {
			return textErr
		}
		dest[i], err = r.boxer.byteValue(r.source, i, form, cell)
	}
	return err
}

// byteValue returns the cell of column i as bytes that last until that column's next value.
func (b *boxer) byteValue(source backend.Rows, i int, form column.Form, cell []byte) (driver.Value, error) {
	var text string
	if form != column.Text && form != column.Blob {
		value, err := ownValue(source, i, form, cell)
		var ok bool
		if text, ok = value.(string); !ok {
			return value, err
		}
	}
	n := len(text) + len(cell) // one of the two is empty
	if n > maxBoxedLength {
		if form == column.AsIs {
			return []byte(text), nil
		}
		return cell, nil
	}
	for len(b.columns) <= i {
		b.columns = append(b.columns, byteBoxes{})
	}
	boxes := &b.columns[i]
	box := boxes.ofLength(n)
	copy(boxes.buf, text)
	copy(boxes.buf, cell)
	return box, nil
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
