package parquet

import (
	"bufio"
	"errors"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// A file's columns all end their pages at the same row. That bounds the memory for any number of columns, and lets
// the pages be compressed side by side.
const (
	pageBytesPerColumn = 256 << 10
	maxPageBytes       = 4 << 20 // of all columns together
	maxCompressors     = 4

	dictionaryBytesPerColumn = 1 << 20
	maxDictionaryBytes       = 16 << 20 // of all columns together

	// A row group ends with the page that takes it past one of these.
	groupRows     = 1 << 20
	groupBytes    = 16 << 20
	groupRawBytes = 128 << 20 // for its reader's sake
)

// The most bytes that Parquet's own structures take, apart from names and bounds.
const (
	fileCost   = 320
	schemaCost = 128 // for each column, and again for each list
	groupCost  = 256 // for each column of a row group, and again for each list
	pageCost   = 160 // for a page's header, its zstd frame, and the ends of its levels and indexes
	indexCost  = 48  // for a page's entries in the page index
)

// maxCompressed returns the most that zstd makes of so many bytes, apart from its frame.
func maxCompressed(size int64) int64 { return size + size/100 }

// maxEncoded returns the most that vectors of this size add to a file. A value that is new to a dictionary takes at
// least 5 bytes of a vector, and gets an index of just over 2.
func maxEncoded(size int64) int64 { return maxCompressed(size + size/2) }

var errNoColumns = errors.New("the result has no columns, and a Parquet file needs one")

// A file is the format.File.
type file struct {
	format *parquetFormat
	limit  format.Limit
	w      offsetWriter
	footer *footer
	rows   int64 // that the file has taken

	// The open pages: rows that have not been encoded yet.
	open      []vector
	openRows  int64
	openBytes int64
	pageBytes int64 // at which they end

	// The open row group, without the open pages.
	chunks        []chunk
	groupRows     int64
	groupRawBytes int64

	// pagesCost is the most that one more page of each column adds to the file, apart from its values.
	pagesCost int64
	// size is the most that the file would take if it were closed after one more page with no values.
	size int64
}

// An offsetWriter knows how many bytes have been written to it.
type offsetWriter struct {
	buffer *bufio.Writer
	offset int64
}

func (w *offsetWriter) Write(p []byte) (int, error) {
	n, err := w.buffer.Write(p)
	w.offset += int64(n)
	return n, err
}

// NewFile implements format.Format.
func (f *parquetFormat) NewFile(w io.Writer, limit format.Limit) format.File {
	return &file{format: f, limit: limit, w: offsetWriter{buffer: bufio.NewWriterSize(w, format.BlockSize)}}
}

func (f *file) Begin(_ string, columns []column.Column) (err error) {
	count := int64(max(1, len(columns)))
	f.pageBytes = min(count*pageBytesPerColumn, maxPageBytes)
	dictionaryBytes := min(count*dictionaryBytesPerColumn, maxDictionaryBytes)
	if f.limit.Bytes > 0 {
		// An open dictionary counts at its size before compression, so large ones would end the file early.
		dictionaryBytes = min(dictionaryBytes, f.limit.Bytes/4)
	}
	layouts := make([]layout, len(columns))
	for i := range columns {
		l := f.format.layoutOf(&columns[i])
		layouts[i] = l
		f.chunks = append(f.chunks, chunk{layout: l, maxDictionaryBytes: int(dictionaryBytes / count)})
		// The first page of a chunk can bring a dictionary's page with it.
		f.pagesCost += int64(2*pageCost + indexCost + 2*(lengthSize+l.maxBound()))
	}
	f.open = make([]vector, len(columns))
	f.footer, err = newFooter(columns, layouts)
	if err != nil {
		return err
	}
	// This stays in the buffer, so an export that fails early writes nothing.
	_, err = io.WriteString(&f.w, magic)
	f.measure()
	return err
}

func (f *file) Write(next format.Block) error {
	if len(f.chunks) == 0 {
		return errNoColumns
	}
	rows, _ := next.(*block)
	// A large row starts new pages, so that it need not be copied to the open ones. It is always its block's last.
	if rows.Len() > 0 && int64(rows.sizes[rows.Len()-1]) >= f.pageBytes {
		if err := f.endPages(); err != nil {
			return err
		}
	}
	for rows.Len() > 0 {
		count, size := f.countRows(rows.sizes)
		if count == 0 && f.openRows == 0 {
			return nil // the file is full
		}
		if err := f.take(rows, count, size); err != nil {
			return err
		}
		// A file that is near its limit has room again once its pages are compressed.
		if rows.Len() > 0 || f.openBytes >= f.pageBytes {
			if err := f.endPages(); err != nil {
				return err
			}
		}
	}
	return nil
}

// countRows returns how many rows of these sizes the file has room for, and their size.
func (f *file) countRows(sizes []int) (count int, size int64) {
	for _, rowSize := range sizes {
		rows := f.rows + int64(count) + 1
		if rows > 1 && !f.limit.Allows(rows, f.size+maxEncoded(f.openBytes+size+int64(rowSize))) {
			break
		}
		count++
		size += int64(rowSize)
	}
	return count, size
}

// take moves the first rows of a block into the file.
func (f *file) take(rows *block, count int, size int64) error {
	taken := rows.vectors
	if count < rows.Len() {
		taken = make([]vector, len(rows.vectors))
		for i := range taken {
			taken[i], rows.vectors[i] = rows.vectors[i].cut(f.chunks[i].layout, count)
		}
	}
	rows.sizes = rows.sizes[count:]
	f.rows += int64(count)
	if f.openRows == 0 && size >= f.pageBytes { // a large row is not copied again
		return f.addPages(taken, int64(count), size)
	}
	for i := range taken {
		f.open[i].append(taken[i])
	}
	f.openRows += int64(count)
	f.openBytes += size
	return nil
}

// endPages adds the open pages to the row group.
func (f *file) endPages() error {
	if f.openRows == 0 {
		return nil
	}
	err := f.addPages(f.open, f.openRows, f.openBytes)
	resetVectors(f.open)
	f.openRows, f.openBytes = 0, 0
	return err
}

// addPages makes a page of each vector, and ends the row group if it is large enough.
func (f *file) addPages(vectors []vector, rows, size int64) error {
	var compressors errgroup.Group
	var started atomic.Int64 // columns that a compressor has taken
	for range min(runtime.GOMAXPROCS(0), maxCompressors, len(vectors)) {
		compressors.Go(func() error {
			m := getPageMaker()
			defer m.release()
			for {
				i := int(started.Add(1)) - 1
				if i >= len(vectors) {
					return nil
				}
				if err := f.chunks[i].addPage(m, &vectors[i], rows); err != nil {
					return err
				}
			}
		})
	}
	if err := compressors.Wait(); err != nil {
		return err
	}
	f.groupRows += rows
	f.groupRawBytes += size
	if f.groupRows >= groupRows || f.groupRawBytes >= groupRawBytes || f.groupSize() >= groupBytes {
		return f.endGroup()
	}
	f.measure()
	return nil
}

func (f *file) groupSize() (size int64) {
	for i := range f.chunks {
		size += f.chunks[i].size()
	}
	return size
}

// measure brings size up to date.
func (f *file) measure() {
	f.size = f.w.offset + f.groupSize() + f.pagesCost + f.footer.sizeWithOneMoreGroup()
}

// endGroup writes the open row group.
func (f *file) endGroup() error {
	if f.groupRows == 0 {
		return nil
	}
	m := getPageMaker()
	defer m.release()
	start := f.w.offset
	written := make([]*writtenChunk, len(f.chunks))
	for i := range f.chunks {
		var err error
		written[i], err = f.chunks[i].flush(m, &f.w)
		if err != nil {
			return err
		}
	}
	if err := f.footer.addGroup(start, f.groupRows, written); err != nil {
		return err
	}
	f.groupRows, f.groupRawBytes = 0, 0
	f.measure()
	return f.w.buffer.Flush()
}

// Close writes the footer, without which no reader opens the file.
func (f *file) Close(format.End) error {
	if len(f.chunks) == 0 {
		return errNoColumns
	}
	if err := f.endPages(); err != nil {
		return err
	}
	if err := f.endGroup(); err != nil {
		return err
	}
	if err := f.footer.writeTo(&f.w); err != nil {
		return err
	}
	return f.w.buffer.Flush()
}
