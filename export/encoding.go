package export

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
)

// checkEncoding refuses a session's client_encoding if the export could not be right in it.
func (j *job) checkEncoding(name string) error {
	switch session.EncodingName(name) {
	case "UTF8", "UNICODE", "SQLASCII", "": // SQL_ASCII text can be anything, so copy checks it cell by cell
		return nil
	}
	if session.IsUnsafeEncoding(name) {
		return fmt.Errorf("export: client_encoding %s is not supported, since its characters can hold ASCII bytes: use UTF8", name)
	}
	if j.utf8 || j.opts.addsUTF8() {
		return fmt.Errorf("export: this output needs client_encoding UTF8, not %s", name)
	}
	return nil
}

// addsUTF8 reports whether the program may put text of its own among the server's that is not ASCII.
func (o Options) addsUTF8() bool {
	texts := slices.Collect(maps.Values(o.Headers))
	if o.Null != nil {
		texts = append(texts, *o.Null)
	}
	isASCII := func(text string) bool { return utf8.RuneCountInString(text) == len(text) }
	return o.Edit != nil || !isASCII(strings.Join(texts, ""))
}

func checkNamesAreUTF8(columns []column.Column) error {
	for i := range columns {
		if name := columns[i].Name; !utf8.ValidString(name) {
			return fmt.Errorf("export: the name of column %q is not UTF-8, which this output must be", name)
		}
	}
	return nil
}

var errNotUTF8 = errors.New("the text is not UTF-8, which this output must be: convert it in the query, as with convert_from(…, 'LATIN1')")

// checkCellsAreUTF8 looks only at text. What the client prints from binary values is ASCII.
func (j *job) checkCellsAreUTF8(table string, columns []column.Column, batch *column.Batch) error {
	checked := &j.tallyOf(table).checked
	return batch.Each(len(columns), func(values [][]byte) error {
		row := checked.Add(1)
		for i, value := range values {
			if c := &columns[i]; !c.Binary && !utf8.Valid(value) {
				return &ValueError{Table: table, Column: c.Name, Row: row, Err: errNotUTF8}
			}
		}
		return nil
	})
}
