package column

import (
	"bytes"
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

func TestWhatExportsWantInBinary(t *testing.T) {
	all := Settings{Known: DateStyle | TimeZone | FloatDigits | ByteaOutput | IntervalStyle}
	noZone := Settings{Known: all.Known &^ TimeZone}
	for name, want := range map[string][2]bool{
		"_INT4": {true, true}, "_float8": {true, true}, "daterange": {true, true}, "_int8multirange": {true, true},
		"TSTZRANGE": {true, false}, "_timestamptz": {true, false}, "_tstzmultirange": {true, false},
		"_numeric": {}, "numrange": {}, "_text": {}, "_jsonb": {}, "int2vector": {}, "nonesuch": {},
	} {
		typ := TypeOfName(name)
		if got := [2]bool{all.WantsBinary(typ), noZone.WantsBinary(typ)}; got != want {
			t.Errorf("%s, with the zone known and without: got %v, want %v", name, got, want)
		}
	}
}

func TestAppendArray(t *testing.T) {
	raw := binaryArray([]uint32{7, 0}, []byte("a,b"), []byte("a;b"), []byte{}, []byte("null"), nil, []byte(`"\`), []byte("é"))
	for delimiter, want := range map[byte]string{
		',': `[0:6]={"a,b",a;b,"","null",NULL,"\"\\",é}`,
		';': `[0:6]={a,b;"a;b";"";"null";NULL;"\"\\";é}`,
	} {
		got, err := AppendArray(nil, raw, delimiter, func(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil })
		if err != nil || string(got) != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}

func TestOtherDateStylesAreNotTakenForISO(t *testing.T) {
	zone := new(textcodec.Zone)
	for style := textcodec.SQLMDY; style <= textcodec.German; style++ {
		for typ, text := range map[*Type][]byte{Date: style.AppendDate(nil, 0), TimestampTZ: style.AppendTimestampTZ(nil, 0, zone)} {
			if e := (Encoder{Type: TypeOfName("_" + typ.Name), Style: style}); e.HasJSON() {
				t.Errorf("an array of %s is said to have JSON", text)
			}
			e := Encoder{Type: typ}
			if got, err := e.JSONFunc(false)(&e, nil, text); err == nil {
				t.Errorf("%s was taken for ISO, and gave %s", text, got)
			}
		}
	}
}
