package textcodec_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/textcodec"
)

// These tests need no server: they hold the encoders to plain ways of writing the same text, and to their contract.
// internal/testing/conformance compares them with the server itself.

// check holds an encoder to want, with any room in dst: it may not allocate if the text fits, nor touch another byte.
func check(t *testing.T, want string, encode func([]byte) []byte) {
	t.Helper()
	for _, room := range []int{0, len(want) - 1, len(want), len(want) + 1, len(want) + 40} {
		backing := bytes.Repeat([]byte{'#'}, 2+room)
		got := encode(backing[:2])
		if string(got) != "##"+want {
			t.Fatalf("with room for %d: got %q, want %q", room, got[2:], want)
		}
		switch {
		case room < len(want):
		case &got[0] != &backing[0]:
			t.Fatalf("%q with room for %d moved to new memory", want, room)
		case strings.Trim(string(backing[len(got):]), "#") != "":
			t.Fatalf("%q with room for %d wrote past its end: %q", want, room, backing)
		}
	}
}

func checkInt(t *testing.T, v int64) {
	t.Helper()
	check(t, strconv.FormatInt(v, 10), func(b []byte) []byte { return textcodec.AppendInt(b, v) })
	check(t, strconv.FormatUint(uint64(v), 10), func(b []byte) []byte { return textcodec.AppendUint(b, uint64(v)) })
}

func TestIntegersMatchStrconv(t *testing.T) {
	t.Parallel()
	for v := range int64(12000) {
		checkInt(t, v)
		checkInt(t, -v)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for power, i := uint64(1), 0; i < 20; power, i = 10*power, i+1 {
		for _, v := range []int64{int64(power) - 1, int64(power), int64(power) + 1} {
			checkInt(t, v)
			checkInt(t, -v)
		}
	}
	for range 20000 {
		checkInt(t, int64(r.Uint64())>>r.IntN(64))
	}
	for top := range uint64(1845) { // both sides of each value that the digits before the last 16 can have
		checkInt(t, int64(top*1e16))
		checkInt(t, int64(top*1e16-1))
	}
	checkInt(t, math.MinInt64)
	checkInt(t, math.MaxInt64)
}

// plainFloat finds PostgreSQL's digits by trying each length in exact arithmetic.
func plainFloat(v, below, above float64, plainDigits int) string {
	exact := func(f float64) *big.Rat { return new(big.Rat).SetFloat64(f) }
	value, half := exact(v), big.NewRat(1, 2)
	low, high := new(big.Rat).Add(value, exact(below)), new(big.Rat)
	if math.IsInf(above, 1) {
		high.Sub(high.Mul(value, big.NewRat(3, 1)), exact(below))
	} else {
		high.Add(value, exact(above))
	}
	low.Mul(low, half)
	high.Mul(high, half)
	for precision := 0; ; precision++ {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', precision, 64), "e")
		nearest, _ := strconv.ParseInt(strings.Replace(mantissa, ".", "", 1), 10, 64)
		power, _ := strconv.Atoi(exponent)
		for _, digits := range []int64{nearest, nearest + 1, nearest - 1} {
			candidate, _ := new(big.Rat).SetString(fmt.Sprintf("%de%d", digits, power-precision))
			if candidate.Cmp(low) <= 0 || candidate.Cmp(high) >= 0 {
				continue
			}
			text := strconv.FormatInt(digits, 10)
			power += len(text) - 1 - precision
			if text = strings.TrimRight(text, "0"); power < -4 || power >= plainDigits {
				return strings.TrimSuffix(text[:1]+"."+text[1:], ".") + fmt.Sprintf("e%+03d", power)
			}
			return candidate.FloatString(max(0, len(text)-1-power))
		}
	}
}

func checkFloats(t *testing.T, bits uint64) {
	t.Helper()
	if v := math.Abs(math.Float64frombits(bits)); v > 0 && v <= math.MaxFloat64 {
		want := plainFloat(v, math.Nextafter(v, 0), math.Nextafter(v, math.Inf(1)), 15)
		check(t, want, func(b []byte) []byte { return textcodec.AppendFloat8(b, v) })
	}
	if v := math.Float32frombits(uint32(bits>>32) &^ (1 << 31)); v > 0 && v <= math.MaxFloat32 {
		want := plainFloat(float64(v), float64(math.Nextafter32(v, 0)), float64(math.Nextafter32(v, float32(math.Inf(1)))), 6)
		check(t, "-"+want, func(b []byte) []byte { return textcodec.AppendFloat4(b, -v) })
	}
}

func TestFloatsAreTheShortestInExactArithmetic(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 2))
	for exponent := range uint64(2047) { // every entry of the table of powers
		checkFloats(t, exponent<<52)
		checkFloats(t, exponent<<52|r.Uint64()>>12)
	}
	for range 2000 { // where strconv would print a midpoint
		checkFloats(t, math.Float64bits(math.Ldexp(1+r.Float64(), 54+r.IntN(8))))
		checkFloats(t, uint64(math.Float32bits(float32(math.Ldexp(1+r.Float64(), 25+r.IntN(8)))))<<32)
	}
	for want, v := range map[string]float64{
		"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1), "0": 0, "-0": math.Copysign(0, -1),
	} {
		check(t, want, func(b []byte) []byte { return textcodec.AppendFloat8(b, v) })
		check(t, want, func(b []byte) []byte { return textcodec.AppendFloat4(b, float32(v)) })
	}
}

