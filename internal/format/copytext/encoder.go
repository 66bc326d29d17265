package copytext

import (
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// An encoder turns the rows of one result into lines.
type encoder struct {
	*layout
	fields []field
	// first starts a linked list of the fields. AppendRow is faster with it than with an index, since it has fewer
	// registers to save around each call.
	first *field
	// restOfLineEnd is the end of a line without the byte that the last field writes. With LF alone it is empty.
	restOfLineEnd []byte
	// oneColumn says that each field is alone on its line, where COPY FROM would take \. for the end of the data.
	oneColumn bool

	text, edited []byte // a value on its way to the line
}

// A field is what is decided once for each result about a column.
type field struct {
	*column.Column
	forceQuote bool
	after      byte // the delimiter, or the first byte of the end of the line
	// appendValue appends a value that is not NULL, with its quotes and escapes.
	appendValue column.AppendFunc
	next        *field
}

// NewEncoder implements format.Format.
func (l *layout) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	e := l.newEncoder(len(columns))
	e.fields = make([]field, len(columns))
	for i := range columns {
		e.fields[i] = field{Column: &columns[i], forceQuote: l.forceQuoteAll, after: l.delimiter}
	}
	e.restOfLineEnd = l.appendLineEnd(nil)
	if len(columns) > 0 {
		e.fields[len(columns)-1].after = e.restOfLineEnd[0]
		e.restOfLineEnd = e.restOfLineEnd[1:]
	}
	for _, name := range l.forceQuote {
		// Of two columns with one name, COPY takes the first.
		if i := slices.IndexFunc(e.fields, func(f field) bool { return f.Name == name }); i >= 0 {
			e.fields[i].forceQuote = true
		}
	}
	for i := range slices.Backward(e.fields) {
		f := &e.fields[i]
		f.appendValue = e.chooseFunc(f)
		if f.Editable {
			f.appendValue = f.UnlessEdited(f.appendValue, e.anyValueFunc(f))
		}
		f.next = e.first
		e.first = f
	}
	return format.NewStreamEncoder(e, out)
}

// NewFile implements format.Format.
func (l *layout) NewFile(w io.Writer, limit format.Limit) format.File {
	return format.NewStreamFile(w, limit, l.frame)
}

// frame puts the byte-order mark and the header before the rows.
func (l *layout) frame(columns []column.Column) format.Frame {
	var head []byte
	if l.variant == spreadsheetFormat {
		head = append(head, byteOrderMark...)
	}
	if l.header {
		e := l.newEncoder(len(columns))
		for i := range columns {
			if i > 0 {
				head = append(head, l.delimiter)
			}
			head = e.appendText(head, []byte(columns[i].Header()), column.Other, false)
		}
		head = l.appendLineEnd(head)
	}
	text := string(head)
	return format.Frame{Head: text, Empty: text}
}

func (l *layout) newEncoder(columns int) *encoder {
	return &encoder{layout: l, oneColumn: columns == 1 && l.variant == csvFormat}
}

// chooseFunc returns the quickest way to write a column's values that is right for all of them.
func (e *encoder) chooseFunc(f *field) column.AppendFunc {
	if e.variant != spreadsheetFormat && !f.forceQuote && e.neverSpecial(f.Alphabet()) {
		return f.TextFunc()
	}
	if e.variant == csvFormat && e.quote == '"' {
		if appendEscaped := f.CSVFunc(e.escape); appendEscaped != nil {
			return e.quotedInPlace(appendEscaped, f.forceQuote)
		}
	}
	if e.variant != spreadsheetFormat && !f.Binary && !f.FromGoValue {
		return func(_ *column.Encoder, dst, text []byte) ([]byte, error) {
			return e.appendField(dst, text, f.forceQuote), nil
		}
	}
	return e.anyValueFunc(f)
}

// anyValueFunc returns a function that looks at the column's type and wire format for each value.
func (e *encoder) anyValueFunc(f *field) column.AppendFunc {
	return func(c *column.Encoder, dst, value []byte) (_ []byte, err error) {
		if c.Binary {
			e.text, err = c.Append(e.text[:0], value)
			value = e.text
		}
		return e.appendText(dst, value, c.Type, f.forceQuote), err
	}
}

// quotedInPlace is for arrays and ranges, which nearly always need quotes. They are printed between the quotes with
// their escapes, and the quotes are taken away again from the few that need none. Those have no escapes either.
func (e *encoder) quotedInPlace(appendEscaped column.AppendFunc, forceQuote bool) column.AppendFunc {
	return func(c *column.Encoder, dst, raw []byte) ([]byte, error) {
		start := len(dst)
		dst, err := appendEscaped(c, append(dst, '"'), raw)
		// An array or a range of timestamps has a quote right after its bracket, which saves the search.
		quoted := forceQuote || len(dst) > start+2 && dst[start+2] == '"'
		if text := dst[start+1:]; !quoted && !e.specials.In(text) && !e.isReserved(text) {
			return append(dst[:start], text...), err
		}
		return append(dst, '"'), err
	}
}

// appendText appends the text of a value of type t as one field.
func (e *encoder) appendText(dst, text []byte, t *column.Type, forceQuote bool) []byte {
	if e.variant == spreadsheetFormat {
		parts, quote := e.sheetText(text, t)
		forceQuote = forceQuote || quote
		if len(parts[1]) > 0 {
			e.edited = append(e.edited[:0], parts[0]...)
			e.edited = append(e.edited, parts[1]...)
			e.edited = append(e.edited, parts[2]...)
			text = e.edited
		}
	}
	return e.appendField(dst, text, forceQuote)
}

// AppendRow implements format.RowEncoder.
func (e *encoder) AppendRow(dst []byte, row column.Row) (_ []byte, err error) {
	var raw []byte
	for f := e.first; f != nil; f = f.next {
		raw, row = row.Cut()
		if raw == nil {
			dst = append(dst, e.null...)
		} else {
			dst, err = f.appendValue(&f.Encoder, dst, raw)
			if err != nil {
				return dst, f.Failed(err)
			}
		}
		dst = append(dst, f.after)
	}
	if len(row) > 0 {
		return dst, column.ErrMalformedRow
	}
	if len(e.restOfLineEnd) > 0 {
		dst = append(dst, e.restOfLineEnd...)
	}
	return dst, nil
}

func (l *layout) appendLineEnd(dst []byte) []byte {
	if l.crlf {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}
