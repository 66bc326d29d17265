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

// An Unwrapper is Rows whose driver sees through some Scanners of its own.
type Unwrapper interface {
	// Unwrap returns the destination that the driver fills in place of scanner, for column i.
	Unwrap(i int, scanner any) (dest any, ok bool)
}
