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
	// PrintRow fills t with the wanted cells of the current row, as Text would give them. It leaves out those that are
	// longer than MaxShortText, are not text, or cannot be printed.
	PrintRow(t *RowText)
}

// MaxShortText is the length of the longest text that shares its memory with others.
const MaxShortText = 64

// A RowText holds the short cells of one row, one after another.
type RowText struct {
	Text  []byte
	Cells []Span // one for each column
}

// A Span is the place of a cell in a RowText.
type Span struct {
	Wanted bool // set by the caller of PrintRow
	// Form is Text or Null for a cell that has been printed, and otherwise AsIs.
	Form       column.Form
	Start, End int32
}

// An Unwrapper is Rows whose driver sees through some Scanners of its own.
type Unwrapper interface {
	// Unwrap returns the destination that the driver fills in place of scanner, for column i.
	Unwrap(i int, scanner any) (dest any, ok bool)
}
