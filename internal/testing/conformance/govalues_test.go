package conformance

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var everyFormat = []export.Format{
	export.CSV, export.Text, export.Spreadsheet, export.JSON, export.JSONLines, export.Aligned, xlsx.Format, parquet.Format,
}

// A textValuer hands its text over as decimal and UUID packages do.
type textValuer string

func (v textValuer) Value() (driver.Value, error) { return string(v), nil }

// A bytesValuer hands its bytes over as a ULID does.
type bytesValuer [16]byte

func (v bytesValuer) Value() (driver.Value, error) { return v[:], nil }

type (
	embeddedTime struct{ time.Time }
	smallEnum    uint8
)

func randomGoTime(r *rand.Rand) time.Time {
	zone := oneOf(r, time.UTC, time.FixedZone("", 5*3600+1800), time.FixedZone("", -8*3600))
	return time.Unix(r.Int64N(5e9)-1e9, 1e3*rounded(r, r.Int64N(1e6))).In(zone)
}

func randomGoText(r *rand.Rand) string {
	return oneOf(r, "", "a", "NULL", "=1+1", `a "b", c`, "two\nlines", `back\slash`, "{x}", "ёж", " pad ", `\.`)
}

func randomDecimalText(r *rand.Rand) textValuer {
	return textValuer(fmt.Sprintf("%s%d.%0*d%s", oneOf(r, "", "-", "+", "00"), r.IntN(oneOf(r, 2, 1000)),
		1+r.IntN(5), oneOf(r, 0, 5, 995, 99999, r.IntN(1e5)), oneOf(r, "", "", "e2", "E-3", "e-30")))
}

func sliceOf[T any](r *rand.Rand, next func(*rand.Rand) T) []T {
	list := []T{}
	for range r.IntN(4) {
		list = append(list, next(r))
	}
	return list
}

