// Package xlsx adds Excel workbooks to the formats of package export.
//
// Numbers, money, booleans, dates and times are typed cells. A timestamptz is the clock time in the session's zone,
// which the workbook's description names. A value with more digits than a cell shows is the nearest double. NULL is an empty cell.
// [export.Stats.Notice] names the columns in which digits were dropped, and those in which a formula would skip cells.
//
// Everything else is a text cell with PostgreSQL's text, and is never a formula. So is a value that a typed cell cannot
// stand for, such as an ID of more than 15 digits, NaN, a date before March 1900 or after 9999, or a time in the second
// pass through an hour that the zone repeats. A text of more than 32,767 characters is an error.
// Past 1,048,576 rows the workbook goes on in another sheet.
//
// The workbook is written as the rows come, in little memory and with no temporary file.
package xlsx

import (
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/format"
)

// Format is an Excel workbook, for [export.Options]. With Header, each sheet starts with the column names, which are
// bold and frozen and have a filter. Null and the options of CSV and JSON are refused.
var Format = export.Format(format.XLSX.ID)

func init() { format.Linked[format.XLSX.ID] = newFormat }

// A sheet's limits.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
	// maxBytes keeps a sheet under 4 GiB. Excel reads a larger one only if its zip header announces Zip64,
	// which archive/zip does not do for a file whose size it learns at the end.
	maxBytes = 4e9
)

// A workbookFormat is the format.Format of one export.
type workbookFormat struct {
	header     bool
	sheetLimit format.Limit
	zone       zone
	findings
}

func newFormat(o format.Options) (format.Format, error) {
	if o.Null != nil && *o.Null != "" {
		return nil, errors.New("a NULL marker is not for the xlsx format, where NULL is an empty cell")
	}
	return &workbookFormat{header: o.Header, sheetLimit: format.Limit{Rows: maxRows, Bytes: maxBytes}}, nil
}

// Traits implements format.Format.
func (f *workbookFormat) Traits() format.Traits {
	return format.Traits{Kind: format.XLSX, Options: map[string]any{"header": f.header}, CheckHeaders: f.checkHeaders, UTF8: true, Sheets: true}
}

func (f *workbookFormat) checkHeaders(names []string) error {
	if len(names) > maxColumns {
		return fmt.Errorf("export: the result has %d columns, and a sheet holds 16,384", len(names))
	}
	for i, name := range names {
		if f.header && tooLong([]byte(name)) {
			return fmt.Errorf("export: the name of column %d: %w", i+1, errTooLong)
		}
	}
	return nil
}
