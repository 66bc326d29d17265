package parquet

import "bytes"

// A vector is one column of some rows, much as a page holds it before encoding and compression.
//
// Each value, NULL and empty list has two levels, which say where it stands. The definition level counts how much of the
// path to it is there: 1 for a column that is not NULL, and for each list 1 if it is not empty and 1 if the element is
// not NULL. The repetition level is 0 at the start of a row, and otherwise the depth of the list that goes on.
type vector struct {
	// values has those that are not NULL, in the PLAIN encoding: a number is little-endian, and a byte array follows its
	// length. Only a boolean differs, in that it takes a whole byte.
	values      []byte
	definitions []byte
	repetitions []byte // empty unless the column is a list
}

// lengthSize is the size of the length before a byte array.
const lengthSize = 4

// maxDefinition returns the definition level of a value that is there.
func (l layout) maxDefinition() byte { return byte(2*l.lists + 1) }

// sizeOfFirst returns how many bytes the first of some values takes.
func (s *storage) sizeOfFirst(values []byte) int {
	if s.size > 0 {
		return s.size
	}
	return lengthSize + int(le.Uint32(values))
}

// sizeOfSome returns how many bytes the first n values take, or all of them if there are fewer.
func (s *storage) sizeOfSome(values []byte, n int) (size int) {
	for ; n > 0 && size < len(values); n-- {
		size += s.sizeOfFirst(values[size:])
	}
	return size
}

func (v *vector) totalBytes() int { return len(v.values) + len(v.definitions) + len(v.repetitions) }

func (v *vector) append(more vector) {
	v.values = append(v.values, more.values...)
	v.definitions = append(v.definitions, more.definitions...)
	v.repetitions = append(v.repetitions, more.repetitions...)
}

// cut splits the vector after its first rows, without copying. It must have more rows than that.
func (v *vector) cut(l layout, rows int) (first, rest vector) {
	levels, repetitions := rows, 0
	if l.lists > 0 {
		for started := 0; started <= rows; repetitions++ {
			if v.repetitions[repetitions] == 0 {
				started++
			}
		}
		repetitions-- // the last one starts the rest
		levels = repetitions
	}
	end := l.sizeOfSome(v.values, bytes.Count(v.definitions[:levels], []byte{l.maxDefinition()}))
	first = vector{v.values[:end], v.definitions[:levels], v.repetitions[:repetitions]}
	rest = vector{v.values[end:], v.definitions[levels:], v.repetitions[repetitions:]}
	return first, rest
}

// resetVectors empties the vectors. They keep their memory, unless large rows have made that large.
func resetVectors(vectors []vector) {
	capacity := 0
	for i, v := range vectors {
		capacity += cap(v.values) + cap(v.definitions) + cap(v.repetitions)
		vectors[i] = vector{v.values[:0], v.definitions[:0], v.repetitions[:0]}
	}
	if capacity > 4*maxPageBytes {
		clear(vectors)
	}
}
