package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A dialect is how the feed's files spell their rows.
type dialect struct {
	csv, header, crlf        bool
	delimiter, quote, escape byte
	encoding                 string
	options                  string // for COPY, all but HEADER
}

func (f *Feed) readDialect() (d dialect, _ error) {
	d.csv, d.encoding = f.Format == "csv", cmp.Or(f.Settings["client_encoding"], "UTF8")
	if !d.csv && f.Format != "text" {
		return d, fmt.Errorf("the feed's format is %q, and only csv and text can be loaded", f.Format)
	}
	options := []string{"FORMAT " + f.Format, "ENCODING " + sqlscan.QuoteLiteral(d.encoding)}
	for _, o := range []struct {
		name string
		char *byte
	}{{"null", nil}, {"delimiter", &d.delimiter}, {"quote", &d.quote}, {"escape", &d.escape}} {
		if !d.csv && o.name == "quote" {
			break
		}
		text, ok := f.Options[o.name].(string)
		if !ok || o.char != nil && len(text) != 1 {
			return d, fmt.Errorf("the manifest's option %q is missing, or is not what COPY takes", o.name)
		}
		if options = append(options, o.name+" "+sqlscan.QuoteLiteral(text)); o.char != nil {
			*o.char = text[0]
		}
	}
	var ok bool
	if d.header, ok = f.Options["header"].(bool); !ok {
		return d, errors.New(`the manifest's option "header" is neither true nor false`)
	}
	d.crlf, d.options = f.Options["crlf"] == true, strings.Join(options, ", ")
	return d, nil
}

// canFilter is false for the encodings in which a character's later bytes can look like ASCII.
func (d dialect) canFilter() bool {
	return !session.IsUnsafeEncoding(d.encoding)
}

// A filter passes a file on without some of each row's fields, and perhaps without its header.
// It relies on the file being as COPY writes it, which the hash vouches for.
type filter struct {
	dialect
	r          io.Reader
	skip       []bool // for each field
	skipHeader bool

	field           int
	started         bool // a field of this row has been kept
	quoted, escaped bool
	headerLines     int64
}

func (f *filter) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	if !f.skipHeader && !slices.Contains(f.skip, true) {
		return n, err
	}
	kept := p[:0]
	for _, c := range p[:n] {
		inHeader, keep := f.skipHeader, f.keeps()
		switch {
		case f.escaped:
			f.escaped = false
		case !f.csv && c == '\\', f.quoted && c == f.escape && c != f.quote:
			f.escaped = true
		case f.csv && c == f.quote:
			f.quoted = !f.quoted
		case f.quoted:
		case c == f.delimiter:
			f.started = f.started || keep
			f.field++
			keep = f.started && f.keeps()
		case c == '\r':
			keep = true
		case c == '\n':
			f.field, f.started, f.skipHeader, keep = 0, false, false, true
		}
		if inHeader && c == '\n' {
			f.headerLines++
		} else if keep && !inHeader {
			kept = append(kept, c)
		}
	}
	return len(kept), err
}

// keeps is true for a field too many, which is the server's to refuse.
func (f *filter) keeps() bool { return f.field >= len(f.skip) || !f.skip[f.field] }
