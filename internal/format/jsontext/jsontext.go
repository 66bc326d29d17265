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
	"github.com/pgtext/pgtext/internal/format"
)

// A layout is one of the two formats with its options. It is the format.Format.
type layout struct {
	array            bool
	numbersAsStrings bool
}

// NewJSON returns the format that writes one array.
func NewJSON(o format.Options) (format.Format, error) { return layout{true, o.NumbersAsStrings}, nil }

// NewJSONLines returns the format that writes the rows with nothing around them.
func NewJSONLines(o format.Options) (format.Format, error) {
	return layout{false, o.NumbersAsStrings}, nil
}

// Traits implements format.Format.
func (l layout) Traits() format.Traits {
	kind := format.JSONLines
	if l.array {
		kind = format.JSON
	}
	options := map[string]any{"numbers_as_strings": l.numbersAsStrings}
	return format.Traits{Kind: kind, Options: options, CheckHeaders: kind.CheckUniqueNames, UTF8: true, JSON: true, Parts: true}
}
