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

// Append appends text with its replacements. It keeps no state, so a long text may be passed in pieces.
func (t *Table) Append(dst, text []byte) []byte {
	const room = 64 + 8 // for a whole word at any offset below 64
	for len(text) > 0 {
		group := text
		if len(text) >= 8 {
			group = text[:8]
			if word := le.Uint64(group); !t.suspect(word) {
				dst, text = le.AppendUint64(dst, word), text[8:]
				continue
			}
		}
		if cap(dst)-len(dst) < room {
			dst = slices.Grow(dst, room)
		}
		// Every byte goes through the table, since a branch on whether it is a member would often be mispredicted.
		out, n := (*[room]byte)(dst[len(dst):len(dst)+room]), 0
		for _, c := range group {
			le.PutUint64(out[n&63:], t.words[c]) // n is below 64 anyway; the mask drops the bounds check
			n += int(t.words[c] >> 56)
		}
		dst, text = dst[:len(dst)+n], text[len(group):]
	}
	return dst
}
