package column

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgtext/pgtext/textcodec"
)

func sortedTypes() []*Type {
	return slices.SortedFunc(maps.Values(typesByOID), func(a, b *Type) int { return cmp.Compare(a.OID, b.OID) })
}

func withLengths(dst []byte, values ...[]byte) []byte {
	for _, v := range values {
		if v == nil {
			dst = be.AppendUint32(dst, math.MaxUint32)
		} else {
			dst = append(be.AppendUint32(dst, uint32(len(v))), v...)
		}
	}
	return dst
}

// binaryArray takes a length and a lower bound for each dimension.
func binaryArray(dimensions []uint32, elements ...[]byte) []byte {
	raw := append(be.AppendUint32(nil, uint32(len(dimensions)/2)), make([]byte, 8)...)
	for _, n := range dimensions {
		raw = be.AppendUint32(raw, n)
	}
	return withLengths(raw, elements...)
}

// binarySamples returns valid values of a type that has HasBinary.
func binarySamples(t *Type) (samples [][]byte) {
	if t.Elem == nil {
		e := Encoder{Type: t, Binary: true, Zone: new(textcodec.Zone)}
		candidates := [][]byte{{0, 2, 0xff, 0xff, 0x40, 0, 0, 7, 0, 12, 0x27, 0x0f}, {0, 0, 0, 0, 0xc0, 0, 0, 0}, {2, 8, 0, 4, 10, 0, 0, 0}}
		for _, n := range []int{1, 2, 4, 6, 8, 12, 16, 24, 32} {
			for _, fill := range [][2]byte{{0, 0}, {0x7f, 0xff}, {0x80, 0}, {0xff, 0x11}, {1, 1}} {
				candidates = append(candidates, append([]byte{fill[0]}, bytes.Repeat(fill[1:], n-1)...))
			}
		}
		return slices.DeleteFunc(candidates, func(raw []byte) bool { _, err := e.Append(nil, raw); return err != nil })
	}
	inner := binarySamples(t.Elem)
	first, last := inner[0], inner[len(inner)-1]
	count := uint32(len(inner))
	switch t.Class {
	case Range:
		for _, bound := range inner {
			samples = append(samples, withLengths([]byte{lowerInclusive}, first, bound))
		}
		return append(samples, withLengths([]byte{noLowerBound | upperInclusive}, last), []byte{emptyRange})
	case Multirange:
		return [][]byte{make([]byte, 4), withLengths(be.AppendUint32(nil, count), inner...)}
	}
	return [][]byte{binaryArray(nil), binaryArray([]uint32{count, 1}, inner...), binaryArray([]uint32{2, 0, 2, 5}, first, nil, last, last)}
}

// Each of a binary value's quick ways to a format must give what the plain way through its text gives.
func FuzzBinaryValues(f *testing.F) {
	types := slices.DeleteFunc(sortedTypes(), func(t *Type) bool { return !t.HasBinary() })
	for i, typ := range types {
		for _, raw := range binarySamples(typ) {
			f.Add(uint8(i), uint8(0), raw)
			f.Add(uint8(i), uint8(1+i%5), raw)
			f.Add(uint8(i), uint8(0), raw[:len(raw)-1])
		}
	}
	zone, err := textcodec.LoadZone(`<A"\>5<B B>4:30`)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, typ, style uint8, raw []byte) {
		e := Encoder{Type: types[int(typ)%len(types)], Binary: true, Style: textcodec.DateStyle(style % 6), Zone: zone}
		text, err := e.Append(nil, raw)
		asJSON, jsonErr := e.JSONFunc(style >= 128)(&e, nil, raw)
		if (err == nil) != (jsonErr == nil) {
			t.Fatalf("%v %x: the text's error is %v, but the JSON's is %v", e.Type, raw, err, jsonErr)
		}
		if err != nil {
			return
		}
		// An export skips the search for quotes on the strength of Alphabet.
		if alphabet := e.Alphabet(); len(text) == 0 || alphabet != "" && strings.Trim(string(text), alphabet) != "" {
			t.Errorf("%v %x is %q, outside %q", e.Type, raw, text, alphabet)
		}
		for escape, plainWay := range map[byte]*strings.Replacer{
			'"': strings.NewReplacer(`"`, `""`), '\\': strings.NewReplacer(`"`, `\"`, `\`, `\\`),
		} {
			if f := e.CSVFunc(escape); f != nil {
				if got, err := f(&e, nil, raw); err != nil || string(got) != plainWay.Replace(string(text)) {
					t.Errorf("%v %s with the escape %c: got %s, %v", e.Type, text, escape, got, err)
				}
			}
		}
		if e.Binary = false; e.HasJSON() {
			if want, err := e.JSONFunc(style >= 128)(&e, nil, text); err != nil || !bytes.Equal(asJSON, want) {
				t.Errorf("%v %s is %s from binary, but %s, %v from text", e.Type, text, asJSON, want, err)
			}
		}
	})
}

// Any text under any type's name gives valid JSON on one line, as long as it is UTF-8.
func FuzzJSONOfGoValues(f *testing.F) {
	types := append(sortedTypes(), Other)
	for i := range types {
		for _, text := range []string{
			"", "t", "-1.5e+3", "007", "1 2", "1\n2", "\n1", "NaN", "\xff", "2021-02-03 04:05:06+07", "2021-02-03 \"", "2021-02-03 ",
			`{"a":` + "\n1}", "\"a\nb\"", `{}`, `{{1,NULL},{"2",t}}`, `[0:0]={"\"\\"}`, `{"1,2"}`, `{"1\,2"}`, `{"\`, `{1}}`, `{1,}`,
		} {
			f.Add(uint8(i), []byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, typ uint8, text []byte) {
		e := Encoder{Type: types[int(typ)%len(types)], FromGoValue: true}
		got, err := e.JSONFunc(false)(&e, nil, text)
		switch {
		case err != nil && utf8.Valid(text):
			t.Errorf("%v %q: %v", e.Type, text, err)
		case err != nil:
		case !json.Valid(got):
			t.Errorf("%v %q gave %q, which is not JSON", e.Type, text, got)
		case !utf8.Valid(got):
			t.Errorf("%v %q gave %q, which is not UTF-8", e.Type, text, got)
		case bytes.ContainsAny(got, "\r\n"):
			t.Errorf("%v %q gave %q, which is not one line", e.Type, text, got)
		}
	})
}
