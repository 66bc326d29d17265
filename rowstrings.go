package pgtext

import (
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// rowStrings make the strings of several rows at once, for a driver that can print the rows that have arrived.
//
// A loop scans each column in the same way in every row. So the first rows go cell by cell, and show which columns are
// wanted as strings. Those are then printed ahead of Scan.
type rowStrings struct {
	printer backend.RowPrinter // nil until a column is wanted
	printed backend.RowText
	text    string // a copy of printed.Text

	// The current row's cells are printed.Cells[first:end]. There are none if it has not been printed.
	first, end int
}

// wantString notes that column i of the current row has been given as a string.
func (r *rows) wantString(i int) {
	if r.row.printer == nil {
		printer, ok := r.source.(backend.RowPrinter)
		if !ok || r.count < 2 { // a query of one row would gain nothing
			return
		}
		r.row.printer = printer
		r.row.printed.Wanted = make([]bool, len(r.Columns()))
	}
	r.row.printed.Wanted[i] = true
}

// next moves to the strings of the row that the driver is about to advance to.
func (s *rowStrings) next() {
	if s.end == len(s.printed.Cells) {
		s.printer.PrintAhead(&s.printed)
		s.text = string(s.printed.Text)
		s.end = 0
	}
	s.first = s.end
	s.end = min(s.first+len(s.printed.Wanted), len(s.printed.Cells))
}

// at returns the string of column i. The form is Text or Null, or else AsIs if the cell must be read by itself.
func (s *rowStrings) at(i int) (column.Form, string) {
	if s.first+i >= s.end {
		return column.AsIs, ""
	}
	cell := &s.printed.Cells[s.first+i]
	return cell.Form, s.text[cell.Start:cell.End]
}
