// Package escape finds and replaces the bytes that have a meaning in a format, eight bytes at a time.
//
// Its functions may write to dst's spare capacity beyond the slice that they return.
package escape

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

var le = binary.LittleEndian

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// A Set is some control bytes and up to two other ASCII bytes.
type Set struct {
	// Each of these has one value in all of its eight bytes.
	below    uint64 // the control bytes are less than this
	a, b     uint64 // the two other members
	nonASCII uint64 // the high bit, if the bytes that have it are members

	members [256]bool
}

// NewSet returns the set of the bytes in members.
func NewSet(members string) Set {
	var s Set
	for _, c := range []byte(members) {
		word := uint64(c) * ones
		switch {
		case s.members[c]:
		case c < ' ':
			s.below = max(s.below, word+ones)
		case s.a == 0:
			s.a = word
		case s.b == 0:
			s.b = word
		default:
			panic("escape: a set has room for only two bytes that are not control bytes")
		}
		s.members[c] = true
	}
	return s
}

// WithNonASCII returns a set that also has every byte above ASCII.
func (s *Set) WithNonASCII() Set {
	wider := *s
	wider.nonASCII = highs
	for c := utf8.RuneSelf; c < len(wider.members); c++ {
		wider.members[c] = true
	}
	return wider
}

// suspect is true for every word that holds a member, and also for one that holds a zero or a lower control byte.
//
// Subtracting n from each byte sets the high bit of the first byte below n, and XOR makes an equal byte 0, which is
// below 1. The bytes whose high bit was set already are masked out, which is right as long as n is at most 128.
func (s *Set) suspect(word uint64) bool {
	return ((word-s.below)|((word^s.a)-ones)|((word^s.b)-ones))&^word&highs|word&s.nonASCII != 0
}

// In reports whether text holds a member of the set.
func (s *Set) In(text []byte) bool {
	for ; len(text) >= 8; text = text[8:] {
		if s.suspect(le.Uint64(text)) && s.inBytes(text[:8]) {
			return true
		}
	}
	return s.inBytes(text)
}

func (s *Set) inBytes(text []byte) bool {
	for _, c := range text {
		if s.members[c] {
			return true
		}
	}
	return false
}

// AppendPlain appends text if it holds no member of the set, looking and copying in one pass. Otherwise it appends
// nothing, and ok is false. It is the quick way for most text: it also refuses text for which dst has no room, and
// may refuse text for a control byte that is not a member.
func (s *Set) AppendPlain(dst, text []byte) (_ []byte, ok bool) {
	text = slices.Clip(text) // so that the compiler has one bound to check, not two
	start := len(dst)
	n := len(text)
	if cap(dst)-start < n {
		return dst, false
	}
	out := dst[start:][:n:n]
	// The last load and store overlap the ones before them, so that no bytes are left over.
	switch {
	case n >= 8:
		for i := 0; i < len(text)-8; i += 8 {
			word := le.Uint64(text[i : i+8])
			if s.suspect(word) {
				return dst, false
			}
			le.PutUint64(out[i:i+8], word)
		}
		word := le.Uint64(text[n-8 : n])
		if s.suspect(word) {
			return dst, false
		}
		le.PutUint64(out[n-8:n], word)
	case n >= 4:
		first := le.Uint32(text)
		last := le.Uint32(text[n-4 : n])
		if s.suspect(uint64(first) | uint64(last)<<32) {
			return dst, false
		}
		le.PutUint32(out, first)
		le.PutUint32(out[n-4:n], last)
	default:
		for i, c := range text {
			if s.members[c] {
				return dst, false
			}
			out[i] = c
		}
	}
	return dst[:start+n], true
}
