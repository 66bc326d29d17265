package load

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A dialect is how the feed's files spell their rows.
type dialect struct {
	csv, header, crlf        bool
	delimiter, quote, escape byte
	null, encoding           string
	options                  string // for COPY, all but HEADER and FREEZE
}

func (f *Feed) readDialect() (dialect, error) {
	d := dialect{csv: f.Format == "csv", crlf: f.Options["crlf"] == true, encoding: cmp.Or(f.Settings["client_encoding"], "UTF8")}
	if !d.csv && f.Format != "text" {
		return d, fmt.Errorf("the feed's format is %q, and only csv and text can be loaded", excerpt(f.Format))
	}
	names := []string{"null", "delimiter"}
	if d.csv {
		names = append(names, "quote", "escape")
	}
	characters := map[string]*byte{"delimiter": &d.delimiter, "quote": &d.quote, "escape": &d.escape}
	d.options = "FORMAT " + f.Format + ", ENCODING " + sqlscan.QuoteLiteral(d.encoding)
	for _, name := range names {
		text, ok := f.Options[name].(string)
		if !ok || characters[name] != nil && len(text) != 1 {
			return d, fmt.Errorf("the manifest's option %q is missing, or is not what COPY takes", name)
		}
		if name == "null" {
			d.null = text
		} else {
			*characters[name] = text[0]
		}
		d.options += ", " + name + " " + sqlscan.QuoteLiteral(text)
	}
	header, ok := f.Options["header"].(bool)
	if !ok {
		return d, errors.New(`the manifest's option "header" is neither true nor false`)
	}
	d.header = header
	return d, nil
}

// isPlainText reports whether text without quotes is one field, and not NULL.
func (d dialect) isPlainText(text string) bool {
	return text != d.null && strings.IndexByte(text, d.delimiter) < 0
}

// canFilter is false for the encodings in which a character's later bytes can look like ASCII.
func (d dialect) canFilter() bool {
	return !session.IsUnsafeEncoding(d.encoding)
}
