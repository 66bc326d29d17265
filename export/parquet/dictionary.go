package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	metadata "github.com/parquet-go/parquet-go/format"
)

// A dictionary is the distinct values of a column chunk. The chunk's pages can then hold indexes in place of values.
type dictionary struct {
	storage
	// values is what the dictionary's page holds: each value once, encoded as in a vector.
	values []byte
	// maxBytes is the most that values may take.
	maxBytes int

	// keys has the keyOf each value.
	keys []uint64
	// starts has where each value lies in values, if their sizes vary.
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
	if s.physical == metadata.Float || s.physical == metadata.Double {
		d.addZeros()
	}
	return d
}

// addZeros adds 0 and -0. Spark takes them for equal in a row, but not in a dictionary, so with only -0 there it would
// skip the row group for x = 0.
func (d *dictionary) addZeros() {
	d.maxBytes = max(d.maxBytes, 2*d.size)
	zero := make([]byte, d.size)
	d.find(zero)
	zero[d.size-1] = 0x80 // the sign
	d.find(zero)
}

func (d *dictionary) len() int { return len(d.keys) }

// appendIndexes appends the index of each of a vector's values, and adds those that are new.
//
// If they do not fit, it reports false. The dictionary then has the values that it had before, and can take no more.
func (d *dictionary) appendIndexes(indexes []int32, values []byte) (_ []int32, ok bool) {
	entriesBefore, bytesBefore := len(d.keys), len(d.values)
	for {
		indexes, values = d.appendEasyIndexes(indexes, values)
		if len(values) == 0 {
			return indexes, true
		}
		size := d.sizeOfFirst(values)
		index := d.find(values[:size])
		if index < 0 {
			d.keys = d.keys[:entriesBefore]
			d.values = d.values[:bytesBefore]
			d.slots = nil
			return indexes, false
		}
		indexes = append(indexes, index)
		values = values[size:]
	}
}

// appendEasyIndexes is the quick way for values that are known, and are their own keys.
// It returns the values from the first that is not so.
func (d *dictionary) appendEasyIndexes(indexes []int32, values []byte) (_ []int32, rest []byte) {
	slots, keys, shift := d.slots, d.keys, d.shift
	for len(values) >= lengthSize+8 {
		var key uint64
		size := d.size
		switch size {
		case 4:
			key = uint64(le.Uint32(values))
		case 8:
			key = le.Uint64(values)
		case 0:
			length := le.Uint32(values)
			if length > maxKeyLength {
				return indexes, values
			}
			key = shortKey(le.Uint64(values[lengthSize:]), length)
			size = lengthSize + int(length)
		default:
			return indexes, values
		}
		slot := slotOf(key, shift)
		for slots[slot] != 0 && keys[slots[slot]-1] != key {
			slot = (slot + 1) & (len(slots) - 1)
		}
		index := slots[slot] - 1
		if index < 0 {
			break
		}
		indexes = append(indexes, index)
		values = values[size:]
	}
	return indexes, values
}

// maxKeyLength is the length of the longest byte array that fits a key beside its length.
const maxKeyLength = 7

// shortKey returns the key of a short byte array, whose bytes are the low ones of a word.
func shortKey(word uint64, length uint32) uint64 {
	return word&(1<<(8*length&63)-1)<<8 | uint64(length)
}

// keyOf returns a value's key. That of a number or a short byte array is exact: no other value has it.
func (d *dictionary) keyOf(value []byte) (key uint64, exact bool) {
	var word [8]byte
	switch {
	case d.size == 4 || d.size == 8:
		copy(word[:], value)
		return le.Uint64(word[:]), true
	case d.size == 0 && len(value) <= lengthSize+maxKeyLength:
		copy(word[:], value[lengthSize:])
		return shortKey(le.Uint64(word[:]), le.Uint32(value)), true
	}
	return maphash.Bytes(hashSeed, value) | 0xff, false // where a shortKey has its length
}

// find returns the index of a value, which it adds if that is new. It returns -1 if there is no room for that.
func (d *dictionary) find(value []byte) int32 {
	key, exact := d.keyOf(value)
	slot := slotOf(key, d.shift)
	for d.slots[slot] != 0 {
		index := d.slots[slot] - 1
		if d.keys[index] == key && (exact || bytes.Equal(d.value(int(index)), value)) {
			return index
		}
		slot = (slot + 1) & (len(d.slots) - 1)
	}
	if len(d.keys) == maxEntries || len(d.values)+len(value) > d.maxBytes {
		return -1
	}
	if d.size == 0 {
		d.starts = append(d.starts, int32(len(d.values)))
	}
	d.keys = append(d.keys, key)
	d.values = append(d.values, value...)
	d.slots[slot] = int32(len(d.keys))
	if len(d.keys) > len(d.slots)/4 { // in a table this empty, most searches end at their first slot
		d.resize(2 * len(d.slots))
	}
	return int32(len(d.keys) - 1)
}

func (d *dictionary) value(index int) []byte {
	start := index * d.size
	if d.size == 0 {
		start = int(d.starts[index])
	}
	return d.values[start : start+d.sizeOfFirst(d.values[start:])]
}

// indexBits returns how many bits an index takes.
func (d *dictionary) indexBits() int { return bits.Len(uint(max(d.len()-1, 1))) }

// appendDistinct appends each of the values that have these indexes once.
func (d *dictionary) appendDistinct(dst []byte, indexes []int32) []byte {
	used := make([]bool, d.len())
	for _, index := range indexes {
		used[index] = true
	}
	for index := range used {
		if used[index] {
			dst = append(dst, d.value(index)...)
		}
	}
	return dst
}

// slotOf returns the first slot in which to look for a key. One multiplication alone can leave keys that are evenly
// spaced, as IDs are, in long runs of slots.
func slotOf(key uint64, shift int) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := key * hashMultiplier
	return int((hash ^ hash>>32) * goldenRatio >> (shift & 63))
}

// resize makes a table of so many slots, which must be a power of two.
func (d *dictionary) resize(slots int) {
	d.slots = make([]int32, slots)
	d.shift = 64 - bits.TrailingZeros(uint(slots))
	for i, key := range d.keys {
		slot := slotOf(key, d.shift)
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
	if repeats <= 0 { // the zeros of a float may not have been seen
		return false
	}
	growth := 1 + distinct/(2*repeats)
	return growth*distinct <= maxEntries && growth*float64(len(d.values)) <= float64(d.maxBytes)
}
