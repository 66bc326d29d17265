package xlsx

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/format"
)

// WithSmallSheets returns a Format whose sheets end early, until the end of the test.
func WithSmallSheets(t *testing.T, rows int, bytes int64) export.Format {
	number := int(Format) + 1
	format.Linked[number] = func(o format.Options) (format.Format, error) {
		return workbookFormat{header: o.Header, sheetRows: rows, sheetBytes: bytes}, nil
	}
	t.Cleanup(func() { delete(format.Linked, number) })
	return export.Format(number)
}
