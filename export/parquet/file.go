package parquet

import (
	"encoding/json"
	"errors"
	"io"
	"runtime"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// A file's columns all end their pages at the same row. That bounds the memory for any number of columns, and lets
// the pages be compressed side by side. A row group stays in memory, compressed, until it ends.
const (
	pageBytesPerColumn = 256 << 10
	maxPageBytes       = 8 << 20 // of all columns together
	maxCompressors     = 4

	// A row group ends with the page that takes it past one of these.
	groupRows     = 1 << 20
	groupBytes    = 16 << 20
	groupRawBytes = 128 << 20 // for its reader's sake
)

// The most bytes that Parquet's own structures take: once, and then for each column, apart from its name and its bounds.
const (
	fileCost   = 320
	schemaCost = 128
	pageCost   = 192
	groupCost  = 192
)

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

var errNoColumns = errors.New("the result has no columns, and a Parquet file needs one")

type file struct {
	parquetFormat
	dest   io.Writer
	limit  format.Limit
	writer *parquetgo.GenericWriter[any]
	bounds []*boundedType // of each column

	rows      int64
	pageBytes int // at which the pages end
	pending   int // bytes in the open pages, before compression
	group     struct{ start, rows, rawBytes int64 }

	// pagesCost and groupCost are what one more page or row group adds to the file, apart from the values.
	pagesCost, groupCost int64
	// overhead is the sum of such costs so far and of the schema's, and size is the most that the file would take if it
	// were closed after one more page with no values.
	overhead, size int64
}

// NewFile implements format.Format.
func (f parquetFormat) NewFile(w io.Writer, limit format.Limit) format.File {
	return &file{parquetFormat: f, dest: w, limit: limit}
}

func (f *file) Begin(_ string, columns []column.Column) error {
	var root orderedGroup
	types := make([]columnType, len(columns))
	for i := range columns {
		c := &columns[i]
		leaf, lists := f.layoutOf(c)
		bounded := &boundedType{Type: leaf.node.Type()}
		node := parquetgo.Optional(parquetgo.Leaf(bounded))
		for range lists {
			node = parquetgo.Optional(parquetgo.List(node))
		}
		root.fields = append(root.fields, parquetgo.Group{c.Name: node}.Fields()...)
		f.bounds, types[i] = append(f.bounds, bounded), typeOf(c)

		f.overhead += int64(len(c.Name) + schemaCost*(1+lists))
		f.pagesCost += int64(pageCost * (1 + lists))
		f.groupCost += int64(len(c.Name) + groupCost*(1+lists) + 2*bounded.maxSize())
	}
	metadata, err := json.Marshal(types)
	if err != nil {
		return err
	}
	// Plain values in pages of version 1 are what every reader knows.
	f.writer = parquetgo.NewGenericWriter[any](f.dest,
		parquetgo.NewSchema("schema", root), parquetgo.KeyValueMetadata("pgtext.columns", string(metadata)),
		parquetgo.DataPageVersion(1), parquetgo.DefaultEncoding(&parquetgo.Plain), parquetgo.Compression(codec),
		parquetgo.PageBufferSize(1<<30),     // endPages ends them
		parquetgo.DataPageStatistics(false), // they are in the page index, where a reader need not open the page
	)
	f.pageBytes = min(max(1, len(columns))*pageBytesPerColumn, maxPageBytes)
	f.overhead += int64(fileCost + len(metadata))
	f.size = f.overhead + f.pagesCost + f.groupCost
	return nil
}

// An orderedGroup is a group whose fields keep their order. The library's own sorts them by name.
type orderedGroup struct {
	parquetgo.Group
	fields []parquetgo.Field
}

func (g orderedGroup) Fields() []parquetgo.Field { return g.fields }

// A columnType is one entry of pgtext.columns in the file's metadata.
type columnType struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

func typeOf(c *column.Column) columnType {
	if c.TypeName == "" && c.Type != column.Other {
		return columnType{c.Name, c.Type.Name}
	}
	return columnType{c.Name, c.TypeName}
}

func (f *file) Write(rows format.Block) error {
	if len(f.bounds) == 0 {
		return errNoColumns
	}
	block, _ := rows.(*encoder)
	for {
		if err := f.add(block, f.reserve(block.sizes[block.next:])); err != nil {
			return err
		}
		// Short of its limit, a file has room again once its pages are compressed.
		if f.pending == 0 || block.Len() == 0 && f.pending < f.pageBytes {
			return nil
		}
		if err := f.endPages(); err != nil {
			return err
		}
	}
}

// reserve counts as many rows of these sizes as fit the open pages and the file, and returns their number.
func (f *file) reserve(sizes []int) (rows int) {
	for _, size := range sizes {
		pending := int64(f.pending) + int64(size)
		// zstd adds less than a hundredth to what it cannot compress.
		if f.pending >= f.pageBytes || f.rows > 0 && !f.limit.Allows(f.rows+1, f.size+pending+pending/100) {
			break
		}
		f.rows, f.pending, rows = f.rows+1, f.pending+size, rows+1
	}
	return rows
}

func (f *file) add(block *encoder, rows int) error {
	if rows == 0 {
		return nil
	}
	for i, w := range f.writer.ColumnWriters() {
		values := block.columns[i].take(rows)
		f.bounds[i].noteNaNs(values)
		if _, err := w.WriteRowValues(values); err != nil {
			return err
		}
	}
	block.next += rows
	f.group.rows += int64(rows)
	return nil
}

// endPages compresses the open pages, and ends the row group if it is large enough.
func (f *file) endPages() error {
	var compressors errgroup.Group
	compressors.SetLimit(min(runtime.GOMAXPROCS(0), maxCompressors))
	for _, w := range f.writer.ColumnWriters() {
		compressors.Go(w.Flush)
	}
	err := compressors.Wait()
	f.group.rawBytes += int64(f.pending)
	f.overhead, f.pending = f.overhead+f.pagesCost, 0
	if err == nil && (f.group.rows >= groupRows || f.group.rawBytes >= groupRawBytes || f.writer.Size()-f.group.start >= groupBytes) {
		err = f.endGroup()
	}
	f.size = f.writer.Size() + f.overhead + f.pagesCost + f.groupCost
	return err
}

func (f *file) endGroup() error {
	if err := f.writer.Flush(); err != nil {
		return err
	}
	dropBadBounds(f.writer, f.bounds)
	f.overhead += f.groupCost
	f.group.start, f.group.rows, f.group.rawBytes = f.writer.Size(), 0, 0
	return nil
}

// Close writes the footer, without which no reader opens the file.
func (f *file) Close(format.End) error {
	if len(f.bounds) == 0 {
		return errNoColumns
	}
	if err := f.endPages(); err != nil {
		return err
	}
	if err := f.endGroup(); err != nil {
		return err
	}
	return f.writer.Close()
}
