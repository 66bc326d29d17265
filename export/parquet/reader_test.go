package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/big"
	"math/bits"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// These tests read files with this small reader, since parquet-go's own would add six modules to go.mod. It reads them
// in compat/, and DuckDB, pyarrow, pandas, polars and Spark do in internal/testing/conformance.

var le = binary.LittleEndian

type file struct {
	metadata.FileMetaData
	data    []byte
	columns []fileColumn
}

type fileColumn struct {
	name  string
	lists int
	leaf  metadata.SchemaElement
}

// An entry is a value, a NULL or an empty list.
type entry struct {
	repetition, definition int
	value                  string
}

func hasFooter(data []byte) bool { return len(data) > 12 && bytes.HasSuffix(data, []byte("PAR1")) }

func open(t *testing.T, data []byte) *file {
	t.Helper()
	if !hasFooter(data) || !bytes.HasPrefix(data, []byte("PAR1")) {
		t.Fatal("the file lacks its start or its end")
	}
	f := &file{data: data}
	end := len(data) - 8
	decode(t, data[end-int(le.Uint32(data[end:])):end], &f.FileMetaData)
	for nodes := f.Schema[1:]; len(nodes) > 0; nodes = nodes[1:] {
		c := fileColumn{name: nodes[0].Name}
		for !nodes[0].Type.Valid {
			c.lists++
			nodes = nodes[2:]
		}
		c.leaf = nodes[0]
		f.columns = append(f.columns, c)
	}
	return f
}

// decode reads a structure from the start of data, and returns the rest.
func decode(t *testing.T, data []byte, structure any) []byte {
	t.Helper()
	r := bytes.NewReader(data)
	check(t, thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r)).Decode(structure))
	return data[len(data)-r.Len():]
}

// typeName spells the column's type, with [] before it for each list.
func (c fileColumn) typeName() string {
	name := c.leaf.Type.V.String()
	if c.leaf.LogicalType.Value != nil {
		name = strings.NewReplacer("isAdjustedToUTC=", "", "unit=", "").Replace(c.leaf.LogicalType.String())
	}
	return strings.Repeat("[]", c.lists) + name
}

// rowsOf returns each row's values. A date, a time and a decimal are the integers that the file holds.
func rowsOf(t *testing.T, f *file) [][]string {
	t.Helper()
	rows := make([][]string, f.NumRows)
	for i, c := range f.columns {
		var entries []entry
		for _, group := range f.RowGroups {
			entries = append(entries, c.readChunk(t, f.data, &group.Columns[i].MetaData)...)
		}
		for row := range rows {
			n := lengthOfFirst(entries, 0)
			rows[row] = append(rows[row], c.show(entries[:n], 0))
			entries = entries[n:]
		}
		pgtest.Equal(t, "values after the last row", len(entries), 0)
	}
	return rows
}

// lengthOfFirst counts the entries of the first value that stands inside depth lists.
func lengthOfFirst(entries []entry, depth int) int {
	n := 1
	for n < len(entries) && entries[n].repetition > depth {
		n++
	}
	return n
}

func (c fileColumn) show(entries []entry, depth int) string {
	switch first := entries[0]; {
	case first.definition == 2*depth:
		return "NULL"
	case depth == c.lists:
		return first.value
	case first.definition == 2*depth+1:
		return "[]"
	}
	var elements []string
	for len(entries) > 0 {
		n := lengthOfFirst(entries, depth+1)
		elements = append(elements, c.show(entries[:n], depth+1))
		entries = entries[n:]
	}
	return "[" + strings.Join(elements, " ") + "]"
}

var unzstd, _ = zstd.NewReader(nil)

