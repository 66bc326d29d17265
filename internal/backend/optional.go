package backend

import "github.com/pgtext/pgtext/internal/column"

// This file has the interfaces that only some Rows have.

// WireRows are Rows that can hand over a value as the server sent it.
type WireRows interface {
	// Encoder returns what prints the wire values of column i.
	Encoder(i int) column.Encoder
	// Wire returns a column of the current row, or nil for NULL. The caller is taken to print it, as for Rows.Text.
	Wire(i int) []byte
}

// A RowPrinter is Rows that can print many cells in one call, for less than a call of Text for each costs.
type RowPrinter interface {
	// PrintAhead fills t with the wanted cells of the next rows, as Text would give them. It leaves out the cells that
	// are longer than MaxShortText, are not text, or cannot be printed.
	//
	// It prints only rows that have arrived, which may be none, and stays on the current row.
	PrintAhead(t *RowText)
}

// MaxShortText is the length of the longest text that shares its memory with others.
const MaxShortText = 64

// A RowText holds the short cells of some rows, one after another.
type RowText struct {
	Wanted []bool // for each column; set by the caller of PrintAhead
	Text   []byte
	Cells  []Span // one for each column of each row
}

// The strings of one RowText share their memory, so these limits bound what keeping one of them keeps alive.
const (
	// fullText is one of the allocator's sizes, and one for which it fetches more memory at a time than for 1 or 2 kB.
	fullText  = 1792
	fullCells = 512
)

// Full reports whether t should take no further row, if the text of that row is likely to have this length.
func (t *RowText) Full(length int) bool {
	return len(t.Text)+length > fullText || len(t.Cells) >= fullCells
}

// A Span is the place of a cell in a RowText.
type Span struct {
	// Form is Text or Null for a cell that has been printed, and otherwise AsIs.
	Form       column.Form
	Start, End int32
}

// An Unwrapper is Rows whose driver sees through some Scanners of its own.
type Unwrapper interface {
	// Unwrap returns the destination that the driver fills in place of scanner, for column i.
	Unwrap(i int, scanner any) (dest any, ok bool)
}