// goValueTypes makes, for types as programs spell them, Go values that pgx can send for them too.
var goValueTypes = []struct {
	name string
	next func(r *rand.Rand) any
}{
	{"boolean", func(r *rand.Rand) any { return oneOf[any](r, true, false, new(true), sql.NullBool{}) }},
	{"smallint", func(r *rand.Rand) any { return oneOf[any](r, int16(anySize(r, 16)), uint8(200), namedInt(-3)) }},
	{"INT", func(r *rand.Rand) any { return oneOf[any](r, int32(anySize(r, 32)), 7, (*int)(nil), 3.0) }},
	{"int8", func(r *rand.Rand) any { return oneOf[any](r, anySize(r, 64), sql.NullInt64{Int64: 1, Valid: true}) }},
	{"real", func(r *rand.Rand) any { return oneOf[any](r, float32(randomFloat(r, 24, 128)), r.Float64(), 16777217) }},
	{"double precision", func(r *rand.Rand) any { return oneOf[any](r, randomFloat(r, 53, 1024), float32(0.1), 12) }},
	{"numeric", func(r *rand.Rand) any {
		return oneOf[any](r, randomDecimalText(r), r.NormFloat64(), anySize(r, 64), uint64(math.MaxUint64), math.NaN(), 1e21)
	}},
	{"numeric(12,2)", func(r *rand.Rand) any { return oneOf[any](r, randomDecimalText(r), 1e4*r.NormFloat64(), 5, -0.001) }},
	{"decimal(9)", func(r *rand.Rand) any { return oneOf[any](r, randomDecimalText(r), 0.5, 999.5) }},
	{"text", func(r *rand.Rand) any {
		return oneOf[any](r, randomGoText(r), new(randomGoText(r)), namedString("x"), []byte("bytes"), sql.NullString{})
	}},
	{"character varying(20)", func(r *rand.Rand) any { return randomGoText(r) }},
	{"char(10)", func(r *rand.Rand) any { return randomGoText(r) }},
	{"mood", func(*rand.Rand) any { return "ok" }},
	{"bytea", func(r *rand.Rand) any { return oneOf(r, randomBytes(r, r.IntN(9)), []byte{}, nil) }},
	{"uuid", func(r *rand.Rand) any {
		return oneOf[any](r, [16]byte(randomBytes(r, 16)), textValuer("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"))
	}},
	{"inet", func(r *rand.Rand) any {
		return oneOf[any](r, netip.MustParseAddr("192.0.2.1"), netip.MustParsePrefix("192.0.2.1/32"), netip.MustParsePrefix("2001:db8::1/64"))
	}},
	{"cidr[]", func(*rand.Rand) any { return []netip.Addr{netip.MustParseAddr("192.0.2.1")} }},
	{"macaddr", func(r *rand.Rand) any { return net.HardwareAddr(randomBytes(r, 6)) }},
	{"date", func(r *rand.Rand) any {
		return oneOf[any](r, randomGoTime(r), time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC))
	}},
	{"time", func(r *rand.Rand) any { return randomGoTime(r) }},
	{"timestamp", func(r *rand.Rand) any { return oneOf[any](r, randomGoTime(r), new(randomGoTime(r))) }},
	{"timestamp(1) without time zone", func(r *rand.Rand) any { return randomGoTime(r) }},
	{"timestamptz", func(r *rand.Rand) any {
		return oneOf[any](r, randomGoTime(r), sql.NullTime{Time: randomGoTime(r), Valid: true}, textValuer("2024-01-01 00:00:00+03"))
	}},
	{"timestamp(0) with time zone", func(r *rand.Rand) any { return randomGoTime(r) }},
	{"interval", func(r *rand.Rand) any {
		fields := pgtype.Interval{Months: int32(anySize(r, 10)), Days: int32(anySize(r, 10)), Microseconds: anySize(r, 50), Valid: true}
		return oneOf[any](r, time.Duration(anySize(r, 60)), fields)
	}},
	{"json", func(r *rand.Rand) any {
		return oneOf[any](r, json.RawMessage(`{"b": 1,"a":[]}`), map[string]int{"n": 1}, 1.5, true)
	}},
	{"jsonb", func(r *rand.Rand) any {
		return oneOf[any](r, []byte(`{"bb":1.50,"c":[1e2,-0,null,{}],"bb":"\u00e9\n<","a":{"z":true}}`), struct{ Name string }{randomGoText(r)}, []int{1, 2})
	}},
	{"integer[]", func(r *rand.Rand) any {
		return oneOf[any](r, sliceOf(r, (*rand.Rand).Int32), []*int{nil, new(1)}, []int(nil), [2]int{1, 2}, pq.Array([]int64{3}))
	}},
	{"text[]", func(r *rand.Rand) any {
		return oneOf[any](r, sliceOf(r, randomGoText), pq.Array(sliceOf(r, randomGoText)))
	}},
	{"numeric(6,1)[]", func(r *rand.Rand) any { return sliceOf(r, (*rand.Rand).NormFloat64) }},
	{"timestamptz[]", func(r *rand.Rand) any { return sliceOf(r, randomGoTime) }},
	{"date[]", func(r *rand.Rand) any { return sliceOf(r, randomGoTime) }},
	{"bytea[]", func(r *rand.Rand) any { return [][]byte{randomBytes(r, 3), nil, {}} }},
}

func rowsOf(rows ...[]any) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// storeGoValues makes the table "made" of random rows that bare pgx has sent, and returns them.
func storeGoValues(t *testing.T, dsn string) (columns []export.Column, rows [][]any) {
	conn, err := pgx.Connect(ctx, dsn)
	check(t, err)
	defer conn.Close(ctx)
	var definitions, parameters []string
	for i, typ := range goValueTypes {
		columns = append(columns, export.Column{Name: fmt.Sprint("c", i), Type: typ.name})
		definitions = append(definitions, fmt.Sprint("c", i, " ", typ.name))
		parameters = append(parameters, fmt.Sprint("$", i+1))
	}
	_, err = conn.Exec(ctx, sampleTypes+"; CREATE TABLE made ("+strings.Join(definitions, ", ")+")")
	check(t, err)

	r := rand.New(rand.NewPCG(28, 1))
	for range 150 {
		var row, args []any
		for _, typ := range goValueTypes {
			value := typ.next(r)
			row = append(row, value)
			if text, ok := value.(textValuer); ok {
				value = string(text) // so that the server reads it, and not pgx
			}
			args = append(args, value)
		}
		_, err := conn.Exec(ctx, "INSERT INTO made VALUES ("+strings.Join(parameters, ", ")+")", args...)
		check(t, err)
		rows = append(rows, row)
	}
	return columns, rows
}

