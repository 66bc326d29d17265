// Package format is the middle of an export: it says how rows become bytes. Each format has a package below this one.
//
// A format has two halves, since several connections may feed one file. Each connection has an [Encoder], which turns
// its rows into bytes. Each file or stream has a [Writer], which takes those bytes and adds what goes around them.
package format

import (
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// A Format is one way to write rows, with its options checked. It is safe for concurrent use.
type Format interface {
	Traits() Traits
	// CheckColumns refuses a result with these column names. It is called before the query runs where the driver
	// can tell the names by then, and always before NewEncoder.
	CheckColumns(names []string) error
	// NewEncoder returns the encoder for one result. It keeps the slice, whose encoders can change between rows.
	NewEncoder(columns []column.Column) Encoder
	// NewWriter returns the writer for one file or stream. It writes nothing to w until its Write or Finish.
	NewWriter(w io.Writer, columns []column.Column) Writer
}

// Traits are what the source and the output need to know of a format.
type Traits struct {
	// Name is the format's name in the command and in a manifest.
	Name        string
	ContentType string
	// Options are those that a reader of the files needs, as a manifest lists them. Values are strings or bools.
	Options map[string]any

	// UTF8 says that the format promises UTF-8, so other text must be refused.
	UTF8 bool
	// JSON says that the source must have the server's to_json print each column for which HasJSON is false.
	JSON bool
	// Streams says that a Writer passes its rows on as they come, so that the output can be cut into parts.
	Streams bool
	// Compressed says that compressing the output again would gain nothing.
	Compressed bool
	// PrintsTags says that a statement without a result is no error.
	PrintsTags bool
}

// An Encoder turns the rows of one result into bytes.
type Encoder interface {
	// AppendRow appends one row, or fails with column.ErrMalformedRow.
	AppendRow(dst []byte, row column.Row) ([]byte, error)
	// WriteRow writes what AppendRow would append, in pieces, so that a large row is never copied whole.
	// It takes one wire value for each column, with nil for NULL.
	WriteRow(w io.Writer, row [][]byte) error
}

// A Writer writes one whole file or stream. Its Write takes what Encoders made: whole rows, or the pieces of one row.
type Writer interface {
	io.Writer
	// Overhead returns the most bytes that a format that streams adds to its rows.
	Overhead() int
	// Finish writes what comes after the rows. It is called only if all went well, so nothing else looks whole.
	Finish(end End) error
	// Discard frees what the writer holds. It is always called last, whether Finish was or not.
	Discard()
}

// An End tells how a statement ended.
type End struct {
	// Tag is the command tag, or "" if there is none, as for a table.
	Tag string
	// NoResult says that the statement is not of a kind that returns rows.
	NoResult bool
}

// Options are export.Options, as far as they concern a format. Each format refuses those that mean nothing for it.
type Options struct {
	Header                   bool
	Delimiter, Quote, Escape rune
	Null                     *string
	ForceQuote               []string
	ForceQuoteAll            bool
	DecimalComma             bool
	NumbersAsStrings         bool
}

// A Constructor checks options, and returns the format that has them.
type Constructor func(Options) (Format, error)

// Linked holds the formats that only some programs link, by their export.Format. Their packages' init functions fill it.
var Linked = map[int]Constructor{}
