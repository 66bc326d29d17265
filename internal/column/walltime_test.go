package column

import (
	"testing"

	"github.com/pgtext/pgtext/textcodec"
)

func FuzzParseWallTime(f *testing.F) {
	f.Add("Wed 03 Feb 04:05:06.5 2021 CET BC", int64(0), uint8(0))
	f.Add("1-:+", int64(-211813488000000000), uint8(4))
	f.Fuzz(func(t *testing.T, junk string, micros int64, n uint8) {
		style := textcodec.DateStyle(n % 6)
		ParseWallTime(junk, style) // must not panic
		text := string(style.AppendTimestamp(nil, micros/2))
		if w, ok := ParseWallTime(text, style); !ok || (w.Local-946684800)*1e6+w.Micros != micros/2 {
			t.Errorf("%s came back as %+v", text, w)
		}
	})
}
