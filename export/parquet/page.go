package parquet

import (
	"errors"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"
)

// A page is a compressed page, with its header.
type page struct {
	header []byte
	// body is in the pieces that zstd has written, since one slice would be copied again and again as it grew.
	body [][]byte
	// bodySize is the length of body, and rawSize its length before compression.
	bodySize, rawSize int
}

// Write adds to the body.
func (p *page) Write(piece []byte) (int, error) {
	p.body = append(p.body, slices.Clone(piece))
	p.bodySize += len(piece)
	return len(piece), nil
}

// size returns how many bytes the page takes in the file.
func (p *page) size() int64 { return int64(len(p.header) + p.bodySize) }

func (p *page) writeTo(w io.Writer) error {
	if _, err := w.Write(p.header); err != nil {
		return err
	}
	for _, piece := range p.body {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// An effort says how hard zstd works.
type effort int

const (
	usual effort = iota
	// light leaves a block as it is if nothing in it repeats. It is for indexes, whose bits are packed already.
	light
	// thorough finds shorter repeats, in about twice the time.
	thorough
)

// A pageMaker has what one goroutine needs to make pages.
type pageMaker struct {
	zstd    [thorough + 1]*zstd.Encoder // each is made when it is first needed
	indexes []int32
	// levels and values are the two parts of the page that is being made. runs is for encoding them.
	levels, values, runs []byte
}

var pageMakers = sync.Pool{New: func() any { return new(pageMaker) }}

func getPageMaker() *pageMaker {
	m, _ := pageMakers.Get().(*pageMaker)
	return m
}

// release keeps the pageMaker for another use, unless a large row has made it large.
func (m *pageMaker) release() {
	if cap(m.levels)+cap(m.values)+cap(m.runs) <= maxPageBytes {
		pageMakers.Put(m)
	}
}

// encodeLevels encodes the levels with which the next data pages start.
func (m *pageMaker) encodeLevels(l layout, v *vector) error {
	m.levels = m.levels[:0]
	if l.lists > 0 {
		if err := m.appendLevels(v.repetitions, byte(l.lists)); err != nil {
			return err
		}
	}
	return m.appendLevels(v.definitions, l.maxDefinition())
}

func (m *pageMaker) appendLevels(levels []byte, maxLevel byte) (err error) {
	encoding := rle.Encoding{BitWidth: bits.Len8(maxLevel)}
	m.runs, err = encoding.EncodeLevels(m.runs, levels)
	m.levels = append(le.AppendUint32(m.levels, uint32(len(m.runs))), m.runs...)
	return err
}

// plainPage returns a data page with a vector's values. header has the counts.
func (m *pageMaker) plainPage(header metadata.DataPageHeader, s storage, values []byte, e effort) (*page, error) {
	if s.physical == metadata.Boolean {
		m.values = appendBits(m.values[:0], values)
		values = m.values
	}
	header.Encoding = metadata.Plain
	return m.newPage(metadata.PageHeader{Type: metadata.DataPage, DataPageHeader: thrift.New(header)}, e, m.levels, values)
}

// appendBits packs eight booleans into each byte, from its lowest bit.
func appendBits(dst, booleans []byte) []byte {
	for eight := range slices.Chunk(booleans, 8) {
		var packed byte
		for i, b := range eight {
			packed |= b << i
		}
		dst = append(dst, packed)
	}
	return dst
}

// indexPage returns a data page with m.indexes in place of the values. header has the counts.
func (m *pageMaker) indexPage(header metadata.DataPageHeader, d *dictionary) (*page, error) {
	if err := m.encodeIndexes(d); err != nil {
		return nil, err
	}
	header.Encoding = metadata.RLEDictionary
	return m.newPage(metadata.PageHeader{Type: metadata.DataPage, DataPageHeader: thrift.New(header)}, light, m.levels, m.values)
}

// encodeIndexes sets m.values from m.indexes.
func (m *pageMaker) encodeIndexes(d *dictionary) (err error) {
	encoding := rle.Encoding{BitWidth: d.indexBits()}
	m.runs, err = encoding.EncodeInt32(m.runs, m.indexes)
	m.values = append(append(m.values[:0], byte(encoding.BitWidth)), m.runs...)
	return err
}

func (m *pageMaker) dictionaryPage(d *dictionary) (*page, error) {
	header := metadata.DictionaryPageHeader{NumValues: int32(d.len()), Encoding: metadata.Plain}
	return m.newPage(metadata.PageHeader{Type: metadata.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, usual, d.values)
}

// newPage makes a page of some parts, and completes its header.
func (m *pageMaker) newPage(header metadata.PageHeader, e effort, parts ...[]byte) (*page, error) {
	p, err := m.compress(e, parts...)
	if err != nil {
		return nil, err
	}
	var checksum uint32
	for _, piece := range p.body {
		checksum = crc32.Update(checksum, crc32.IEEETable, piece)
	}
	header.CRC = int32(checksum)
	header.UncompressedPageSize = int32(p.rawSize)
	header.CompressedPageSize = int32(p.bodySize)
	p.header, err = marshal(&header)
	return p, err
}

var errPageSize = errors.New("a value is too large for Parquet, whose pages hold 2 GB")

// compress returns a page that has no header yet.
func (m *pageMaker) compress(e effort, parts ...[]byte) (*page, error) {
	p := new(page)
	for _, part := range parts {
		p.rawSize += len(part)
	}
	if maxCompressed(int64(p.rawSize))+pageCost > math.MaxInt32 {
		return nil, errPageSize
	}
	encoder := m.encoder(e)
	encoder.ResetContentSize(p, int64(p.rawSize))
	defer encoder.Reset(nil) // or the pool would keep the page
	for _, part := range parts {
		if _, err := encoder.Write(part); err != nil {
			return nil, err
		}
	}
	return p, encoder.Close()
}

func (m *pageMaker) encoder(e effort) *zstd.Encoder {
	if m.zstd[e] == nil {
		level := zstd.SpeedFastest
		if e == thorough {
			level = zstd.SpeedDefault
		}
		// The options are valid, so there is no error. A page has a checksum of its own.
		m.zstd[e], _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(e != light))
	}
	return m.zstd[e]
}

// marshal encodes one of the structures of Parquet's metadata.
func marshal(structure any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), structure)
}
