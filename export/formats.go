package export

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/aligned"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/format/jsontext"
)

// A Format is a way to write rows. Packages xlsx and parquet have two more.
// Its text is its name, so it can be a flag (see [flag.TextVar]) or stand in a configuration file.
type Format int

const (
	// CSV is COPY's FORMAT csv.
	CSV Format = iota
	// Text is COPY's FORMAT text: tabs, backslash escapes, and \N for NULL.
	Text
	// Spreadsheet is CSV for a person to open, and is not exact. It starts with a byte-order mark, ends lines
	// with CRLF, and puts an apostrophe before text and headers that a spreadsheet would run as a formula.
	Spreadsheet
	// JSON is one array, with each row on a line as the server's row_to_json prints it.
	JSON
	// JSONLines is the same rows with no array around them.
	JSONLines
	// Aligned is the table that psql prints. It holds all its rows in memory, up to 64 MB.
	Aligned
)

func init() {
	format.Linked[int(CSV)] = copytext.NewCSV
	format.Linked[int(Text)] = copytext.NewText
	format.Linked[int(Spreadsheet)] = copytext.NewSpreadsheet
	format.Linked[int(JSON)] = jsontext.NewJSON
	format.Linked[int(JSONLines)] = jsontext.NewJSONLines
	format.Linked[int(Aligned)] = aligned.New
}

// ParseFormat returns the format with this name, in any case: csv, text, spreadsheet, json, jsonl or aligned, and
// xlsx or parquet if the program imports that package.
func ParseFormat(name string) (Format, error) {
	var linked []string
	for _, kind := range format.Kinds {
		if format.Linked[kind.ID] != nil {
			linked = append(linked, kind.Name)
		}
	}
	switch kind := format.Named(name); {
	case kind == nil:
		return 0, refusef("unknown format %q: want one of %s", name, strings.Join(linked, ", "))
	case format.Linked[kind.ID] == nil:
		return 0, refusef("the %s format needs the program to import github.com/pgtext/pgtext/export/%[1]s", kind.Name)
	default:
		return Format(kind.ID), nil
	}
}

// String returns the format's name, as in the command and in a manifest.
func (f Format) String() string {
	if name, err := f.MarshalText(); err == nil {
		return string(name)
	}
	return fmt.Sprintf("Format(%d)", int(f))
}

// MarshalText returns the format's name.
func (f Format) MarshalText() ([]byte, error) {
	if kind := format.WithID(int(f)); kind != nil {
		return []byte(kind.Name), nil
	}
	return nil, refusef("unknown format %d", int(f))
}

// UnmarshalText is [ParseFormat].
func (f *Format) UnmarshalText(name []byte) error {
	parsed, err := ParseFormat(string(name))
	if err == nil {
		*f = parsed
	}
	return err
}

// Validate returns the error for options that an export would refuse whatever its query.
func (o Options) Validate() error {
	_, err := o.format()
	return err
}

func (o Options) format() (format.Format, error) {
	construct, ok := format.Linked[int(o.Format)]
	if !ok {
		return nil, refusef("unknown format %d", int(o.Format))
	}
	opts := format.Options{
		Header: o.Header, Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape, Null: o.Null,
		ForceQuote: o.ForceQuote, ForceQuoteAll: o.ForceQuoteAll, DecimalComma: o.DecimalComma, NumbersAsStrings: o.NumbersAsStrings,
		CRLF: o.CRLF, AsText: len(o.AsText) > 0 || len(o.AsTextPatterns) > 0,
		UUIDAndTimeTypes: o.UUIDAndTimeTypes, DecimalPrecision: o.DecimalPrecision, DecimalScale: o.DecimalScale,
	}
	if err := format.WithID(int(o.Format)).Check(opts); err != nil {
		return nil, refusef("%w", err)
	}
	if _, err := o.textRules(); err != nil {
		return nil, err
	}
	f, err := construct(opts)
	if err != nil {
		return nil, refusef("%w", err)
	}
	if len(o.Headers) > 0 && f.Traits().Options["header"] == false {
		return nil, refusef("Headers needs Header, since the %s format writes no names without it", o.Format)
	}
	return f, o.checkRowOptions()
}
