package parquet

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/internal/column"
)

// magic starts and ends a file.
const magic = "PAR1"

// createdBy has the form that Java's readers parse. They distrust the bounds of strings in a file whose writer they
// cannot tell.
const createdBy = "pgtext version 1.0.0"

// Spark 2 counted days before 1582 in the Julian calendar. Spark 3 refuses such dates, and timestamps before 1900,
// unless this key says that the file was written in the Gregorian calendar of Spark 3, which is also PostgreSQL's.
var sparkCalendar = metadata.KeyValue{Key: "org.apache.spark.version", Value: "3.0.0"}

// A footer is what follows the row groups: the page index, and then the file's metadata.
type footer struct {
	metadata.FileMetaData
	paths [][]string // of each column's leaf in the schema

	// The two parts of the page index. Until writeTo, the row groups' offsets of their entries count from these starts.
	columnIndexes, offsetIndexes []byte

	// schemaSize is the most that the metadata takes without row groups, and groupSize the most that each adds.
	schemaSize, groupSize int64
}

// A columnType is one entry of pgtext.columns in the file's metadata.
type columnType struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

func typeOf(c *column.Column) columnType {
	if c.TypeName == "" && c.Type != column.Other {
		return columnType{c.Header(), c.Type.Name}
	}
	return columnType{c.Header(), c.TypeName}
}

func newFooter(columns []column.Column, layouts []layout) (*footer, error) {
	f := &footer{FileMetaData: metadata.FileMetaData{Version: 1, CreatedBy: createdBy}}
	f.Schema = append(f.Schema, metadata.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(columns)))})
	types := make([]columnType, len(columns))
	for i, l := range layouts {
		name := columns[i].Header()
		f.addColumn(name, l)
		types[i] = typeOf(&columns[i])
		f.schemaSize += int64(len(name) + schemaCost*(1+l.lists))
		f.groupSize += int64(len(name) + groupCost*(1+l.lists) + 2*l.maxBound())
	}
	typesJSON, err := json.Marshal(types)
	f.KeyValueMetadata = []metadata.KeyValue{{Key: "pgtext.columns", Value: string(typesJSON)}, sparkCalendar}
	f.schemaSize += int64(fileCost + len(typesJSON))
	return f, err
}

// addColumn adds a column to the schema, which lists its nodes depth first. A list is two nodes above its element.
func (f *footer) addColumn(name string, l layout) {
	optional := thrift.New(metadata.Optional)
	oneChild := thrift.New(int32(1))
	path := []string{name}
	for range l.lists {
		list := metadata.SchemaElement{
			Name: name, RepetitionType: optional, NumChildren: oneChild,
			LogicalType: metadata.LogicalType{Value: &metadata.ListType{}}, ConvertedType: thrift.New(deprecated.List),
		}
		entries := metadata.SchemaElement{Name: "list", RepetitionType: thrift.New(metadata.Repeated), NumChildren: oneChild}
		f.Schema = append(f.Schema, list, entries)
		name = "element"
		path = append(path, entries.Name, name)
	}
	node := metadata.SchemaElement{
		Name: name, RepetitionType: optional, Type: thrift.New(l.physical),
		LogicalType: metadata.LogicalType{Value: l.logical}, ConvertedType: l.converted,
	}
	if l.physical == metadata.FixedLenByteArray {
		node.TypeLength = thrift.New(int32(l.size))
	}
	if l.decimal != nil {
		node.Precision = thrift.New(int32(l.decimal.precision))
		node.Scale = thrift.New(int32(l.decimal.scale))
	}
	f.Schema = append(f.Schema, node)
	f.paths = append(f.paths, path)
	f.ColumnOrders = append(f.ColumnOrders, metadata.ColumnOrder{Value: &metadata.TypeDefinedOrder{}})
}

// sizeWithOneMoreGroup returns the most that the footer would take then, without that group's page index.
func (f *footer) sizeWithOneMoreGroup() int64 {
	return f.schemaSize + int64(len(f.RowGroups)+1)*f.groupSize + int64(len(f.columnIndexes)+len(f.offsetIndexes))
}

var errTooManyGroups = errors.New("a Parquet file holds 32,767 row groups: cut the export into parts")

// addGroup adds a row group that has been written from the offset start.
func (f *footer) addGroup(start, rows int64, chunks []*writtenChunk) error {
	if len(f.RowGroups) == math.MaxInt16 {
		return errTooManyGroups
	}
	group := metadata.RowGroup{NumRows: rows, FileOffset: start, Ordinal: int16(len(f.RowGroups))}
	group.Columns = make([]metadata.ColumnChunk, len(chunks))
	for i, c := range chunks {
		entry := &group.Columns[i]
		entry.MetaData = c.ColumnMetaData
		entry.MetaData.PathInSchema = f.paths[i]
		group.TotalByteSize += c.TotalUncompressedSize
		group.TotalCompressedSize += c.TotalCompressedSize
		if err := f.addPageIndex(entry, c); err != nil {
			return err
		}
	}
	f.RowGroups = append(f.RowGroups, group)
	f.NumRows += rows
	return nil
}

func (f *footer) addPageIndex(entry *metadata.ColumnChunk, c *writtenChunk) error {
	offsets, err := marshal(&c.offsets)
	if err != nil {
		return err
	}
	entry.OffsetIndexOffset, entry.OffsetIndexLength = int64(len(f.offsetIndexes)), int32(len(offsets))
	f.offsetIndexes = append(f.offsetIndexes, offsets...)
	if c.bounds == nil {
		return nil
	}
	bounds, err := marshal(c.bounds)
	entry.ColumnIndexOffset, entry.ColumnIndexLength = int64(len(f.columnIndexes)), int32(len(bounds))
	f.columnIndexes = append(f.columnIndexes, bounds...)
	return err
}

// writeTo ends the file.
func (f *footer) writeTo(w *offsetWriter) error {
	for _, group := range f.RowGroups {
		for i := range group.Columns {
			entry := &group.Columns[i]
			entry.OffsetIndexOffset += w.offset + int64(len(f.columnIndexes))
			if entry.ColumnIndexLength > 0 {
				entry.ColumnIndexOffset += w.offset
			}
		}
	}
	encoded, err := marshal(&f.FileMetaData)
	if err != nil {
		return err
	}
	end := append(le.AppendUint32(nil, uint32(len(encoded))), magic...)
	for _, part := range [][]byte{f.columnIndexes, f.offsetIndexes, encoded, end} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
