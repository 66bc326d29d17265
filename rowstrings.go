package pgtext

import (
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// rowStrings make the strings of a whole row at once, for a driver that can print a row in one call.
//
// A loop scans each column in the same way in every row. So the first rows go cell by cell, and show which columns are
// wanted as strings. Those are then printed as soon as the rows advance.
type rowStrings struct {
	printer backend.RowPrinter // nil until a column is wanted
	printed backend.RowText
	text    string // a copy of printed.Text
}

// wantString notes that column i of the current row has been given as a string.
func (r *rows) wantString(i int) {
	if r.row.printer == nil {
		printer, ok := r.source.(backend.RowPrinter)
		if !ok || r.count < 2 { // a query of one row would gain nothing
			return
		}
		r.row.printer = printer
		r.row.printed.Cells = make([]backend.Span, len(r.Columns()))
		// Printing is quickest with room to spare, so the buffer is not left to grow.
		r.row.printed.Text = make([]byte, 0, len(r.Columns())*backend.MaxShortText)
		for n := range r.row.printed.Cells {
			r.row.printed.Cells[n].Form = column.AsIs
		}
	}
	r.row.printed.Cells[i].Wanted = true
}

// printRow makes the strings of the row that the rows have just moved to.
func (r *rows) printRow() {
	if r.row.printer != nil {
		r.row.printer.PrintRow(&r.row.printed)
		r.row.text = r.strings.share(r.row.printed.Text)
	}
}

// at returns the string of column i. The form is Text or Null, or else AsIs if the cell must be read by itself.
func (s *rowStrings) at(i int) (column.Form, string) {
	if uint(i) >= uint(len(s.printed.Cells)) {
		return column.AsIs, ""
	}
	cell := &s.printed.Cells[i]
	return cell.Form, s.text[cell.Start:cell.End]
}
