package parquet

import (
	"bytes"
	"slices"

	metadata "github.com/parquet-go/parquet-go/format"
)

// A chunk is one column's part of the open row group. Its pages stay in memory until the row group ends.
//
// Its first values decide whether it has a dictionary, and how hard zstd works on it. If the dictionary fills up, the
// later pages are plain.
type chunk struct {
	layout
	maxDictionaryBytes int

	dictionary *dictionary // nil if no page refers to one
	indexed    int         // how many pages refer to it; they are the first
	effort     effort      // for its plain pages
	pages      []dataPage
	// pagesSize is the most that the pages take in the file, with their entries in the page index.
	pagesSize int64
}

// A dataPage is a page of rows, with what the metadata tells of it.
type dataPage struct {
	*page
	rows, levels, nulls int64
	// least and greatest are nil if the page has only NULLs, or if they would do harm.
	least, greatest []byte
}

func (p *dataPage) hasValues() bool { return p.nulls < p.levels }

// size returns the most that the chunk adds to the file, apart from its entry in the footer.
func (c *chunk) size() int64 {
	if c.dictionary == nil {
		return c.pagesSize
	}
	return c.pagesSize + maxCompressed(int64(len(c.dictionary.values))) + pageCost
}

// addPage makes a page of a vector that has so many rows.
func (c *chunk) addPage(m *pageMaker, v *vector, rows int64) (err error) {
	if len(c.pages) == 0 {
		if err := c.chooseEncoding(m, v.values); err != nil {
			return err
		}
	}
	if err := m.encodeLevels(c.layout, v); err != nil {
		return err
	}
	levels := len(v.definitions)
	nulls := levels - bytes.Count(v.definitions, []byte{c.maxDefinition()})
	p := dataPage{rows: rows, levels: int64(levels), nulls: int64(nulls)}
	header := metadata.DataPageHeader{
		NumValues: int32(levels), DefinitionLevelEncoding: metadata.RLE, RepetitionLevelEncoding: metadata.RLE,
		Statistics: metadata.Statistics{NullCount: p.nulls},
	}
	isIndexed := c.findIndexes(m, v.values)
	if isIndexed {
		c.indexed++
		p.page, err = m.indexPage(header, c.dictionary)
	} else {
		p.page, err = m.plainPage(header, c.storage, v.values, c.effort)
	}
	if err != nil {
		return err
	}
	if c.indexed == 0 {
		c.dictionary = nil
	}

	if p.hasValues() {
		values := v.values
		if isIndexed && c.physical == metadata.ByteArray { // comparing strings is slow, so each is compared once
			m.values = c.dictionary.appendDistinct(m.values[:0], m.indexes)
			values = m.values
		}
		p.least, p.greatest = c.bounds(values)
	}
	c.pages = append(c.pages, p)
	c.pagesSize += p.size() + int64(len(p.least)+len(p.greatest)) + indexCost
	return nil
}

// A page of more than maxUsualPage bytes has a large row. It is only compressed, so that its memory is not needed again
// for indexes or for trials.
const maxUsualPage = 2 * maxPageBytes

// chooseEncoding tries the ways to store the chunk on its first page's values.
func (c *chunk) chooseEncoding(m *pageMaker, values []byte) error {
	const minBytes = 1 << 10 // below this, a dictionary's own page would take what it saves
	if c.physical == metadata.Boolean || len(values) < minBytes || len(values) > maxUsualPage {
		return nil
	}
	const sampleValues = 8192
	pays, err := c.tryDictionary(m, values[:c.sizeOfSome(values, sampleValues)])
	if pays || err != nil {
		return err
	}
	c.dictionary = nil
	if c.physical != metadata.Int64 {
		return nil
	}
	return c.chooseEffort(m, values)
}

// tryDictionary starts a dictionary, and reports whether it is likely to hold the column and to make it smaller.
// Sorted IDs that repeat a few times would fit, but zstd packs them better than their indexes.
func (c *chunk) tryDictionary(m *pageMaker, sample []byte) (pays bool, _ error) {
	c.dictionary = newDictionary(c.storage, c.maxDictionaryBytes)
	if !c.findIndexes(m, sample) || !c.dictionary.willHoldColumn(len(m.indexes)) {
		return false, nil
	}
	// A shorter stretch shows whether the values are in an order that suits zstd.
	const trialValues = 2048
	m.indexes = m.indexes[:min(len(m.indexes), trialValues)]
	sample = sample[:c.sizeOfSome(sample, trialValues)]
	if err := m.encodeIndexes(c.dictionary); err != nil {
		return false, err
	}
	indexed, err := m.compress(light, m.values)
	if err != nil {
		return false, err
	}
	plain, err := m.compress(usual, sample)
	return err == nil && indexed.bodySize < plain.bodySize, err
}

