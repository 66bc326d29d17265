package copytext

import "encoding/binary"

// specials finds the bytes that make a value need quotes or escapes: some control bytes below 14, and two others.
type specials struct {
	table [256]bool
	a, b  uint64 // the two others, in every byte
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

func newSpecials(controls string, a, b byte) specials {
	s := specials{a: uint64(a) * ones, b: uint64(b) * ones}
	s.table[a], s.table[b] = true, true
	for _, c := range []byte(controls) {
		s.table[c] = true
	}
	return s
}

// index returns the position of the first special byte in v, or -1.
func (s *specials) index(v []byte) int {
	i := 0
	for ; i+8 <= len(v); i += 8 {
		if s.suspect(binary.LittleEndian.Uint64(v[i:])) {
			if at := s.indexByTable(v[i : i+8]); at >= 0 {
				return i + at
			}
		}
	}
	if len(v) >= 8 && !s.suspect(binary.LittleEndian.Uint64(v[len(v)-8:])) { // the tail, with some bytes again
		return -1
	}
	if at := s.indexByTable(v[i:]); at >= 0 {
		return i + at
	}
	return -1
}

// suspect reports whether a word has a byte below 14 or equal to a or b. Subtracting n from every byte sets the high
// bit of the first one below n. All three are ASCII, so bytes whose high bit was set already can be masked out.
func (s *specials) suspect(word uint64) bool {
	return ((word-14*ones)|((word^s.a)-ones)|((word^s.b)-ones))&^word&highs != 0
}

func (s *specials) indexByTable(v []byte) int {
	for i, c := range v {
		if s.table[c] {
			return i
		}
	}
	return -1
}
