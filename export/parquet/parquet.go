// Package parquet adds Parquet files to the formats of package export.
//
// Booleans, integers, floats, dates, timestamps, byteas and JSON get Parquet's own types, a numeric of up to 38 digits
// is a DECIMAL, and an array is a LIST. All else is a STRING with PostgreSQL's text. That includes uuid and time, whose
// Parquet types Spark cannot open, unless [export.Options.UUIDAndTimeTypes] is set. The schema depends on the columns'
// types and the options alone, and the key pgtext.columns in the file's metadata names the PostgreSQL types.
//
// No value is changed. One that its Parquet type cannot hold, such as infinity or an array of two dimensions, fails the
// export, unless [export.Options.AsText] names its column.
package parquet

// The way of a value: an encoder (encoder.go) converts it and appends it to its column's vector (vector.go). The file
// (file.go) gathers vectors until they are large enough for pages, which each column's chunk (chunk.go) encodes and
// compresses. The chunks are written as a row group, and the footer (footer.go) lists the row groups.
//
// parquet-go supplies the metadata's structures and the encoding of levels and indexes. Its writer is not used, since it
// takes 24 bytes for each value, and cannot leave out the bounds of one row group.

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/format"
)

// Format is Parquet with zstd, for [export.Options]. Header makes no difference. Null and the options of CSV and JSON
// are refused.
var Format = export.Format(format.Parquet.ID)

func init() { format.Linked[format.Parquet.ID] = newFormat }

// A parquetFormat is the format.Format of one export.
type parquetFormat struct {
	uuidAndTimeTypes bool
	// otherNumerics is the type for numerics that have no DECIMAL of their own.
	otherNumerics *leaf
	numericStrings
}

func newFormat(o format.Options) (format.Format, error) {
	f := &parquetFormat{uuidAndTimeTypes: o.UUIDAndTimeTypes, otherNumerics: stringLeaf}
	precision, scale := o.DecimalPrecision, o.DecimalScale
	if precision == 0 && scale == 0 {
		return f, nil
	}
	if precision < 1 || precision > digits128 || scale < 0 || scale > precision {
		return nil, fmt.Errorf("there is no DECIMAL(%d,%d): the precision must be from 1 to %d, and the scale from 0 to the precision",
			precision, scale, digits128)
	}
	f.otherNumerics = decimal{precision, scale}.leaf()
	return f, nil
}

// Traits implements format.Format.
func (f *parquetFormat) Traits() format.Traits {
	return format.Traits{Kind: format.Parquet, CheckHeaders: checkNames, UTF8: true, Parts: true, Typed: true}
}

// checkNames refuses names that are equal, or that differ only in case. Spark cannot read a file with either.
func checkNames(names []string) error {
	if err := format.Parquet.CheckUniqueNames(names); err != nil {
		return err
	}
	seen := make(map[string]string, len(names))
	for _, name := range names {
		lower := strings.ToLower(name)
		if earlier, ok := seen[lower]; ok {
			return fmt.Errorf("export: the columns %q and %q differ only in case, which readers of parquet such as Spark refuse: rename one with AS",
				earlier, name)
		}
		seen[lower] = name
	}
	return nil
}