// Floats of everyday sizes take a way of their own. There strconv's digits are PostgreSQL's.
func TestEverydayFloatsMatchStrconv(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	for range 30_000 {
		digits := strconv.FormatFloat(math.Ldexp(1+r.Float64(), r.IntN(40)-13), 'e', r.IntN(18), 64)
		v, err := strconv.ParseFloat("-"[:r.IntN(2)]+digits, 64)
		if err != nil {
			t.Fatal(err)
		}
		check(t, strconv.FormatFloat(v, 'f', -1, 64), func(b []byte) []byte { return textcodec.AppendFloat8(b, v) })
		// With few bits, a float may lie midway between its two nearest decimals.
		zeros := r.IntN(53)
		v = math.Float64frombits(math.Float64bits(math.Ldexp(1+r.Float64(), r.IntN(40)-13)) >> zeros << zeros)
		check(t, strconv.FormatFloat(v, 'f', -1, 64), func(b []byte) []byte { return textcodec.AppendFloat8(b, v) })
	}
}

// The quick ways divide by multiplying, which could be wrong for a single value.
func TestEverySecondAndEveryDayMatchTime(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	got, want := make([]byte, 0, 64), make([]byte, 0, 64)
	for s := range int64(100 * 3600) {
		got, want = textcodec.AppendTimeMicros(got[:0], s*1e6), fmt.Appendf(want[:0], "%02d:%02d:%02d", s/3600, s/60%60, s%60)
		if string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	// Each second of one day, each fraction, and both ends of each day that the quick way takes.
	stamp := func(at time.Time) {
		got, want = textcodec.AppendTimestampTZ(got[:0], at), at.AppendFormat(want[:0], "2006-01-02 15:04:05.999999-07")
		if string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for i := range int64(1e6) {
		stamp(time.Unix(4107000000+i, i*1e3).UTC())
	}
	for day := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 2100; day = day.Add(24 * time.Hour) {
		stamp(day)
		stamp(day.Add(-time.Microsecond))
	}
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(24 * time.Hour) {
		got, want = textcodec.AppendDate(got[:0], day), day.AppendFormat(want[:0], time.DateOnly)
		if string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func checkTime(t *testing.T, at time.Time) {
	t.Helper()
	year, era := at.Year(), ""
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	_, east := at.Zone()
	size := max(east, -east)
	offset := fmt.Sprintf("%c%02d:%02d:%02d", map[bool]rune{false: '+', true: '-'}[east < 0], size/3600, size/60%60, size%60)
	offset = strings.TrimSuffix(strings.TrimSuffix(offset, ":00"), ":00")
	date, clock := fmt.Sprintf("%04d", year)+at.Format("-01-02"), at.Format("15:04:05.999999")
	check(t, date+" "+clock+offset+era, func(b []byte) []byte { return textcodec.AppendTimestampTZ(b, at) })
	check(t, date+" "+clock+era, func(b []byte) []byte { return textcodec.AppendTimestamp(b, at) })
	check(t, date+era, func(b []byte) []byte { return textcodec.AppendDate(b, at) })
	check(t, clock, func(b []byte) []byte { return textcodec.AppendTime(b, at) })
	check(t, clock+offset, func(b []byte) []byte { return textcodec.AppendTimeTZ(b, at) })
}

func TestTimesMatchTimeFormat(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	zones := []*time.Location{time.UTC}
	for _, east := range []int{0, 3600, -18000, 19800, -17762, -1, 59, 15 * 3600, 167 * 3600} {
		zones = append(zones, time.FixedZone("", east))
	}
	for range 20000 {
		unit := int64(math.Pow10(r.IntN(10)))
		checkTime(t, time.Unix(int64(r.Uint64())>>(18+r.IntN(16)), r.Int64N(1e9)/unit*unit).In(zones[r.IntN(len(zones))]))
	}
	for _, year := range []int{-4713, 0, 1, 1900, 2000, 2100, 10000, 294277} {
		for _, zone := range zones {
			for _, month := range []time.Month{1, 3} {
				start := time.Date(year, month, 1, 0, 0, 0, 0, zone)
				checkTime(t, start)
				checkTime(t, start.Add(-1))
			}
		}
	}
}

func TestZoneAgreesWithTime(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, name := range []string{"UTC", "Etc/GMT+5", "America/New_York", "Africa/Casablanca", "Australia/Lord_Howe", "Europe/Dublin"} {
		zone, zoneErr := textcodec.LoadZone(name)
		loc, err := time.LoadLocation(name)
		if zoneErr != nil || err != nil {
			t.Fatal(zoneErr, err)
		}
		for range 5000 {
			at := time.Unix(int64(r.Uint64())>>(22+r.IntN(12)), 0).In(loc)
			if start, _ := at.ZoneBounds(); r.IntN(2) == 0 && !start.IsZero() {
				at = start.Add(-time.Duration(r.IntN(2)))
			}
			check(t, string(textcodec.AppendTimestampTZ(nil, at)), func(b []byte) []byte { return zone.AppendTimestampTZ(b, at.UTC()) })
		}
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	t.Parallel()
	if _, err := textcodec.LoadZone("Mars/Olympus"); err == nil {
		t.Error("LoadZone found a zone that does not exist")
	}
	for _, setting := range []string{"", "SQL", "Postgres", "ISO, XYZ", "MDY", "ISO, MDY, DMY"} {
		if _, err := textcodec.ParseDateStyle(setting); err == nil {
			t.Errorf("ParseDateStyle(%q) succeeded", setting)
		}
	}
}

func TestTagsBoolsAndByteaHaveTheirText(t *testing.T) {
	t.Parallel()
	for command, prefix := range map[string]string{
		"SELECT": "SELECT ", "INSERT": "INSERT 0 ", "UPDATE": "UPDATE ", "DELETE": "DELETE ",
		"MERGE": "MERGE ", "FETCH": "FETCH ", "MOVE": "MOVE ", "COPY": "COPY ",
	} {
		for _, rows := range []uint64{0, 7, 12345, math.MaxUint64} {
			check(t, fmt.Sprint(prefix, rows), func(b []byte) []byte { return textcodec.AppendTag(b, command, rows) })
		}
	}
	for _, command := range []string{"CREATE TABLE", "COMMIT", "VACUUM", "SELECX", "\x00\x00\x00\x00\x00\x00"} {
		check(t, command, func(b []byte) []byte { return textcodec.AppendTag(b, command, 3) })
	}
	check(t, "t", func(b []byte) []byte { return textcodec.AppendBool(b, true) })
	check(t, "f", func(b []byte) []byte { return textcodec.AppendBool(b, false) })
	var value []byte
	for i := range 257 {
		check(t, `\x`+hex.EncodeToString(value), func(b []byte) []byte { return textcodec.AppendBytea(b, value) })
		value = append(value, byte(i))
	}
}

func TestEncodersDoNotAllocate(t *testing.T) {
	zone, err := textcodec.LoadZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	times := []time.Time{time.Unix(1e9, 5e8).UTC(), time.Unix(-1e11, 0).In(time.FixedZone("", 61)), time.Unix(1e12, 0)}
	buf, blob := make([]byte, 0, 8192), make([]byte, 99)
	allocations := testing.AllocsPerRun(10, func() {
		b := textcodec.AppendBytea(textcodec.AppendBool(buf, true), blob)
		for _, at := range times {
			n := at.Unix()
			b = textcodec.AppendTag(textcodec.AppendUint(textcodec.AppendInt(b, n), uint64(n)), "INSERT", 5)
			b = textcodec.AppendFloat4(textcodec.AppendFloat8(b, float64(n)/3), float32(n))
			b = textcodec.AppendTimestamp(textcodec.AppendTimestampTZ(zone.AppendTimestampTZ(b, at), at), at)
			b = textcodec.AppendTimeTZ(textcodec.AppendTime(textcodec.AppendDate(b, at), at), at)
			b = textcodec.AppendTimeTZMicros(textcodec.AppendTimeMicros(b, 86400e6), 1, 61)
			for style := textcodec.ISO; style <= textcodec.German; style++ {
				b = style.AppendTimestampTZ(style.AppendTimestamp(style.AppendDate(b, int32(n/86400)), n*1e6), n*1e6, zone)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzAgainstPlain(f *testing.F) {
	f.Add(int64(0), uint32(0), int32(0))
	f.Add(int64(math.MinInt64), uint32(999999999), int32(-17762))
	f.Fuzz(func(t *testing.T, n int64, nanos uint32, east int32) {
		checkInt(t, n)
		checkFloats(t, uint64(n))
		checkTime(t, time.Unix(n>>16, int64(nanos%1e9)).In(time.FixedZone("", int(east%1e6))))
	})
}

func FuzzLoadZone(f *testing.F) {
	for _, name := range []string{"UTC+3", "<-07>+07", "+05:30", "AAA5BBB,M3.2.0,M11.1.0", "A-1B,J60/-167,365/167:59:60", "Europe/Paris"} {
		f.Add(name, int64(1e15))
	}
	f.Fuzz(func(t *testing.T, name string, micros int64) {
		zone, err := textcodec.LoadZone(name)
		if err != nil || micros == math.MinInt64 || micros == math.MaxInt64 {
			return
		}
		at := time.Unix(946684800+micros/1e6, micros%1e6*1e3)
		check(t, string(zone.AppendTimestampTZ(nil, at)), func(b []byte) []byte { return textcodec.ISO.AppendTimestampTZ(b, micros, zone) })
	})
}

func FuzzParseDateStyle(f *testing.F) {
	f.Add("ISO, MDY", int32(0))
	f.Add("postgres,dmy", int32(-2451545))
	f.Fuzz(func(t *testing.T, setting string, days int32) {
		switch style, err := textcodec.ParseDateStyle(setting); {
		case err != nil:
		case style > textcodec.German:
			t.Errorf("%q is style %d, which does not exist", setting, style)
		case len(style.AppendDate(nil, days)) < 8:
			t.Errorf("%q prints %q, which is too short for a date", setting, style.AppendDate(nil, days))
		}
	})
}
