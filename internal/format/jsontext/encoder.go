package jsontext

import (
	"io"
	"math"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// rowSeparator starts every row of an array, since an encoder cannot know which row will be a file's first.
const rowSeparator = ",\n"

// An encoder turns the rows of one result into objects.
type encoder struct {
	members []*member
	end     literal // what follows the last value
}

// A member is what is decided once for each result about a column.
type member struct {
	*column.Column
	key         literal // with all that stands between the value before it and its own
	appendValue column.AppendFunc
}

// NewEncoder implements format.Format.
func (l layout) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	start, end := "{", "}\n"
	if l.array {
		start, end = rowSeparator+"{", "}"
	}
	if len(columns) == 0 {
		end = start + end
	}
	e := &encoder{members: make([]*member, len(columns)), end: newLiteral([]byte(end))}
	for i := range columns {
		c := &columns[i]
		key, _ := column.AppendJSONString([]byte(start), c.Header()) // the export has refused a name that is not UTF-8
		e.members[i] = &member{c, newLiteral(append(key, ':')), c.JSONFunc(l.numbersAsStrings)}
		start = ","
	}
	return format.NewStreamEncoder(e, out)
}

// NewFile implements format.Format. An array's opening bracket takes the place of its first row's comma.
func (l layout) NewFile(w io.Writer, limit format.Limit) format.File {
	return format.NewStreamFile(w, limit, func([]column.Column) (frame format.Frame) {
		if l.array {
			frame = format.Frame{Head: "[", Skip: 1, Tail: "\n]\n", Empty: "[]\n"}
		}
		return frame
	})
}

// AppendRow implements format.RowEncoder.
func (e *encoder) AppendRow(dst []byte, row column.Row) (_ []byte, err error) {
	var raw []byte
	for _, m := range e.members {
		dst = m.key.appendTo(dst)
		raw, row = row.Cut()
		if raw == nil {
			dst = append(dst, "null"...)
			continue
		}
		dst, err = m.appendValue(&m.Encoder, dst, raw)
		if err != nil {
			return dst, m.Failed(err)
		}
	}
	if len(row) > 0 {
		return dst, column.ErrMalformedRow
	}
	return e.end.appendTo(dst), nil
}

// WriteRow implements format.RowEncoder.
func (e *encoder) WriteRow(w io.Writer, row [][]byte) error {
	out := column.PieceWriter{W: w}
	for i, raw := range row {
		m := e.members[i]
		out.Buf = m.key.appendTo(out.Buf)
		if raw == nil {
			out.Buf = append(out.Buf, "null"...)
		} else if err := out.Append(m.appendValue, &m.Encoder, raw); err != nil {
			return m.Failed(err)
		}
	}
	out.Buf = e.end.appendTo(out.Buf)
	return out.Flush()
}

// A literal is text that every row repeats. A short one is copied as two blocks of fixed size, which is faster
// than a call to copy.
type literal struct {
	text   []byte
	blocks [2][16]byte
	// room is the spare capacity that dst needs for the blocks. For a text that they cannot hold, it is more than any has.
	room int
}

func newLiteral(text []byte) literal {
	l := literal{text: text, room: 32}
	if len(text) > l.room {
		l.room = math.MaxInt
	}
	n := copy(l.blocks[0][:], text)
	copy(l.blocks[1][:], text[n:])
	return l
}

func (l *literal) appendTo(dst []byte) []byte {
	if cap(dst)-len(dst) < l.room {
		return append(dst, l.text...)
	}
	out := (*[32]byte)(dst[len(dst) : len(dst)+32])
	*(*[16]byte)(out[:]) = l.blocks[0]
	*(*[16]byte)(out[16:]) = l.blocks[1]
	return dst[:len(dst)+len(l.text)]
}