// chooseEffort has zstd work harder if that saves a tenth of its input, by which its time goes.
// It does for timestamps that are evenly spaced, whose repeats are too short for the usual level to find.
func (c *chunk) chooseEffort(m *pageMaker, values []byte) error {
	minGain := len(values) / 10
	plain, err := m.compress(usual, values)
	if err != nil || plain.bodySize < 2*minGain {
		return err
	}
	smaller, err := m.compress(thorough, values)
	if err == nil && plain.bodySize-smaller.bodySize >= minGain {
		c.effort = thorough
	}
	return err
}

// findIndexes sets m.indexes for a page's values. It reports false if the page must be plain.
func (c *chunk) findIndexes(m *pageMaker, values []byte) (ok bool) {
	if c.dictionary == nil || c.indexed < len(c.pages) || len(values) > maxUsualPage {
		return false
	}
	m.indexes, ok = c.dictionary.appendIndexes(m.indexes[:0], values)
	return ok
}

// A writtenChunk is what the footer and the page index tell of a chunk.
type writtenChunk struct {
	metadata.ColumnMetaData
	offsets metadata.OffsetIndex
	bounds  *metadata.ColumnIndex // nil if the chunk has none
}

// flush writes the chunk's pages, and empties it for the next row group.
func (c *chunk) flush(m *pageMaker, w *offsetWriter) (*writtenChunk, error) {
	written := &writtenChunk{ColumnMetaData: metadata.ColumnMetaData{Type: c.physical, Codec: metadata.Zstd}}
	write := func(p *page) error {
		written.TotalCompressedSize += p.size()
		written.TotalUncompressedSize += int64(len(p.header) + p.rawSize)
		return p.writeTo(w)
	}
	if c.dictionary != nil {
		p, err := m.dictionaryPage(c.dictionary)
		if err != nil {
			return nil, err
		}
		written.DictionaryPageOffset = w.offset
		if err := write(p); err != nil {
			return nil, err
		}
	}
	written.DataPageOffset = w.offset
	var rows int64
	for _, p := range c.pages {
		location := metadata.PageLocation{Offset: w.offset, CompressedPageSize: int32(p.size()), FirstRowIndex: rows}
		written.offsets.PageLocations = append(written.offsets.PageLocations, location)
		written.NumValues += p.levels
		written.Statistics.NullCount += p.nulls
		rows += p.rows
		if err := write(p.page); err != nil {
			return nil, err
		}
	}
	c.describeEncodings(written)
	c.describeBounds(written)
	*c = chunk{layout: c.layout, maxDictionaryBytes: c.maxDictionaryBytes}
	return written, nil
}

// describeEncodings tells a reader, among other things, whether the dictionary has all the chunk's values.
func (c *chunk) describeEncodings(written *writtenChunk) {
	add := func(kind metadata.PageType, encoding metadata.Encoding, pages int) {
		stats := metadata.PageEncodingStats{PageType: kind, Encoding: encoding, Count: int32(pages)}
		written.EncodingStats = append(written.EncodingStats, stats)
	}
	written.Encoding = []metadata.Encoding{metadata.Plain, metadata.RLE}
	if c.dictionary != nil {
		written.Encoding = append(written.Encoding, metadata.RLEDictionary)
		add(metadata.DictionaryPage, metadata.Plain, 1)
		add(metadata.DataPage, metadata.RLEDictionary, c.indexed)
	}
	if c.indexed < len(c.pages) {
		add(metadata.DataPage, metadata.Plain, len(c.pages)-c.indexed)
	}
}

// describeBounds gives the bounds of the chunk and of each page, unless a page that has values has none.
func (c *chunk) describeBounds(written *writtenChunk) {
	if slices.ContainsFunc(c.pages, func(p dataPage) bool { return p.hasValues() && p.least == nil }) {
		return
	}
	index := &metadata.ColumnIndex{BoundaryOrder: metadata.Unordered}
	var allBounds []byte
	for _, p := range c.pages {
		var least, greatest []byte
		if p.hasValues() {
			least, greatest = c.inMetadata(p.least), c.inMetadata(p.greatest)
			allBounds = append(append(allBounds, p.least...), p.greatest...)
		}
		index.NullPages = append(index.NullPages, !p.hasValues())
		index.NullCounts = append(index.NullCounts, p.nulls)
		index.MinValues = append(index.MinValues, least)
		index.MaxValues = append(index.MaxValues, greatest)
	}
	written.bounds = index
	if allBounds != nil {
		least, greatest := c.bounds(allBounds)
		written.Statistics.MinValue, written.Statistics.MaxValue = c.inMetadata(least), c.inMetadata(greatest)
	}
}
