// Package output is the end of an export: it takes rows that a format has encoded, from one connection or several.
// It has the output for an io.Writer. Those for files are in package outfile.
package output

import (
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// An Output takes the rows of one query or table. Several connections may use it at once, until Finish.
type Output interface {
	// Start comes before a result's rows. A table has a result for each page range, and the first one's columns count.
	Start(columns []column.Column) error
	// WriteRows writes whole rows. ends has the offset at which each of them ends.
	WriteRows(rows []byte, ends []int) error
	// WriteLargeRow has write write one row in pieces, with no other row between them. It may call write twice,
	// the first time to measure the row.
	WriteLargeRow(write func(io.Writer) error) error
	// Finish ends the output after the last result. It is called only if all went well.
	Finish(end format.End) error
	// Discard frees what the output holds. It is always called last, whether Finish was or not.
	Discard()
}

// A Declarer is an io.Writer that tells its reader what it is sent, as an HTTP response does.
type Declarer interface {
	// Declare is called before the query runs. It reports whether the reader will be promised UTF-8.
	Declare(traits format.Traits) (utf8 bool)
}
