// Package xlsx adds Excel workbooks to the formats of package export. It is apart so that only its users link excelize.
//
// Numbers, booleans, dates and times are typed cells, with number formats that show them whole. A timestamptz is the
// clock time in the session's zone. A cell's time keeps milliseconds, and finer digits are dropped. NULL is an empty cell.
//
// Everything else is a text cell with PostgreSQL's text, and is never a formula. So is a value that a typed cell would
// change, such as a number of more than 15 significant digits, NaN, or a date before March 1900 or after 9999.
// A text of more than 32,767 characters is an error. Past 1,048,576 rows the workbook goes on in another sheet.
//
// Nothing is written until the last row has come. Until then a large workbook is kept in a folder under [os.TempDir],
// which is removed however the export ends.
package xlsx

import (
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/cells"
)

// Format is an Excel workbook, for [export.Options]. With Header, each sheet starts with the column names, which are
// bold and frozen and have a filter. Null and the options of CSV and JSON are refused.
var Format export.Format = 100

func init() { format.Linked[int(Format)] = newFormat }

// A workbookFormat is the format.Format.
type workbookFormat struct {
	header bool
	// A sheet ends at this many rows, or before its XML could pass this many bytes.
	sheetRows  int
	sheetBytes int64
}

// maxSheetBytes keeps a sheet under 4 GiB. Excel reads a larger one only if its zip header announces Zip64,
// which archive/zip does not do for a file whose size it learns at the end.
const maxSheetBytes = 4e9

func newFormat(o format.Options) (format.Format, error) {
	if err := cells.CheckOptions(o, "xlsx"); err != nil {
		return nil, err
	}
	if o.Null != nil && *o.Null != "" {
		return nil, errors.New("a NULL marker is not for the xlsx format, where NULL is an empty cell")
	}
	return workbookFormat{header: o.Header, sheetRows: excelize.TotalRows, sheetBytes: maxSheetBytes}, nil
}

// Traits implements format.Format.
func (f workbookFormat) Traits() format.Traits {
	return format.Traits{
		Name: "xlsx", ContentType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		Options: map[string]any{"header": f.header}, UTF8: true, Compressed: true,
	}
}

// CheckColumns implements format.Format.
func (f workbookFormat) CheckColumns(names []string) error {
	if len(names) > excelize.MaxColumns {
		return fmt.Errorf("export: the result has %d columns, and a sheet holds 16,384", len(names))
	}
	for i, name := range names {
		if _, err := textValue([]byte(name)); err != nil && f.header {
			return fmt.Errorf("export: the name of column %d: %w", i+1, err)
		}
	}
	return nil
}

// NewEncoder implements format.Format.
func (workbookFormat) NewEncoder(columns []column.Column) format.Encoder {
	return cells.NewEncoder(columns, maxTextBytes)
}

// NewWriter implements format.Format.
func (f workbookFormat) NewWriter(w io.Writer, columns []column.Column) format.Writer {
	return newWriter(f, w, columns)
}
