package xlsx

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/format"
)

// WithSmallSheets returns a Format whose sheets end early, until the end of the test.
func WithSmallSheets(t *testing.T, rows int, bytes int64) export.Format {
	number := 1000 + rows
	format.Linked[number] = func(o format.Options) (format.Format, error) {
		return &workbookFormat{header: o.Header, sheetLimit: format.Limit{Rows: int64(rows), Bytes: bytes}}, nil
	}
	t.Cleanup(func() { delete(format.Linked, number) })
	return export.Format(number)
}
