package format_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/format/copytext"
	"github.com/pgtext/pgtext/internal/format/jsontext"
	"github.com/pgtext/pgtext/textcodec"
)

// The tests and the benchmark in this package run the streaming formats on rows made here, with no server.

var be = binary.BigEndian

var formats = []struct {
	name      string
	construct format.Constructor
	options   format.Options
}{
	{"csv", copytext.NewCSV, format.Options{}},
	{"jsonl", jsontext.NewJSONLines, format.Options{}},
	{"text", copytext.NewText, format.Options{}},
	{"spreadsheet", copytext.NewSpreadsheet, format.Options{DecimalComma: true}},
}

func newEncoder(t testing.TB, construct format.Constructor, options format.Options, columns []column.Column) format.RowEncoder {
	f, err := construct(options)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := f.NewEncoder(columns, nil).(format.RowEncoder)
	return rows
}

// columnsOf takes "name type, name type", and gives each column the wire format that an export would ask for.
func columnsOf(t testing.TB, list string) (columns []column.Column) {
	zone, err := textcodec.LoadZone("EST5EDT,M3.2.0,M11.1.0")
	if err != nil {
		t.Fatal(err)
	}
	settings := column.Settings{Known: math.MaxUint8, Zone: zone}
	for c := range strings.SplitSeq(list, ", ") {
		name, typeName, _ := strings.Cut(c, " ")
		typ := column.TypeOfName(typeName)
		binary := settings.WantsBinary(typ) && typ != column.Numeric // the tests write numerics as text
		columns = append(columns, column.Column{Name: name, Encoder: settings.Encoder(typ, binary)})
	}
	return columns
}

func int4(v int) []byte       { return be.AppendUint32(nil, uint32(v)) }
func int8s(v int64) []byte    { return be.AppendUint64(nil, uint64(v)) }
func float8(v float64) []byte { return be.AppendUint64(nil, math.Float64bits(v)) }

// sequence appends n values, each after its length, as arrays and ranges hold them.
func sequence(dst []byte, n int, value func(i int) []byte) []byte {
	for i := range n {
		v := value(i)
		dst = append(be.AppendUint32(dst, uint32(len(v))), v...)
	}
	return dst
}

func array(n int, element func(i int) []byte) []byte {
	header := append(int4(1), make([]byte, 8)...)
	return sequence(append(append(header, int4(n)...), int4(1)...), n, element)
}

func hourFrom(micros int64) []byte {
	const lowerInclusive = 2
	return sequence([]byte{lowerInclusive}, 2, func(i int) []byte { return int8s(micros + int64(i)*3600e6) })
}

const year2024 = 8766 * 86400e6 // in microseconds since 2000

// workloads have rows like those of the tables in internal/testing/bench.
var workloads = []struct {
	name, columns string
	row           func(r *rand.Rand, i int) [][]byte
}{
	{
		"events", "id int8, account int4, created_at timestamptz, updated_at timestamptz, shipped_at timestamp, due date, score float8, paid bool",
		func(r *rand.Rand, i int) [][]byte {
			moment := func() []byte { return int8s(year2024 + r.Int64N(700*86400e6)) }
			row := [][]byte{int8s(int64(i)), int4(r.IntN(1e6)), moment(), moment(), moment(), int4(7305 + i%2000), float8(r.Float64() * 1000), {"fft"[i%3]}}
			if i%5 == 0 {
				row[4] = nil
			}
			return row
		},
	},
	{
		"orders", "id int8, ref uuid, created_at timestamptz, total numeric, status text, email text, note text, attrs jsonb",
		func(r *rand.Rand, i int) [][]byte {
			var note []byte
			if i%10 == 0 {
				note = []byte(`leave at door, ring "twice"`)
			} else if i%3 != 0 {
				note = []byte(strings.Repeat("lorem ipsum ", 1+i%5))
			}
			return [][]byte{
				int8s(int64(i)), append(int8s(r.Int64()), int8s(r.Int64())...), int8s(year2024 + int64(i)*13141593),
				fmt.Appendf(nil, "%.2f", r.Float64()*1e4), []byte([]string{"new", "paid", "shipped"}[i%3]),
				fmt.Appendf(nil, "customer%d@example.com", i), note, fmt.Appendf(nil, `{"n": %d, "tag": "x"}`, i%100),
			}
		},
	},
	{
		"series", "id int8, during tstzrange, taken_at _timestamptz, readings _float8",
		func(r *rand.Rand, i int) [][]byte {
			start := year2024 + int64(i)*113141593
			return [][]byte{
				int8s(int64(i)), hourFrom(start), array(8, func(j int) []byte { return int8s(start + int64(j)*301.5e6) }),
				array(8, func(j int) []byte { return float8(r.Float64()*float64(j+1) + float64(i%7)) }),
			}
		},
	},
}

func rowOf(values [][]byte) (row column.Row) {
	for _, value := range values {
		row = row.Append(value)
	}
	return row
}

func someRows(row func(r *rand.Rand, i int) [][]byte) []column.Row {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]column.Row, 1024)
	for i := range rows {
		rows[i] = rowOf(row(r, 500_000+i))
	}
	return rows
}

// BenchmarkAppendRow measures a format alone. An operation is one row.
func BenchmarkAppendRow(b *testing.B) {
	for _, f := range formats {
		for _, w := range workloads {
			b.Run(f.name+"/"+w.name, func(b *testing.B) {
				encoder, rows := newEncoder(b, f.construct, f.options, columnsOf(b, w.columns)), someRows(w.row)
				buf := make([]byte, 0, 72<<10)
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					var err error
					if buf, err = encoder.AppendRow(buf, rows[i%len(rows)]); err != nil {
						b.Fatal(err)
					}
					if len(buf) >= 64<<10 {
						buf = buf[:0]
					}
				}
			})
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	for _, f := range formats {
		for _, w := range workloads {
			encoder, rows := newEncoder(t, f.construct, f.options, columnsOf(t, w.columns)), someRows(w.row)
			buf := make([]byte, 0, 4096)
			allocations := testing.AllocsPerRun(5, func() {
				for _, row := range rows {
					if _, err := encoder.AppendRow(buf, row); err != nil {
						t.Fatal(err)
					}
				}
			})
			if allocations > 0 {
				t.Errorf("%s of %s: %v allocations for %d rows", f.name, w.name, allocations, len(rows))
			}
		}
	}
}

// A source does not look inside a row, so each format must find its faults.
func TestMalformedRowsAreRefused(t *testing.T) {
	t.Parallel()
	columns := columnsOf(t, "a text, b text")
	encoders := map[string]format.RowEncoder{}
	for _, f := range formats {
		encoders[f.name] = newEncoder(t, f.construct, f.options, columns)
	}
	whole := slices.Clip(rowOf([][]byte{[]byte("ab"), nil}))
	malformed := []column.Row{whole.Append(nil), append(whole, 0), append(rowOf([][]byte{nil}), int4(-2)...)}
	for size := range whole {
		malformed = append(malformed, whole[:size])
	}
	for name, encoder := range encoders {
		if _, err := encoder.AppendRow(nil, whole); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, row := range malformed {
			if _, err := encoder.AppendRow(nil, row); !errors.Is(err, column.ErrMalformedRow) {
				t.Errorf("%s: the row %x gave %v", name, row, err)
			}
			if err := row.Split(make([][]byte, len(columns))); !errors.Is(err, column.ErrMalformedRow) {
				t.Errorf("splitting the row %x gave %v", row, err)
			}
		}
	}
}
