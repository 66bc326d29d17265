// These tests go through many megabytes on one goroutine, which the race detector would only slow down.
//go:build !race

package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type largeValue struct {
	typeName string
	raw      []byte
}

// largeValues returns values of about size bytes, one for each way in which a value is cut into pieces.
func largeValues(size int) []largeValue {
	fill := func(start, unit, end string) []byte {
		return []byte(start + strings.Repeat(unit, size/len(unit)) + end)
	}
	hour := hourFrom(year2024)
	hours := sequence(int4(size/32), size/32, func(int) []byte { return hour })
	return []largeValue{
		{"text", fill("", `"`, "")},
		{"text", fill("", "aé€", "")},
		{"text", fill("", "plain ", "\n")},
		{"text", fill("", " ", "=1;")},
		{"numeric", fill("-", "1", ".5")},
		{"bytea", fill("", "\x00\xff\"", "")},
		{"json", fill("[", "\"é\",\n", "1]")},
		{"_int8", array(size/12, func(int) []byte { return hour[5:13] })},
		{"_timestamptz", array(size/12, func(int) []byte { return hour[5:13] })},
		{"_bytea", array(1, func(int) []byte { return make([]byte, size) })},
		{"tstzmultirange", hours},
		{"_tstzmultirange", array(1, func(int) []byte { return hours })},
		{"_text", fill("{", `abc,"d e",NULL,`, "f}")},
		{"_text", fill(`{"`, `é\"\\`, `"}`)},
		{"_jsonb", fill(`{"[`, `\"a\",`, `1]"}`)},
		{"int2vector", fill("", "12345 ", "6")},
	}
}

func TestWriteRowEqualsAppendRow(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	const size = 3*column.PieceSize + 5
	marker := strings.Repeat("x", size)
	variants := slices.Clone(formats)
	for _, options := range []format.Options{{ForceQuoteAll: true}, {Delimiter: ';', Escape: '\\'}, {Quote: '1'}, {Null: &marker}} {
		variants = append(variants, formats[0])
		variants[len(variants)-1].options = options
	}
	values := append(largeValues(size), largeValue{"text", []byte(marker)}, largeValue{"text", []byte(marker[1:])})
	for i, f := range variants {
		for _, v := range values {
			for _, fromGoValue := range []bool{false, true} {
				columns := columnsOf(t, "a int4, b "+v.typeName+", c text, d "+v.typeName)
				row := [][]byte{int4(1), v.raw, nil, v.raw}
				if fromGoValue { // then a value need not be of its type
					columns[1].FromGoValue, columns[3].FromGoValue = true, true
					if !columns[3].Binary {
						row[3] = append(bytes.Clone(v.raw), '}')
					}
				}
				encoder := newEncoder(t, f.construct, f.options, columns)
				want, appendErr := encoder.AppendRow(nil, rowOf(row))
				var got bytes.Buffer
				what := fmt.Sprintf("%s (variant %d) of %s %.20q, FromGoValue %v", f.name, i, v.typeName, v.raw, fromGoValue)
				if err := errors.Join(appendErr, encoder.WriteRow(&got, row)); err != nil {
					t.Errorf("%s: %v", what, err)
				} else if !bytes.Equal(got.Bytes(), want) {
					t.Errorf("%s: WriteRow gave %d bytes that differ from AppendRow's %d", what, got.Len(), len(want))
				}
			}
		}
	}
}

type countingWriter struct{ bytes, writes, failFrom int }

var errFull = errors.New("full")

func (w *countingWriter) Write(p []byte) (int, error) {
	if w.writes++; w.writes == w.failFrom {
		return 0, errFull
	}
	w.bytes += len(p)
	return len(p), nil
}

func TestWriteRowAddsLittleMemory(t *testing.T) {
	pgtest.Slow(t)
	const size, limit = 2 << 20, 1 << 20 // one whole copy of a value is over the limit
	check := func(name string, encoder format.RowEncoder, row [][]byte) {
		var w countingWriter
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := encoder.WriteRow(&w, row)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > limit || w.bytes < size/2 {
			t.Errorf("%s: allocated %d bytes (at most %d) to write %d (at least %d), with error %v", name, allocated, limit, w.bytes, size/2, err)
		}
	}
	values := largeValues(size)
	for _, f := range formats {
		for _, v := range values {
			check(fmt.Sprintf("%s of %s %.20q", f.name, v.typeName, v.raw), newEncoder(t, f.construct, f.options, columnsOf(t, "v "+v.typeName)), [][]byte{v.raw})
		}
		wide := slices.Repeat([][]byte{values[0].raw[:size/1000]}, 1000)
		check(f.name+" of a wide row", newEncoder(t, f.construct, f.options, slices.Repeat(columnsOf(t, "v text"), len(wide))), wide)
	}
	huge := bytes.Repeat([]byte{'"'}, 100<<20)
	check("100 MB of quotes", newEncoder(t, copytext.NewCSV, format.Options{}, columnsOf(t, "v text")), [][]byte{huge})
}

func TestWriteRowStopsAtAFailedWrite(t *testing.T) {
	t.Parallel()
	for _, f := range formats {
		w := countingWriter{failFrom: 2}
		err := newEncoder(t, f.construct, f.options, columnsOf(t, "v bytea")).WriteRow(&w, [][]byte{make([]byte, 1<<20)})
		if !errors.Is(err, errFull) || w.writes != 2 {
			t.Errorf("%s: got error %v after %d writes, want %v after 2", f.name, err, w.writes, errFull)
		}
	}
}
