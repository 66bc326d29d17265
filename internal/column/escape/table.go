package escape

import "slices"

// maxReplacement is the most bytes that can stand for one. A replacement and its length then fit in a word.
const maxReplacement = 7

// A Table replaces the members of a Set.
type Table struct {
	Set
	// words has what is written for each byte: the text in the low bytes, and its length in the top one.
	words [256]uint64
}

// NewTable returns the table that writes replace(c), of at most seven bytes, for each c in members.
func NewTable(members string, replace func(c byte) string) *Table {
	t := &Table{Set: NewSet(members)}
	for c := range t.words {
		t.words[c] = uint64(c) | 1<<56
	}
	for _, c := range []byte(members) {
		var word [8]byte
		word[maxReplacement] = byte(copy(word[:maxReplacement], replace(c)))
		t.words[c] = le.Uint64(word[:])
	}
	return t
}

// A window is the room after dst for the replacements of eight bytes. It takes a whole word at any offset below 64.
type window [64 + 8]byte

// Append appends text with its replacements. It keeps no state, so a long text may be passed in pieces.
func (t *Table) Append(dst, text []byte) []byte {
	for at := 0; ; at += 8 {
		if cap(dst)-len(dst) < len(window{}) {
			dst = slices.Grow(dst, len(window{}))
		}
		out := (*window)(dst[len(dst) : len(dst)+len(window{})])
		n := 0
		if len(text)-at < 8 {
			for _, c := range text[at:] {
				n = t.put(out, n, c)
			}
			return dst[:len(dst)+n]
		}
		g := (*[8]byte)(text[at : at+8])
		if word := le.Uint64(g[:]); t.suspect(word) {
			// All eight go through the table, since a branch on which are members would often be mispredicted.
			n = t.put(out, t.put(out, t.put(out, t.put(out, n, g[0]), g[1]), g[2]), g[3])
			n = t.put(out, t.put(out, t.put(out, t.put(out, n, g[4]), g[5]), g[6]), g[7])
		} else {
			le.PutUint64(out[:], word)
			n = 8
		}
		dst = dst[:len(dst)+n]
	}
}

// put writes what stands for c at the offset n, and returns the offset after it.
func (t *Table) put(out *window, n int, c byte) int {
	word := t.words[c]
	n &= 63 // as it is anyway; this drops the bounds check
	le.PutUint64(out[n:n+8], word)
	return n + int(word>>56)
}