func TestValuesGivesTheBytesOfAQuery(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=Asia/Kolkata")
	columns, rows := storeGoValues(t, dsn)
	kolkata, err := time.LoadLocation("Asia/Kolkata")
	check(t, err)
	db := pgtest.Open(t, "pgtext", dsn)
	const inOrder = "SELECT * FROM made ORDER BY xmin::text::bigint" // each row has a transaction of its own

	for _, format := range everyFormat {
		var queried, made, edited bytes.Buffer
		opts := export.Options{Format: format, Header: true}
		_, err := export.Query(ctx, &queried, db, opts, inOrder)
		check(t, err)
		if format == export.CSV {
			_, body, _ := strings.Cut(queried.String(), "\n")
			pgtest.Same(t, "the query against COPY", body, pgtest.NewOracle(t, dsn).CSV(inOrder))
		}

		// Set takes the same values, in columns that a server has described.
		next := 0
		editing := opts
		editing.Edit = func(row *export.Row) (err error) {
			for i, value := range rows[next] {
				if columns[i].Type != "char(10)" { // Set does not pad
					err = errors.Join(err, row.Set(i, nil), row.Set(i, value))
				}
			}
			next++
			return err
		}
		_, err = export.Query(ctx, &edited, db, editing, inOrder)
		check(t, err)
		pgtest.Same(t, format.String()+" with every cell set", edited.String(), queried.String())

		opts.Location = kolkata
		stats, err := export.Values(&made, opts, columns, rowsOf(rows...))
		check(t, err)
		pgtest.Same(t, format.String(), made.String(), queried.String())
		pgtest.Equal(t, "rows and bytes", [2]int64{stats.Rows, stats.Bytes}, [2]int64{150, int64(made.Len())})
	}
}

func TestValuesOfOtherKinds(t *testing.T) {
	t.Parallel()
	oracle := pgtest.NewOracle(t, pgtest.DSN(t, "timezone=Etc/GMT-2"))
	at := time.Date(2024, 7, 1, 12, 0, 0, 999, time.FixedZone("", 7200))
	for _, c := range []struct {
		typ     string
		value   any
		literal string
	}{
		{"timestamptz", at, "2024-07-01 12:00+02"}, // without a Location, in its own zone
		{"timetz", at, "12:00+02"},
		{"timestamptz", embeddedTime{at}, "2024-07-01 12:00+02"},
		{"timetz", &embeddedTime{at}, "12:00+02"},
		{"date", embeddedTime{at}, "2024-07-01"},
		{"json", embeddedTime{at}, `"2024-07-01T12:00:00.000000999+02:00"`},
		{"timestamptz", textValuer("2024-07-01T12:00:00.5+02:00"), "2024-07-01 12:00:00.5+02"},
		{"timestamp", textValuer("2024-07-01T12:00:00"), "2024-07-01 12:00"},
		{"time", textValuer("12:00:00.250000000"), "12:00:00.25"},
		{"timestamp[]", pq.Array([]time.Time{at, at.UTC()}), "{2024-07-01 12:00,2024-07-01 10:00}"},
		{"uuid", bytesValuer{1}, "01000000-0000-0000-0000-000000000000"},
		{"smallint[]", []smallEnum{1, 2}, "{1,2}"},
		{"timestamptz", textValuer("-infinity"), "-infinity"},
		{"date", textValuer("infinity"), "infinity"},
		{"interval(0)", -1500 * time.Millisecond, "-1.5 s"},
		{"bigint", time.Second, "1000000000"},
		{"numeric", new(big.Int).Lsh(big.NewInt(1), 100), "1267650600228229401496703205376"},
		{"numeric(5,1)", json.Number("1.25"), "1.25"},
		{"numeric", math.Inf(-1), "-Infinity"},
		{"int[]", [][]int{{1, 2}, {3, 4}}, "{{1,2},{3,4}}"},
		{"int[]", [][]int{{}, {}}, "{}"},
		{"int[]", []any{1, nil, "3"}, "{1,NULL,3}"},
		{"text[][]", pq.Array([][]string{{"a"}, {"b c"}}), `{{a},{"b c"}}`},
		{"interval[]", []time.Duration{time.Hour}, "{1 hour}"},
		{"jsonb[]", []any{[]int{1, 2}, map[string]int{"a": 1}}, `{"[1,2]","{\"a\":1}"}`},
		{"box[]", []string{"(1,1),(0,0)", "(2,2),(0,0)"}, "{(1,1),(0,0);(2,2),(0,0)}"},
	} {
		var out strings.Builder
		_, err := export.Values(&out, export.Options{}, []export.Column{{Name: "v", Type: c.typ}}, rowsOf([]any{c.value}))
		check(t, err)
		pgtest.Equal(t, fmt.Sprintf("%T as %s", c.value, c.typ), out.String(), oracle.CSV("SELECT '"+c.literal+"'::"+c.typ))
	}
}

