package textcodec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext/textcodec"
)

// inputs is enough that neither the branch predictor nor the first-level cache can learn them.
const inputs = 1 << 16

const isoLayout = "2006-01-02 15:04:05.999999-07"

func generate[T any](next func(*rand.Rand) T) *[inputs]T {
	var values [inputs]T
	r := rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = next(r)
	}
	return &values
}

// each names a benchmark so that benchstat -col /by compares the encoders of one case.
// The loops are written out, since a call through a func value would weigh on the fastest encoders most.
func each(b *testing.B, by string, loop func(buf []byte, n int) []byte) {
	b.Run("by="+by, func(b *testing.B) {
		b.ReportAllocs()
		if len(loop(make([]byte, 0, 64), b.N)) == 0 {
			b.Fatal("no text")
		}
	})
}

func randomTimes() *[inputs]time.Time {
	return generate(func(r *rand.Rand) time.Time {
		return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(r.Int64N(30*365*86400e6)) * time.Microsecond)
	})
}

// orderedTimes are about a second apart, as in a table of events.
func orderedTimes() *[inputs]time.Time {
	at := time.Date(2024, 3, 10, 0, 0, 0, 0, time.UTC)
	return generate(func(r *rand.Rand) time.Time {
		at = at.Add(time.Duration(r.Int64N(2e6)) * time.Microsecond)
		return at
	})
}

func BenchmarkOrderedTimestampTZ(b *testing.B) {
	times := orderedTimes()
	versusUTC(b, times, appendFormat(times, time.UTC))
}

// Outside 1900 to 2100, a timestamp takes a longer way.
func BenchmarkDistantTimestampTZ(b *testing.B) {
	times := randomTimes()
	for i, t := range times {
		times[i] = t.AddDate(7000, 0, 0)
	}
	versusUTC(b, times, appendFormat(times, time.UTC))
}

func BenchmarkTimestampTZ(b *testing.B) {
	times := randomTimes()
	b.Run("peer=AppendFormat", func(b *testing.B) { versusUTC(b, times, appendFormat(times, time.UTC)) })
	b.Run("peer=pgtype", func(b *testing.B) {
		// pgx gets its plan made and its values boxed beforehand.
		var boxed [inputs]any
		for i, t := range times {
			boxed[i] = pgtype.Timestamptz{Time: t, Valid: true}
		}
		plan := pgtype.NewMap().PlanEncode(pgtype.TimestamptzOID, pgtype.TextFormatCode, boxed[0])
		versusUTC(b, times, func(buf []byte, n int) []byte {
			for i := range n {
				buf, _ = plan.Encode(boxed[i%inputs], buf[:0]) // a failure leaves no text
			}
			return buf
		})
	})
	b.Run("peer=pq", func(b *testing.B) {
		versusUTC(b, times, func(buf []byte, n int) []byte {
			for i := range n {
				buf = pq.FormatTimestamp(times[i%inputs])
			}
			return buf
		})
	})
}

func versusUTC(b *testing.B, times *[inputs]time.Time, peer func([]byte, int) []byte) {
	each(b, "pgtext", func(buf []byte, n int) []byte {
		for i := range n {
			buf = textcodec.AppendTimestampTZ(buf[:0], times[i%inputs])
		}
		return buf
	})
	each(b, "peer", peer)
}

func appendFormat(times *[inputs]time.Time, loc *time.Location) func([]byte, int) []byte {
	local := *times
	for i, t := range local {
		local[i] = t.In(loc)
	}
	return func(buf []byte, n int) []byte {
		for i := range n {
			buf = local[i%inputs].AppendFormat(buf[:0], isoLayout)
		}
		return buf
	}
}

func BenchmarkNewYork(b *testing.B) {
	times := randomTimes()
	zone, zoneErr := textcodec.LoadZone("America/New_York")
	loc, err := time.LoadLocation("America/New_York")
	if zoneErr != nil || err != nil {
		b.Fatal(zoneErr, err)
	}
	each(b, "pgtext", func(buf []byte, n int) []byte {
		for i := range n {
			buf = zone.AppendTimestampTZ(buf[:0], times[i%inputs])
		}
		return buf
	})
	each(b, "peer", appendFormat(times, loc))
}

func withDigits(r *rand.Rand, digits int) int64 {
	if digits == 19 {
		return 1e18 + r.Int64N(math.MaxInt64-1e18)
	}
	low := int64(math.Pow10(digits - 1))
	return low + r.Int64N(9*low)
}

func BenchmarkInt(b *testing.B) {
	versus := func(name string, next func(*rand.Rand) int64) {
		values := generate(next)
		b.Run(name, func(b *testing.B) {
			each(b, "pgtext", func(buf []byte, n int) []byte {
				for i := range n {
					buf = textcodec.AppendInt(buf[:0], values[i%inputs])
				}
				return buf
			})
			each(b, "peer", func(buf []byte, n int) []byte {
				for i := range n {
					buf = strconv.AppendInt(buf[:0], values[i%inputs], 10)
				}
				return buf
			})
		})
	}
	versus("digits=mixed", func(r *rand.Rand) int64 { return withDigits(r, 1+r.IntN(19)) })
	versus("digits=mixed,signed", func(r *rand.Rand) int64 { return withDigits(r, 1+r.IntN(19)) * (1 - 2*r.Int64N(2)) })
	var id int64
	versus("digits=ordered", func(r *rand.Rand) int64 { id += 1 + r.Int64N(100); return id })
	for digits := 1; digits <= 19; digits++ {
		versus(fmt.Sprint("digits=", digits), func(r *rand.Rand) int64 { return withDigits(r, digits) })
	}
}

func BenchmarkFloat8(b *testing.B) {
	values := generate(func(r *rand.Rand) float64 { return 1000 * r.Float64() })
	each(b, "pgtext", func(buf []byte, n int) []byte {
		for i := range n {
			buf = textcodec.AppendFloat8(buf[:0], values[i%inputs])
		}
		return buf
	})
	each(b, "peer", func(buf []byte, n int) []byte {
		for i := range n {
			buf = strconv.AppendFloat(buf[:0], values[i%inputs], 'g', -1, 64)
		}
		return buf
	})
}

func BenchmarkTag(b *testing.B) {
	type tag struct {
		command, format string
		rows            uint64
	}
	kinds := []tag{{"SELECT", "%s %d", 0}, {"INSERT", "%s 0 %d", 0}, {"UPDATE", "%s %d", 0}, {"DELETE", "%s %d", 0}}
	tags := generate(func(r *rand.Rand) tag {
		t := kinds[r.IntN(len(kinds))]
		t.rows = uint64(withDigits(r, 1+r.IntN(7)))
		return t
	})
	each(b, "pgtext", func(buf []byte, n int) []byte {
		for i := range n {
			t := &tags[i%inputs]
			buf = textcodec.AppendTag(buf[:0], t.command, t.rows)
		}
		return buf
	})
	each(b, "peer", func(buf []byte, n int) []byte {
		for i := range n {
			t := &tags[i%inputs]
			buf = fmt.Appendf(buf[:0], t.format, t.command, t.rows)
		}
		return buf
	})
}
