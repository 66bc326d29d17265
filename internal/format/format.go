// Package format is the middle of an export: it says how rows become bytes. The text formats have their
// packages below this one. Those that need a library, xlsx and parquet, are below package export, so that only their
// users link it.
//
// A format has two halves, since several connections may feed one file. Each connection has an [Encoder], which takes
// the columns and then batches of wire values, and does the work that needs no other rows. Each file has a [File],
// which puts the encoders' [Block]s in their place. An [Output] stands between them, and cuts a result into parts.
package format

import (
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// A Format is one way to write rows, with its options checked. It is safe for concurrent use.
type Format interface {
	Traits() Traits
	// NewEncoder returns the encoder for the rows of one query, which writes its blocks to out. It keeps the slice,
	// in which a column that is FromGoValue or Editable can change its type between batches.
	NewEncoder(columns []column.Column, out *Output) Encoder
	// NewFile returns a file that keeps within limit. A File that is not closed is dropped, so it starts no goroutine.
	NewFile(w io.Writer, limit Limit) File
}

// A Noticer is a Format that may have something to tell the user once the rows are written. Usually that is "".
type Noticer interface{ Notice() string }

// Traits are what the source and the output need to know of a format.
type Traits struct {
	*Kind
	// Options are those that a reader of the files needs, as a manifest lists them. Values are strings or bools.
	Options map[string]any

	// CheckColumns, if set, refuses a result with these column names. It is called before the query runs where the
	// driver can tell the names by then, and always before NewEncoder.
	CheckColumns func(names []string) error
	// CheckHeaders is CheckColumns for the names that the columns have in the output.
	CheckHeaders func(headers []string) error
	// UTF8 says that the format promises UTF-8, so other text must be refused.
	UTF8 bool
	// JSON says that the source must have the server's to_json print each column for which HasJSON is false.
	JSON bool
	// Typed says that the format stores values, and not their text, except in the columns that are AsText.
	Typed bool
	// Parts says that a File heeds its Limit, so that a result can be cut into parts.
	Parts bool
	// Sheets says that a File can hold several results.
	Sheets bool
	// PrintsTags says that a statement without a result is no error.
	PrintsTags bool
}

// A Declarer is an io.Writer that tells its reader what it is sent, as an HTTP response or a file's name does.
type Declarer interface {
	// Declare is called before the query runs, and may refuse the format. It reports whether it promises UTF-8.
	// anyName says that a file's name need not fit the format.
	Declare(traits Traits, anyName bool) (utf8 bool, err error)
}

// An Encoder turns the rows of one query into blocks.
type Encoder interface {
	// Encode takes a batch, which lasts only until it returns, and writes each block that fills up.
	// It fails with column.ErrMalformedRow for such a row, and with a *ValueError for a value that it cannot hold.
	Encode(batch *column.Batch) error
	// Close writes the rest. It is called only if all went well.
	Close() error
}

// A Block is rows on their way from an Encoder to a File, in a form that is their format's own.
// The encoder may use its memory again once Output.Write has returned.
type Block interface {
	// Len returns the number of rows that no file has taken yet.
	Len() int
}

// A File writes one whole file or stream, for one goroutine at a time.
type File interface {
	// Begin starts a result, which ends at the next Begin or at Close. Only a sheet has a name.
	Begin(name string, columns []column.Column) error
	// Write takes from the start of a block as many rows as the file's limit allows. An empty file always takes some.
	Write(rows Block) error
	// Close writes what comes after the rows. It is called only if all went well, so nothing else looks whole.
	Close(end End) error
}

// A Limit is the most that one file should hold. Zero means no limit.
type Limit struct{ Rows, Bytes int64 }

// Allows reports whether a file of this size is within the limit.
func (l Limit) Allows(rows, bytes int64) bool {
	return (l.Rows == 0 || rows <= l.Rows) && (l.Bytes == 0 || bytes <= l.Bytes)
}

// An End tells how a statement ended.
type End struct {
	// Tag is the command tag, or "" if there is none, as for a table.
	Tag string
	// NoResult says that the statement is not of a kind that returns rows.
	NoResult bool
}

// A ValueError says that a format cannot hold a value.
type ValueError struct {
	// Row is the index in the batch. Output.Encode adds the rows before the batch.
	Row    int64
	Column string
	Err    error
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("row %d, column %q: %v", e.Row+1, e.Column, e.Err)
}
func (e *ValueError) Unwrap() error { return e.Err }
