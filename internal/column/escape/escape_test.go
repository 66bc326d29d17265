package escape

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The word-at-a-time loops must agree with a loop over the bytes.
func FuzzAgainstPlainLoops(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := bytes.Repeat([]byte{'x'}, r.IntN(40))
		for range min(len(text), r.IntN(3)) {
			text[r.IntN(len(text))] = "\x00\t\n\r\x0e\x1f ,-\"!\\\x7f\x80\xac\xff"[r.IntN(16)]
		}
		f.Add(uint8(r.Uint32()), text)
	}
	f.Add(uint8(0), bytes.Repeat([]byte{'"'}, 100))
	f.Fuzz(func(t *testing.T, choice uint8, text []byte) {
		members := []string{"\r\n,\"", `""`, "\r\n", "\x1f\\\x7f"}[choice%4]
		isMember := func(c byte) bool { return strings.IndexByte(members, c) >= 0 }
		replace := func(c byte) string { return "123456"[:choice%7] + string(rune(c)) }
		table := NewTable(members, replace)

		want := []byte("before")
		for _, c := range text {
			if isMember(c) {
				want = append(want, replace(c)...)
			} else {
				want = append(want, c)
			}
		}
		if got := table.Append([]byte("before"), text); !bytes.Equal(got, want) {
			t.Errorf("Append(%q) with %q: got %q, want %q", text, members, got, want)
		}

		set := table.Set
		if choice >= 128 {
			set = set.WithNonASCII()
		}
		holds := slices.ContainsFunc(text, func(c byte) bool { return isMember(c) || choice >= 128 && c >= 128 })
		if got := set.In(text); got != holds {
			t.Errorf("In(%q) with %q: got %v", text, members, got)
		}
		switch got, ok := set.AppendPlain(slices.Grow([]byte("before"), len(text)), text); {
		case ok && holds:
			t.Errorf("AppendPlain(%q) missed a member of %q", text, members)
		case !ok && !holds && !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' }):
			t.Errorf("AppendPlain(%q) refused text without any of %q", text, members)
		case ok && string(got) != "before"+string(text), !ok && string(got) != "before":
			t.Errorf("AppendPlain(%q): got %q, %v", text, got, ok)
		}
	})
}
