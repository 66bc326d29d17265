package column

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/textcodec"
)

func TestWrongLengthsAreErrors(t *testing.T) {
	for typ, size := range map[*Type]int{
		Bool: 1, Int2: 2, Int4: 4, Int8: 8, OID: 4, Float4: 4, Float8: 8, Numeric: 8, Date: 4,
		Time: 8, TimeTZ: 12, Timestamp: 8, TimestampTZ: 8, Interval: 16, UUID: 16, Other: -1, Money: -1,
	} {
		e := Encoder{Type: typ, Binary: true, Zone: new(textcodec.Zone)}
		for n := range 20 {
			if _, err := e.Append(nil, make([]byte, n)); (err == nil) != (n == size) {
				t.Errorf("%v of %d bytes: %v", typ, n, err)
			}
		}
	}
	if _, err := (&Encoder{Type: TimestampTZ, Binary: true}).Append(nil, make([]byte, 8)); err == nil {
		t.Error("a timestamptz was printed without the session's zone")
	}
}

// An export skips the search for quotes on the strength of Alphabet.
func FuzzBinaryValues(f *testing.F) {
	types := slices.SortedFunc(maps.Values(typesByOID), func(a, b *Type) int { return cmp.Compare(a.OID, b.OID) })
	for typ := range types {
		for _, n := range []int{1, 2, 4, 8, 12, 16} {
			for _, fill := range []byte{0, 0x7f, 0x80, 0xff} {
				f.Add(uint8(typ), uint8(n%3), bytes.Repeat([]byte{fill}, n))
			}
		}
	}
	f.Add(uint8(slices.Index(types, Numeric)), uint8(0), []byte{0, 2, 0xff, 0xff, 0x40, 0, 0, 7, 0, 12, 0x27, 0x0f})
	zone, err := textcodec.LoadZone("AAA5BBB")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, typ, style uint8, raw []byte) {
		e := Encoder{Type: types[int(typ)%len(types)], Binary: true, Style: textcodec.DateStyle(style % 6), Zone: zone}
		text, err := e.Append(nil, raw)
		if alphabet := e.Alphabet(); err == nil && (len(text) == 0 || alphabet != "" && strings.Trim(string(text), alphabet) != "") {
			t.Errorf("%v %x is %q, outside %q", e.Type, raw, text, alphabet)
		}
	})
}

func FuzzByteaText(f *testing.F) {
	for _, text := range []string{"", `\x00ff`, `a\\b\001`, `\`, `\x0`, `\400`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		if decoded, err := appendByteaBytes(nil, b); err == nil && len(decoded) > len(b) {
			t.Errorf("%q grew to %q", b, decoded)
		}
		if decoded, err := appendByteaBytes(nil, textcodec.AppendBytea(nil, b)); err != nil || !bytes.Equal(decoded, b) {
			t.Errorf("%q came back as %q, %v", b, decoded, err)
		}
	})
}
