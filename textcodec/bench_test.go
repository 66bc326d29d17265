package textcodec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext/textcodec"
)

// inputs is enough that neither the branch predictor nor the first-level cache can learn them.
// A uint16 indexes them without a bounds check.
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

// A loop encodes the inputs from one index up to another. The loops are written out, since a call through a func value
// for each input would weigh on the fastest encoders most.
type loop func(buf []byte, from, to int) []byte

// race runs two loops in turn on the same inputs, in rounds so short that few are interrupted.
// It reports the median time of each for one value, and the median of how many times faster pgtext was.
func race(b *testing.B, name string, pgtext, peer loop) {
	b.Run(name, func(b *testing.B) {
		const round = inputs / 8
		buf, from := make([]byte, 0, 64), 0
		timed := func(run loop) float64 {
			start := time.Now()
			if len(run(buf, from, from+round)) == 0 {
				b.Fatal("no text")
			}
			return float64(time.Since(start)) / round
		}
		var ours, theirs, ratios []float64
		for b.Loop() {
			our, their := timed(pgtext), timed(peer)
			ours, theirs, ratios = append(ours, our), append(theirs, their), append(ratios, their/our)
			from = (from + round) % inputs
		}
		b.ReportMetric(median(ours), "ns/op")
		b.ReportMetric(median(theirs), "peer-ns/op")
		b.ReportMetric(median(ratios), "times-faster")
	})
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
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

func BenchmarkTimestampTZ(b *testing.B) {
	zone, zoneErr := textcodec.LoadZone("America/New_York")
	loc, err := time.LoadLocation("America/New_York")
	if zoneErr != nil || err != nil {
		b.Fatal(zoneErr, err)
	}
	versus := func(name string, times *[inputs]time.Time) {
		race(b, name+"/UTC", inUTC(times), appendFormat(times, time.UTC))
		race(b, name+"/NewYork", func(buf []byte, from, to int) []byte {
			for i := from; i < to; i++ {
				buf = zone.AppendTimestampTZ(buf[:0], times[uint16(i)])
			}
			return buf
		}, appendFormat(times, loc))
	}
	versus("random", randomTimes())
	versus("ordered", orderedTimes())

	distant := randomTimes() // outside 1900 to 2100, a timestamp takes a longer way
	for i, t := range distant {
		distant[i] = t.AddDate(7000, 0, 0)
	}
	race(b, "distant/UTC", inUTC(distant), appendFormat(distant, time.UTC))
}

func BenchmarkTimestampTZBesideDrivers(b *testing.B) {
	times := randomTimes()
	// pgx gets its plan made and its values boxed beforehand.
	var boxed [inputs]any
	for i, t := range times {
		boxed[i] = pgtype.Timestamptz{Time: t, Valid: true}
	}
	plan := pgtype.NewMap().PlanEncode(pgtype.TimestamptzOID, pgtype.TextFormatCode, boxed[0])
	race(b, "pgtype", inUTC(times), func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf, _ = plan.Encode(boxed[uint16(i)], buf[:0]) // a failure leaves no text
		}
		return buf
	})
	race(b, "pq", inUTC(times), func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf = pq.FormatTimestamp(times[uint16(i)])
		}
		return buf
	})
}

func inUTC(times *[inputs]time.Time) loop {
	return func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf = textcodec.AppendTimestampTZ(buf[:0], times[uint16(i)])
		}
		return buf
	}
}

func appendFormat(times *[inputs]time.Time, loc *time.Location) loop {
	local := *times
	for i, t := range local {
		local[i] = t.In(loc)
	}
	return func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf = local[uint16(i)].AppendFormat(buf[:0], isoLayout)
		}
		return buf
	}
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
		race(b, name, func(buf []byte, from, to int) []byte {
			for i := from; i < to; i++ {
				buf = textcodec.AppendInt(buf[:0], values[uint16(i)])
			}
			return buf
		}, func(buf []byte, from, to int) []byte {
			for i := from; i < to; i++ {
				buf = strconv.AppendInt(buf[:0], values[uint16(i)], 10)
			}
			return buf
		})
	}
	versus("random", func(r *rand.Rand) int64 { return withDigits(r, 1+r.IntN(19)) })
	versus("signed", func(r *rand.Rand) int64 { return withDigits(r, 1+r.IntN(19)) * (1 - 2*r.Int64N(2)) })
	var id int64
	versus("ordered", func(r *rand.Rand) int64 { id += 1 + r.Int64N(100); return id })
	for digits := 1; digits <= 19; digits++ {
		versus(fmt.Sprint("digits=", digits), func(r *rand.Rand) int64 { return withDigits(r, digits) })
	}
}

func BenchmarkFloat8(b *testing.B) {
	values := generate(func(r *rand.Rand) float64 { return 1000 * r.Float64() })
	race(b, "random", func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf = textcodec.AppendFloat8(buf[:0], values[uint16(i)])
		}
		return buf
	}, func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			buf = strconv.AppendFloat(buf[:0], values[uint16(i)], 'g', -1, 64)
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
	race(b, "random", func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			t := &tags[uint16(i)]
			buf = textcodec.AppendTag(buf[:0], t.command, t.rows)
		}
		return buf
	}, func(buf []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			t := &tags[uint16(i)]
			buf = fmt.Appendf(buf[:0], t.format, t.command, t.rows)
		}
		return buf
	})
}
