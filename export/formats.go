package export

import (
	"fmt"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/aligned"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/format/jsontext"
)

// A Format is a way to write rows. Package xlsx has one more.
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

// Validate returns the error for options that an export would refuse whatever its query.
func (o Options) Validate() error {
	_, err := o.format()
	return err
}

func (o Options) format() (format.Format, error) {
	construct, ok := format.Linked[int(o.Format)]
	if !ok {
		return nil, fmt.Errorf("export: unknown format %d", o.Format)
	}
	f, err := construct(format.Options{
		Header: o.Header, Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape, Null: o.Null,
		ForceQuote: o.ForceQuote, ForceQuoteAll: o.ForceQuoteAll, DecimalComma: o.DecimalComma, NumbersAsStrings: o.NumbersAsStrings,
	})
	if err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	return f, nil
}
