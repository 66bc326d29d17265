package pgxtext

import (
	"slices"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source/pgwire"
)

var _ backend.RowPrinter = (*rows)(nil)

// PrintAhead implements backend.RowPrinter, for the rows that wait in pgx's buffer.
func (r *rows) PrintAhead(t *backend.RowText) {
	r.ahead = 0
	t.Text = t.Text[:0]
	t.Cells = t.Cells[:0]
	if r.session.buffer == nil || r.raw == nil { // pgx has given no row yet, or the result has ended
		return
	}
	unread := r.session.buffer.unread()
	for {
		row, size := pgwire.FirstRow(unread, len(r.printers))
		before := len(t.Text)
		if size == 0 || !r.print(t, row) {
			return
		}
		r.ahead++
		unread = unread[size:]
		if t.Full(len(t.Text) - before) {
			return
		}
	}
}

// print adds a row to t. It leaves a row that is not well formed for pgx to report, and returns false.
func (r *rows) print(t *backend.RowText, row column.Row) bool {
	printers := r.printers
	wanted := t.Wanted[:len(printers)]
	// Printing is quickest with room to spare. Here and below a slice is stored whole only if it has moved, since
	// storing a pointer is slow while the garbage collector runs.
	if room := len(printers) * backend.MaxShortText; cap(t.Text)-len(t.Text) < room {
		t.Text = slices.Grow(t.Text, room)
	}
	if cap(t.Cells)-len(t.Cells) < len(printers) {
		t.Cells = slices.Grow(t.Cells, len(printers))
	}
	text := t.Text
	cells := t.Cells[len(t.Cells):][:len(printers)]
	for i := range printers {
		var raw []byte
		raw, row = row.Cut()
		cell := &cells[i]
		p := &printers[i]
		cell.Form = column.AsIs
		cell.Start = int32(len(text))
		switch {
		case !wanted[i] || len(raw) > backend.MaxShortText:
		case raw == nil:
			cell.Form = column.Null
		case p.appendText != nil:
			if grown, err := p.appendText(&p.Encoder, text, raw); err == nil {
				text = grown
				cell.Form = column.Text
				r.printed |= p.needs
			}
		case p.Type != column.Bytea:
			text = append(text, raw...)
			cell.Form = column.Text
		}
		cell.End = int32(len(text))
	}
	if len(row) > 0 {
		return false
	}
	if cap(text) == cap(t.Text) {
		t.Text = t.Text[:len(text)]
	} else {
		t.Text = text
	}
	t.Cells = t.Cells[:len(t.Cells)+len(printers)]
	return true
}

// wire returns a column of the current row as the server sent it, or nil for NULL.
func (r *rows) wire(i int) []byte {
	if r.unsplit > 0 {
		r.split()
	}
	return r.raw[i]
}

// split sets raw to the values of a row that was taken from pgx's buffer.
func (r *rows) split() {
	row, _ := pgwire.FirstRow(r.session.buffer.last(r.unsplit), len(r.raw))
	_ = row.Split(r.raw) // print has checked the row
	r.unsplit = 0
}
