package parquet

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A column has a least and a greatest value for each page and row group, by which readers skip rows. In two cases
// those bounds do harm, and the row group gets none for the column:
//
//   - They leave out NaN, so DuckDB would skip rows that match x = 'NaN' or x > 1e300.
//   - They are whole values that stay in memory until the footer, so long ones would make it grow with the file.

const maxBoundSize = 128

// A boundsFunc returns the least and the greatest of a vector's values, of which there must be some. They are encoded
// as in the vector, and share no memory with it. They are nil if they would do harm.
type boundsFunc func(values []byte) (least, greatest []byte)

func booleanBounds(values []byte) (least, greatest []byte) {
	least, greatest = []byte{1}, []byte{0}
	if bytes.IndexByte(values, 0) >= 0 {
		least[0] = 0
	}
	if bytes.IndexByte(values, 1) >= 0 {
		greatest[0] = 1
	}
	return least, greatest
}

func int32Bounds(values []byte) (least, greatest []byte) {
	low, high := int32(math.MaxInt32), int32(math.MinInt32)
	for ; len(values) >= 4; values = values[4:] {
		v := int32(le.Uint32(values))
		low, high = min(low, v), max(high, v)
	}
	return le.AppendUint32(nil, uint32(low)), le.AppendUint32(nil, uint32(high))
}

func uint32Bounds(values []byte) (least, greatest []byte) {
	return orderedBounds(values, 4, func(a, b []byte) int { return cmp.Compare(le.Uint32(a), le.Uint32(b)) })
}

func int64Bounds(values []byte) (least, greatest []byte) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for ; len(values) >= 8; values = values[8:] {
		v := int64(le.Uint64(values))
		low, high = min(low, v), max(high, v)
	}
	return le.AppendUint64(nil, uint64(low)), le.AppendUint64(nil, uint64(high))
}

// int128Bounds is for big-endian integers, whose first byte has the sign.
func int128Bounds(values []byte) (least, greatest []byte) {
	isLess := func(a, b []byte) bool {
		// With the sign bits flipped, the unsigned difference needs a borrow just if a is less. That takes no branch,
		// which the processor would guess wrongly for mixed signs.
		_, borrow := bits.Sub64(be.Uint64(a[8:]), be.Uint64(b[8:]), 0)
		_, borrow = bits.Sub64(be.Uint64(a)^1<<63, be.Uint64(b)^1<<63, borrow)
		return borrow == 1
	}
	least, greatest = values, values
	for ; len(values) >= 16; values = values[16:] {
		if isLess(values, least) {
			least = values
		} else if isLess(greatest, values) {
			greatest = values
		}
	}
	return slices.Clone(least[:16]), slices.Clone(greatest[:16])
}

func uuidBounds(values []byte) (least, greatest []byte) {
	return orderedBounds(values, 16, bytes.Compare)
}

func orderedBounds(values []byte, size int, compare func(a, b []byte) int) (least, greatest []byte) {
	least, greatest = values[:size], values[:size]
	for v := range slices.Chunk(values, size) {
		if compare(v, least) < 0 {
			least = v
		} else if compare(v, greatest) > 0 {
			greatest = v
		}
	}
	return slices.Clone(least), slices.Clone(greatest)
}

func floatBounds(values []byte) (least, greatest []byte) {
	bounds := newFloatRange()
	for ; len(values) >= 4; values = values[4:] {
		bounds.add(float64(math.Float32frombits(le.Uint32(values))))
	}
	if !bounds.finish() {
		return nil, nil
	}
	return le.AppendUint32(nil, math.Float32bits(float32(bounds.low))), le.AppendUint32(nil, math.Float32bits(float32(bounds.high)))
}

func doubleBounds(values []byte) (least, greatest []byte) {
	bounds := newFloatRange()
	for ; len(values) >= 8; values = values[8:] {
		bounds.add(math.Float64frombits(le.Uint64(values)))
	}
	if !bounds.finish() {
		return nil, nil
	}
	return le.AppendUint64(nil, math.Float64bits(bounds.low)), le.AppendUint64(nil, math.Float64bits(bounds.high))
}

type floatRange struct {
	low, high float64
	hasNaN    bool
}

func newFloatRange() floatRange { return floatRange{low: math.Inf(1), high: math.Inf(-1)} }

func (r *floatRange) add(v float64) {
	if v < r.low {
		r.low = v
	}
	if v > r.high {
		r.high = v
	}
	if math.IsNaN(v) {
		r.hasNaN = true
	}
}

// finish reports whether the range has all the values. As the format asks, it makes a range that ends at zero take in
// both zeros, since some readers tell them apart.
func (r *floatRange) finish() bool {
	if r.low == 0 {
		r.low = math.Copysign(0, -1)
	}
	if r.high == 0 { // which -0 is too
		r.high = 0
	}
	return !r.hasNaN
}

func byteArrayBounds(values []byte) (least, greatest []byte) {
	low := values[lengthSize : lengthSize+le.Uint32(values)]
	high := low
	for len(values) > 0 {
		end := lengthSize + le.Uint32(values)
		v := values[lengthSize:end]
		values = values[end:]
		if bytes.Compare(v, low) < 0 {
			low = v
		} else if bytes.Compare(v, high) > 0 {
			high = v
		}
	}
	if max(len(low), len(high)) > maxBoundSize {
		return nil, nil
	}
	return append(le.AppendUint32(nil, uint32(len(low))), low...), append(le.AppendUint32(nil, uint32(len(high))), high...)
}

// inMetadata returns a bound as the metadata has it, where a byte array has no length before it.
func (s storage) inMetadata(bound []byte) []byte {
	if s.size == 0 {
		return bound[lengthSize:]
	}
	return bound
}

// maxBound returns the most bytes that a bound takes in the metadata.
func (s storage) maxBound() int { return cmp.Or(s.size, maxBoundSize) }
