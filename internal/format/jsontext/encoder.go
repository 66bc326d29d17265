package jsontext

import (
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// rowSeparator starts every row of an array, since an encoder cannot know which row will be a file's first.
const rowSeparator = ",\n"

// An encoder turns the rows of one result into objects.
type encoder struct {
	members []member
	end     literal // what follows the last value
}

// A member is what is decided once for each result about a column.
type member struct {
	*column.Column
	key         literal // with all that stands between the value before it and its own
	appendValue column.AppendFunc
}

// NewEncoder implements format.Format.
func (l layout) NewEncoder(columns []column.Column) format.Encoder {
	start, end := "{", "}\n"
	if l.array {
		start, end = rowSeparator+"{", "}"
	}
	if len(columns) == 0 {
		end = start + end
	}
	e := &encoder{members: make([]member, len(columns)), end: newLiteral([]byte(end))}
	for i := range columns {
		c := &columns[i]
		key, _ := column.AppendJSONString([]byte(start), c.Name) // CheckColumns has refused what it would
		e.members[i] = member{c, newLiteral(append(key, ':')), c.JSONFunc(l.numbersAsStrings)}
		start = ","
	}
	return e
}

// AppendRow implements format.Encoder.
func (e *encoder) AppendRow(dst []byte, row [][]byte) (_ []byte, err error) {
	members := e.members[:len(row)]
	for i, raw := range row {
		m := &members[i]
		if dst = m.key.appendTo(dst); raw == nil {
			dst = append(dst, "null"...)
		} else if dst, err = m.appendValue(&m.Encoder, dst, raw); err != nil {
			return dst, m.Failed(err)
		}
	}
	return e.end.appendTo(dst), nil
}

// WriteRow implements format.Encoder.
func (e *encoder) WriteRow(w io.Writer, row [][]byte) error {
	out := column.PieceWriter{W: w}
	for i, raw := range row {
		m := &e.members[i]
		if out.Buf = m.key.appendTo(out.Buf); raw == nil {
			out.Buf = append(out.Buf, "null"...)
		} else if err := out.Append(m.appendValue, &m.Encoder, raw); err != nil {
			return m.Failed(err)
		}
	}
	out.Buf = e.end.appendTo(out.Buf)
	return out.Flush()
}

// A literal is text that every row repeats. A short one is copied as a block of fixed size, which takes no call.
type literal struct {
	text  []byte
	block [32]byte
}

func newLiteral(text []byte) literal {
	l := literal{text: text}
	copy(l.block[:], text)
	return l
}

func (l *literal) appendTo(dst []byte) []byte {
	room := dst[len(dst):cap(dst)]
	if len(room) < len(l.block) || len(l.text) > len(l.block) {
		return append(dst, l.text...)
	}
	block := l.block // through a variable, or the compiler calls memmove in case the two overlap
	*(*[len(l.block)]byte)(room) = block
	return dst[:len(dst)+len(l.text)]
}
