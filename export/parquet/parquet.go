// Package parquet adds Parquet files to the formats of package export.
//
// Booleans, integers, floats, dates, times, timestamps, UUIDs, byteas and JSON get Parquet's own types, a numeric of up
// to 38 digits is a DECIMAL, and an array is a LIST. All else is a STRING with PostgreSQL's text. The schema depends on
// the columns' types alone, and the key pgtext.columns in the file's metadata names them.
//
// No value is changed. One that its Parquet type cannot hold, such as infinity or an array of two dimensions, fails the
// export, unless [export.Options.AsText] names its column.
package parquet

import (
	"slices"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/format"
)

// Format is Parquet with zstd, for [export.Options]. Header makes no difference. Null and the options of CSV and JSON
// are refused.
var Format = export.Format(format.Parquet.ID)

func init() { format.Linked[format.Parquet.ID] = newFormat }

// A parquetFormat is the format.Format of one export.
type parquetFormat struct{ asText []string }

func newFormat(o format.Options) (format.Format, error) { return parquetFormat{o.AsText}, nil }

// Traits implements format.Format.
func (f parquetFormat) Traits() format.Traits {
	return format.Traits{Kind: format.Parquet, CheckColumns: format.Parquet.CheckUniqueNames, UTF8: true, Parts: true, Typed: f.isTyped}
}

func (f parquetFormat) isTyped(column string) bool { return !slices.Contains(f.asText, column) }
