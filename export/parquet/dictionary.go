package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// A dictionary is the distinct values of a column chunk. The chunk's pages can then hold indexes in place of values.
type dictionary struct {
	storage
	// values is what the dictionary's page holds: each value once, encoded as in a vector.
	values []byte
	// maxBytes is the most that values may take.
	maxBytes int

	// keys has a key for each value. That of a number is its bits, and that of a longer value is its hash.
	keys []uint64
	// starts has where each value lies in values, unless the values are numbers.
	starts []int32
	// slots is a hash table with open addressing. A slot has a value's index plus 1, or 0 if it is free.
	slots []int32
	shift int // from a hash of 64 bits to a slot
}

// maxEntries is about an eighth of a row group's rows. A dictionary with more saves little over zstd.
const maxEntries = 1 << 17

// With these random, no data can be chosen to make the table slow. They have no effect on the file.
var (
	hashSeed       = maphash.MakeSeed()
	hashMultiplier = rand.Uint64() | 1
)

func newDictionary(s storage, maxBytes int) *dictionary {
	d := &dictionary{storage: s, maxBytes: maxBytes}
	d.resize(256)
	return d
}

func (d *dictionary) len() int { return len(d.keys) }

// appendIndexes appends the index of each of a vector's values, and adds those that are new.
//
// If they do not fit, it reports false. The dictionary then has the values that it had before, and can take no more.
func (d *dictionary) appendIndexes(indexes []int32, values []byte) (_ []int32, ok bool) {
	entriesBefore, bytesBefore := len(d.keys), len(d.values)
	isNumber := d.size == 4 || d.size == 8
	for len(values) > 0 {
		var value []byte
		var key uint64
		switch d.size {
		case 4:
			value = values[:4]
			key = uint64(le.Uint32(value))
		case 8:
			value = values[:8]
			key = le.Uint64(value)
		default:
			value = values[:d.sizeOfFirst(values)]
			key = maphash.Bytes(hashSeed, value)
		}
		values = values[len(value):]

		slot := d.slotOf(key)
		index := d.slots[slot] - 1
		// A byte array starts with its length, so it is equal to any value of which it is the start.
		for index >= 0 && (d.keys[index] != key || !isNumber && !bytes.HasPrefix(d.values[d.starts[index]:], value)) {
			slot = (slot + 1) & (len(d.slots) - 1)
			index = d.slots[slot] - 1
		}
		if index < 0 {
			if len(d.keys) == maxEntries || len(d.values)+len(value) > d.maxBytes {
				d.keys = d.keys[:entriesBefore]
				d.values = d.values[:bytesBefore]
				d.slots = nil
				return indexes, false
			}
			if !isNumber {
				d.starts = append(d.starts, int32(len(d.values)))
			}
			index = d.add(slot, key, value)
		}
		indexes = append(indexes, index)
	}
	return indexes, true
}

// slotOf returns the first slot in which to look for a key. One multiplication alone can leave keys that are evenly
// spaced, as IDs are, in long runs of slots.
func (d *dictionary) slotOf(key uint64) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := key * hashMultiplier
	return int((hash ^ hash>>32) * goldenRatio >> (d.shift & 63))
}

// add puts a value into a free slot, and returns its index.
func (d *dictionary) add(slot int, key uint64, value []byte) int32 {
	d.keys = append(d.keys, key)
	d.values = append(d.values, value...)
	d.slots[slot] = int32(len(d.keys))
	if len(d.keys) > len(d.slots)/4 { // in a table this empty, most searches end at their first slot
		d.resize(2 * len(d.slots))
	}
	return int32(len(d.keys) - 1)
}

// resize makes a table of so many slots, which must be a power of two.
func (d *dictionary) resize(slots int) {
	d.slots = make([]int32, slots)
	d.shift = 64 - bits.TrailingZeros(uint(slots))
	for i, key := range d.keys {
		slot := d.slotOf(key)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (slots - 1)
		}
		d.slots[slot] = int32(i + 1)
	}
}

// willHoldColumn guesses whether all the column's values will fit, from the repeats among the first that it has seen.
//
// Among k values that are drawn from n, about k²/2n are repeats while k is small. As k grows, the distinct values
// approach n. The guess is the sum of the two estimates, each of which is small where the other holds.
func (d *dictionary) willHoldColumn(seen int) bool {
	distinct, repeats := float64(d.len()), float64(seen-d.len())
	if repeats == 0 {
		return false
	}
	growth := 1 + distinct/(2*repeats)
	return growth*distinct <= maxEntries && growth*float64(len(d.values)) <= float64(d.maxBytes)
}