func (c fileColumn) readChunk(t *testing.T, data []byte, chunk *metadata.ColumnMetaData) (entries []entry) {
	t.Helper()
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		start = chunk.DictionaryPageOffset
	}
	var dictionary []string
	for rest := data[start : start+chunk.TotalCompressedSize]; len(rest) > 0; {
		var header metadata.PageHeader
		rest = decode(t, rest, &header)
		compressed := rest[:header.CompressedPageSize]
		rest = rest[len(compressed):]
		pgtest.Equal(t, "a page's checksum", uint32(header.CRC), crc32.ChecksumIEEE(compressed))
		body, err := unzstd.DecodeAll(compressed, nil)
		check(t, err)
		pgtest.Equal(t, "a page's size", int(header.UncompressedPageSize), len(body))
		if header.Type == metadata.DictionaryPage {
			dictionary = c.readPlain(body)
		} else {
			entries = append(entries, c.readPage(t, header.DataPageHeader.V, body, dictionary)...)
		}
	}
	pgtest.Equal(t, "a chunk's values", int64(len(entries)), chunk.NumValues)
	return entries
}

func (c fileColumn) readPage(t *testing.T, header metadata.DataPageHeader, body []byte, dictionary []string) []entry {
	t.Helper()
	readLevels := func(maxLevel int) []byte {
		if maxLevel == 0 {
			return make([]byte, header.NumValues)
		}
		end := 4 + le.Uint32(body)
		levels, err := (&rle.Encoding{BitWidth: bits.Len(uint(maxLevel))}).DecodeLevels(nil, body[4:end])
		check(t, err)
		body = body[end:]
		return levels
	}
	repetitions := readLevels(c.lists)
	definitions := readLevels(2*c.lists + 1)

	var values []string
	if header.Encoding == metadata.Plain {
		values = c.readPlain(body)
	} else {
		indexes, err := new(rle.DictionaryEncoding).DecodeInt32(nil, body)
		check(t, err)
		for _, index := range indexes {
			values = append(values, dictionary[index])
		}
	}
	entries := make([]entry, header.NumValues)
	for i := range entries {
		entries[i] = entry{repetition: int(repetitions[i]), definition: int(definitions[i])}
		if entries[i].definition == 2*c.lists+1 {
			entries[i].value = values[0]
			values = values[1:]
		}
	}
	return entries
}

func (c fileColumn) readPlain(data []byte) (values []string) {
	for len(data) > 0 {
		size := int(c.leaf.TypeLength.V)
		switch c.leaf.Type.V {
		case metadata.Boolean:
			for bit := range 8 {
				values = append(values, fmt.Sprint(data[0]>>bit&1 == 1))
			}
			data = data[1:]
			continue
		case metadata.Int32, metadata.Float:
			size = 4
		case metadata.Int64, metadata.Double:
			size = 8
		case metadata.ByteArray:
			size = int(le.Uint32(data))
			data = data[4:]
		default:
		}
		values = append(values, c.showValue(data[:size]))
		data = data[size:]
	}
	return values
}

// showValue also takes a bound from the metadata.
func (c fileColumn) showValue(v []byte) string {
	switch physical, name := c.leaf.Type.V, strings.TrimLeft(c.typeName(), "[]"); {
	case physical == metadata.Boolean:
		return fmt.Sprint(v[0] == 1)
	case physical == metadata.ByteArray:
		return fmt.Sprintf("%q", v)
	case name == "UUID":
		return fmt.Sprintf("%x", v)
	case physical == metadata.FixedLenByteArray:
		n := new(big.Int).SetBytes(v)
		return n.Sub(n, new(big.Int).Lsh(big.NewInt(int64(n.Bit(127))), 128)).String()
	case name == "INT(32,false)":
		return fmt.Sprint(le.Uint32(v))
	case physical == metadata.Int32:
		return fmt.Sprint(int32(le.Uint32(v)))
	case physical == metadata.Float:
		return fmt.Sprint(math.Float32frombits(le.Uint32(v)))
	case physical == metadata.Double:
		return fmt.Sprint(math.Float64frombits(le.Uint64(v)))
	}
	return fmt.Sprint(int64(le.Uint64(v)))
}
