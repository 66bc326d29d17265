// Package aligned writes the table that psql -X prints:
//
//	 id |  note
//	----+--------
//	  1 | first +
//	    | second
//	(1 row)
//
// Names are centered, numbers go to the right, and a plus sign says that a cell goes on in the next line.
// A column is as wide as its widest line, so nothing is written until the last row has come.
package aligned

import (
	"errors"
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// maxSize limits both the rows that are held and the printed table, whose padding can make it far larger.
const maxSize = 64 << 20

var errTooLarge = errors.New("the aligned table would be over 64 MB: select less, or use a format that streams, such as csv or jsonl")

// A tableFormat is the format.Format.
type tableFormat struct{ null string }

// New returns the format. It has a header whatever the options say, as psql's table has.
func New(o format.Options) (format.Format, error) {
	var f tableFormat
	if o.Null != nil {
		f.null = *o.Null
	}
	return f, nil
}

// Traits implements format.Format.
func (f tableFormat) Traits() format.Traits {
	return format.Traits{Kind: format.Aligned, Options: map[string]any{"null": f.null}, UTF8: true, PrintsTags: true}
}

// NewEncoder implements format.Format.
func (tableFormat) NewEncoder(columns []column.Column, out *format.Output) format.Encoder {
	return &encoder{columns: columns, out: out}
}

// An encoder passes each batch on to the table, which does all the work. It is also the Block that it writes.
type encoder struct {
	columns []column.Column
	out     *format.Output
	batch   *column.Batch // nil once the table has taken it
}

func (e *encoder) Encode(batch *column.Batch) error {
	e.batch = batch
	return e.out.Write(e)
}

func (e *encoder) Close() error { return nil }

func (e *encoder) Len() int {
	if e.batch == nil {
		return 0
	}
	return e.batch.Len()
}

// NewFile implements format.Format.
func (f tableFormat) NewFile(w io.Writer, _ format.Limit) format.File {
	return &table{w: w, null: []byte(f.null)}
}
