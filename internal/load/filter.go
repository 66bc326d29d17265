package load

import (
	"bytes"
	"io"
	"slices"
)

// endMarker, alone on a line, ends the data of a COPY. Before PostgreSQL 18 it does so in CSV too.
const endMarker = `\.`

// A filter passes a file on without some of each row's fields, and perhaps without its header.
// It relies on the file being as COPY writes it, which the hash vouches for.
type filter struct {
	dialect
	r          io.Reader
	skip       []bool // for each field
	skipsAny   bool
	skipHeader bool // until the header has ended

	out bytes.Buffer // filtered, and not yet passed on
	err error        // from r, to be returned once out is empty

	field           int
	keptField       bool   // an earlier field of this row has been kept
	rowStart        []byte // the first bytes that have been kept of this row
	quoted, escaped bool
	headerLines     int64
}

func newFilter(r io.Reader, d dialect, skip []bool, skipHeader bool) *filter {
	return &filter{dialect: d, r: r, skip: skip, skipsAny: slices.Contains(skip, true), skipHeader: skipHeader}
}

func (f *filter) Read(p []byte) (int, error) {
	if f.out.Len() == 0 && f.err == nil {
		if !f.skipHeader && !f.skipsAny {
			return f.r.Read(p)
		}
		var n int
		n, f.err = f.r.Read(p)
		kept := f.out.AvailableBuffer()
		for _, c := range p[:n] {
			kept = f.appendByte(kept, c)
		}
		f.out.Write(kept)
	}
	if f.out.Len() == 0 {
		return 0, f.err
	}
	return f.out.Read(p)
}

// appendByte appends what the next byte of the file becomes.
func (f *filter) appendByte(kept []byte, c byte) []byte {
	inHeader := f.skipHeader
	keep := f.keeps()
	endsRow := false
	switch {
	case f.escaped:
		f.escaped = false
	case !f.csv && c == '\\', f.quoted && c == f.escape && c != f.quote:
		f.escaped = true
	case f.csv && c == f.quote:
		f.quoted = !f.quoted
	case f.quoted:
	case c == f.delimiter:
		f.keptField = f.keptField || keep
		f.field++
		keep = f.keptField && f.keeps()
	case c == '\r':
		endsRow = true
	case c == '\n':
		endsRow = true
		f.field = 0
		f.keptField = false
		f.skipHeader = false
	}
	switch {
	case inHeader:
		if c == '\n' {
			f.headerLines++
		}
	case endsRow:
		// The marker needed no quotes beside the dropped fields. An empty pair after it leaves the value as it is.
		if f.csv && string(f.rowStart) == endMarker && f.isPlainText(endMarker) {
			kept = append(kept, f.quote, f.quote)
		}
		f.rowStart = f.rowStart[:0]
		kept = append(kept, c)
	case keep:
		if len(f.rowStart) <= len(endMarker) {
			f.rowStart = append(f.rowStart, c)
		}
		kept = append(kept, c)
	}
	return kept
}

// keeps is true for a field too many, which is the server's to refuse.
func (f *filter) keeps() bool { return f.field >= len(f.skip) || !f.skip[f.field] }
