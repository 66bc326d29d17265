// Package jsontext writes each row as the object that the server's row_to_json prints, on a line of its own.
//
// JSON Lines is those lines and nothing else. JSON is one array of them:
//
//	[
//	{"id":1,"at":"2024-01-01T00:00:00+00:00"},
//	{"id":2,"at":null}
//	]
//
// Without rows that is [] on one line. The output is UTF-8, and package column prints the values.
package jsontext

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/format"
)

// A layout is one of the two formats with its options. It is the format.Format.
type layout struct {
	array            bool
	numbersAsStrings bool
}

// NewJSON returns the format that writes one array.
func NewJSON(o format.Options) (format.Format, error) { return newLayout(true, o) }

// NewJSONLines returns the format that writes the rows with nothing around them.
func NewJSONLines(o format.Options) (format.Format, error) { return newLayout(false, o) }

// newLayout accepts Header, which many programs set for every export. Each row has the column names anyway.
func newLayout(array bool, o format.Options) (format.Format, error) {
	switch {
	case o.Delimiter != 0:
		return nil, errors.New("a delimiter is not for the JSON formats")
	case o.Null != nil:
		return nil, errors.New("a NULL marker is not for the JSON formats")
	case o.Quote != 0 || o.Escape != 0 || o.ForceQuoteAll || len(o.ForceQuote) > 0:
		return nil, errors.New("quote, escape and forced quoting are not for the JSON formats")
	case o.DecimalComma:
		return nil, errors.New("a decimal comma is only for the spreadsheet format")
	}
	return layout{array, o.NumbersAsStrings}, nil
}

// Traits implements format.Format.
func (l layout) Traits() format.Traits {
	t := format.Traits{
		Kind: format.JSONLines, Options: map[string]any{"numbers_as_strings": l.numbersAsStrings},
		UTF8: true, JSON: true, Parts: true,
	}
	if l.array {
		t.Kind = format.JSON
	}
	return t
}

// CheckColumns implements format.Format. It refuses names that cannot be the keys of one object.
func (layout) CheckColumns(names []string) error {
	var repeated []string
	seen := make(map[string]int, len(names))
	for _, name := range names {
		if !utf8.ValidString(name) {
			return fmt.Errorf("export: the name of column %q is not valid UTF-8", name)
		}
		if seen[name]++; seen[name] == 2 {
			repeated = append(repeated, strconv.Quote(name))
		}
	}
	if len(repeated) > 0 {
		return fmt.Errorf("export: more than one column is named %s, and a reader of JSON would keep only one: rename them with AS",
			strings.Join(repeated, " and "))
	}
	return nil
}