// A format skips the quoting that no value of a type needs, so text that nobody has read must not pass for one.
func TestAValuersOwnTextIsQuotedAndGuarded(t *testing.T) {
	t.Parallel()
	const text = "=1,\"2\"\n"
	for _, typ := range []string{"inet", "macaddr", "timetz", "interval", "point", "money", "int4range"} {
		for _, format := range everyFormat {
			var got, want bytes.Buffer
			columns := []export.Column{{Name: "v", Type: typ}}
			_, err := export.Values(&got, export.Options{Format: format}, columns, rowsOf([]any{textValuer(text)}))
			check(t, err)
			_, err = export.Values(&want, export.Options{Format: format}, columns, rowsOf([]any{text}))
			check(t, err)
			pgtest.Same(t, typ+" as "+format.String(), got.String(), want.String())
		}
	}
}

func TestValuesRefusesWhatDoesNotSuitAColumn(t *testing.T) {
	t.Parallel()
	type loop *loop
	var endless loop
	endless = &endless
	deep := []any{nil}
	deep[0] = deep

	for typ, values := range map[string][]any{
		"smallint":     {32768, 1.5, true, time.Now(), uint64(math.MaxUint64), textValuer("x"), []int{1}, math.NaN(), endless},
		"real":         {1e39, 1e-50},
		"numeric(4,2)": {100, 99.995, math.Inf(1), textValuer("1.2.3"), textValuer("1e999999999"), textValuer("")},
		"boolean":      {1},
		"date":         {20240101, time.Date(-5000, 1, 1, 0, 0, 0, 0, time.UTC), textValuer("2023-02-30")},
		"timestamptz":  {time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC), time.Second, textValuer("2024-07-01T12:00:00")},
		"text":         {42, struct{}{}, make(chan int), "\xff", "a\x00b", []string{"a"}},
		"uuid":         {[15]byte{}, textValuer("not a uuid")},
		"jsonb":        {[]byte("{"), json.RawMessage(`"\u0000"`), math.NaN(), func() {}},
		"int[]":        {1, []string{"x"}, [][]int{{1}, {1, 2}}, []any{1, []int{2}}, deep, textValuer("{1,"), textValuer("{{{{{{{1}}}}}}}")},
	} {
		for _, value := range values {
			columns := []export.Column{{Name: "id", Type: "int"}, {Name: "v", Type: typ}}
			_, err := export.Values(io.Discard, export.Options{}, columns, rowsOf([]any{1, nil}, []any{2, value}))
			if bad, ok := errors.AsType[*export.ValueError](err); !ok || bad.Row != 2 || bad.Column != "v" {
				t.Errorf("a %T as %s: got %v, want a ValueError for row 2 and column v", value, typ, err)
			}
		}
	}
}
