package column

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/pgtext/pgtext/textcodec"
)

// textsOf returns the text of a scalar, or of each element of an array, by way of the binary form.
func textsOf(e Encoder, raw []byte) (texts []string, err error) {
	var s Scratch
	scalar := e
	scalar.Type = e.Type.Scalar()
	add := func(value []byte) (err error) {
		if value == nil {
			texts = append(texts, "NULL")
			return nil
		}
		printer := Encoder{Type: scalar.Type, Binary: true, Zone: new(textcodec.Zone)}
		if value, err = scalar.ToBinary(&s, value); err == nil {
			value, err = printer.Append(nil, value)
		}
		texts = append(texts, string(value))
		return err
	}
	if e.Type.Class == Array {
		err = e.EachElement(&s, raw, add)
	} else {
		err = add(raw)
	}
	return texts, err
}

// A typed format must get the same value from either wire format, and no bytes may make it panic.
func FuzzTypedValues(f *testing.F) {
	types := slices.DeleteFunc(sortedTypes(), func(t *Type) bool { return !t.IsTyped() })
	for i, t := range types {
		for _, raw := range binarySamples(t) {
			f.Add(uint8(i), raw)
		}
	}
	zone, err := textcodec.LoadZone("AAA4:56:02BBB,M3.2.0,M11.1.0")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, index uint8, raw []byte) {
		typ := types[int(index)%len(types)]
		binary := Encoder{Type: typ, Binary: true, Zone: zone}
		_, _ = textsOf(Encoder{Type: typ}, raw)
		want, wantErr := textsOf(binary, append([]byte{}, raw...))
		text, err := binary.Append([]byte{}, raw)
		if err != nil || wantErr != nil && !errors.Is(wantErr, ErrNoList) || string(text) == "{}" {
			return
		}
		got, err := textsOf(Encoder{Type: typ}, text)
		switch scalar := typ.Scalar(); {
		case wantErr != nil && err == nil:
			t.Errorf("%s %s is a list only as text", typ, text)
		case err != nil && wantErr == nil && scalar.Class != DateTime && scalar != Time: // whose bytes can be out of range
			t.Errorf("%s %s: %v", typ, text, err)
		case err == nil && !slices.Equal(got, want):
			t.Errorf("%s %s: got %q, want %q", typ, text, got, want)
		}
	})
}

func TestToBinaryTakesOnlyTheServersText(t *testing.T) {
	for typ, texts := range map[*Type][]string{
		Date:        {"", "2021-02-30", "2021-00-01", "0000-01-01", "21-02-03", "02-03-2021", "2021-02-03 00:00:00", "9999999-01-01"},
		Time:        {"24:00:01", "04:60:00", "04:05", "04:05:06.", "04:05:06.1234567", "04:05:06+01"},
		Timestamp:   {"2021-02-03", "2021-02-03T04:05:06", "2021-02-03 04:05:06+01", "300000-01-01 00:00:00"},
		TimestampTZ: {"2021-02-03 04:05:06", "2021-02-03 04:05:06 CET", "2021-02-03 04:05:06+1"},
		Int2:        {"32768", "1.0", ""},
		OID:         {"-1"},
		Float4:      {"1e39", "x"},
		Bool:        {"2"},
		UUID:        {"a0eebc999c0b4ef8bb6d6bb9bd380a11", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	} {
		for _, text := range texts {
			if got, err := (&Encoder{Type: typ}).ToBinary(new(Scratch), []byte(text)); err == nil {
				t.Errorf("%s %q gave %x", typ, text, got)
			}
		}
	}
	for _, text := range []string{"", "{", "1", "{,}", "{1,}", `{"1}`, `{"1"2}`} {
		if got, err := textsOf(Encoder{Type: TypeOfName("_int4")}, []byte(text)); err == nil {
			t.Errorf("the array %q gave %q", text, got)
		}
	}
	got, err := (&Encoder{Type: TimestampTZ}).ToBinary(new(Scratch), []byte("1999-12-31 19:03:58.000001-04:56:02"))
	if want := be.AppendUint64(nil, 1); err != nil || !bytes.Equal(got, want) {
		t.Errorf("an offset with seconds gave %x, %v", got, err)
	}
}
