package parquet

import (
	"math"
	"reflect"
	"slices"

	parquetgo "github.com/parquet-go/parquet-go"
	metadata "github.com/parquet-go/parquet-go/format"
)

// A column has a least and a greatest value for each page and row group, by which readers skip rows. In two cases
// those bounds do harm, and the row group gets none for the column:
//
//   - They leave out NaN, so DuckDB would skip rows that match x = 'NaN' or x > 1e300.
//   - They are whole values that stay in memory until the footer, so long ones would make it grow with the file.

const maxBoundSize = 128

// A boundedType is a column's type, which watches the bounds of its pages.
type boundedType struct {
	parquetgo.Type
	bad bool // in the open row group
}

// maxSize returns the most bytes in a bound.
func (t *boundedType) maxSize() int {
	if t.Kind() == parquetgo.ByteArray {
		return maxBoundSize
	}
	return 16
}

func (t *boundedType) noteNaNs(values []parquetgo.Value) {
	switch kind := t.Kind(); {
	case t.bad:
	case kind == parquetgo.Float:
		t.bad = slices.ContainsFunc(values, func(v parquetgo.Value) bool { return math.IsNaN(float64(v.Float())) })
	case kind == parquetgo.Double:
		t.bad = slices.ContainsFunc(values, func(v parquetgo.Value) bool { return math.IsNaN(v.Double()) })
	}
}

// NewColumnIndexer implements parquetgo.Type.
func (t *boundedType) NewColumnIndexer(sizeLimit int) parquetgo.ColumnIndexer {
	return pageIndexer{t.Type.NewColumnIndexer(sizeLimit), t}
}

type pageIndexer struct {
	parquetgo.ColumnIndexer
	column *boundedType
}

func (p pageIndexer) IndexPage(values, nulls int64, least, greatest parquetgo.Value) {
	if least.Kind() == parquetgo.ByteArray && max(len(least.ByteArray()), len(greatest.ByteArray())) > maxBoundSize {
		p.column.bad = true
	}
	if p.column.bad { // a page without bounds makes the library leave out the column's index
		least, greatest = parquetgo.Value{}, parquetgo.Value{}
	}
	p.ColumnIndexer.IndexPage(values, nulls, least, greatest)
}

// dropBadBounds is called after each row group. The library can only leave out a column's bounds for the whole file,
// and keeps the row groups' metadata to itself until it has written it. A test holds it to the fields named here.
func dropBadBounds(w *parquetgo.GenericWriter[any], columns []*boundedType) {
	field := reflect.ValueOf(w)
	for _, name := range []string{"base", "writer", "rowGroups"} {
		if field = reflect.Indirect(field); field.Kind() != reflect.Struct {
			return
		}
		field = field.FieldByName(name)
	}
	if !field.IsValid() || field.Type() != reflect.TypeFor[[]metadata.RowGroup]() {
		return
	}
	groups := *(*[]metadata.RowGroup)(field.Addr().UnsafePointer())
	for i, c := range columns {
		if c.bad {
			statistics := &groups[len(groups)-1].Columns[i].MetaData.Statistics
			*statistics, c.bad = metadata.Statistics{NullCount: statistics.NullCount}, false
		}
	}
}
