package column

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"time"
	"unicode/utf8"
)

// Values turns the Go values of a driver's rows into text.
type Values struct {
	// Columns and Raw describe the row that Copy has built, as if it had come over the wire.
	Columns []Column
	Raw     [][]byte

	named   []*Type // the type that the driver names for each column, or nil if it gives no name
	scratch Scratch
	batch   Batch
}

// NewValues prepares for columns of which typeName gives the driver's type name, or "" if it has none.
func NewValues(names []string, typeName func(i int) string) *Values {
	v := &Values{Columns: make([]Column, len(names)), Raw: make([][]byte, len(names)), named: make([]*Type, len(names))}
	for i := range names {
		name := typeName(i)
		v.Columns[i] = Column{Name: names[i], Encoder: Encoder{Type: TypeOfName(name), FromGoValue: true}, Modifier: -1}
		if name != "" {
			v.named[i] = v.Columns[i].Type
		}
	}
	return v
}

// Reset starts a new row.
func (v *Values) Reset() {
	v.scratch.Reset()
	v.batch.Reset() // so that a large row can be collected before the next is read
}

// TypeOf returns the type that the driver names for column i, or else the one that value stands for.
func (v *Values) TypeOf(i int, value driver.Value) *Type {
	if v.named[i] != nil {
		return v.named[i]
	}
	return TypeOfValue(value)
}

// Cell returns the cell for the value of column i. It may refer to the driver's memory.
func (v *Values) Cell(i int, value driver.Value) (Form, []byte) {
	e := &v.Columns[i]
	if v.named[i] == nil {
		e.Type = TypeOfValue(value)
	}
	var grown []byte
	switch x := value.(type) {
	case nil:
		return Null, nil
	case string:
		return AsIs, nil
	case []byte:
		if x == nil {
			x = []byte{}
		}
		if e.Type == Bytea {
			return Blob, x
		}
		return Text, x
	case time.Time:
		grown = appendGoTime(v.scratch.Buffer(), x, e.Type)
	default:
		var ok bool
		grown, ok = AppendValue(v.scratch.Buffer(), value, e.Type)
		if !ok {
			return AsIs, nil
		}
	}
	return Text, v.scratch.Keep(grown)
}

// Copy makes the value of column i part of Raw, in memory that is not the driver's.
func (v *Values) Copy(i int, value driver.Value) error {
	// Under a type name that PostgreSQL does not have, such as TINYINT, a number or a time is still one.
	if v.named[i] == Other {
		v.Columns[i].Type = Other
		if t := TypeOfValue(value); t != Bytea {
			v.Columns[i].Type = t
		}
	}
	form, cell := v.Cell(i, value)
	v.CopyCell(i, form, cell)
	if form == AsIs {
		text, ok := value.(string)
		if !ok {
			return fmt.Errorf("pgtext: a value of Go type %T has no PostgreSQL text", value)
		}
		v.Raw[i] = v.scratch.Keep(append(v.scratch.Buffer(), text...))
	}
	return nil
}

// CopyCell is Copy for a value that is a cell already.
func (v *Values) CopyCell(i int, form Form, cell []byte) {
	// Without a type name, bytes are a bytea only if they cannot be text: lib/pq has no name for an enum.
	e := &v.Columns[i]
	e.Binary = form == Blob && (v.named[i] != nil || !IsText(cell))
	if e.Binary {
		e.Type = Bytea
	}
	v.Raw[i] = nil
	if form != Null {
		v.Raw[i] = v.scratch.Keep(append(v.scratch.Buffer(), cell...))
	}
}

// Batch returns the row that Copy has built. It is a batch of its own, since the next row may change the Columns.
func (v *Values) Batch() *Batch {
	v.batch.Reset()
	v.batch.Add(v.Raw)
	return &v.batch
}

// IsText reports whether a UTF-8 database could hold b as text.
func IsText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// A Dest is a Scan destination that copies one column into Values.Raw.
type Dest struct {
	Values *Values
	Index  int
}

// Scan implements sql.Scanner.
func (d *Dest) Scan(src any) error { return d.Values.Copy(d.Index, src) }
