package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pgtext/pgtext/internal/column"
)

// Whatever the quick ways take, they must store as the plain way does.
func TestQuickDecimalsAgreeWithThePlainWay(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	printer := column.Encoder{Type: column.Numeric, Binary: true}
	quickBinary, quickText := 0, 0
	for range 200_000 {
		d := decimal{precision: 1 + random.IntN(digits128)}
		d.scale = random.IntN(min(d.precision, 12) + 1)
		count, weight := random.IntN(6), random.IntN(9)-3
		negative := count > 0 && random.IntN(2) == 0
		sign := uint16(0)
		if negative {
			sign = 0x4000
		}
		var raw []byte
		for _, field := range []uint16{uint16(count), uint16(weight), sign, uint16(max(0, 4*(count-1-weight), d.scale))} {
			raw = be.AppendUint16(raw, field)
		}
		for range count {
			unit := int(powersOfTen[random.IntN(4)])
			raw = be.AppendUint16(raw, uint16(random.IntN(10000)/unit*unit))
		}
		text, err := printer.Append(nil, raw)
		if err != nil {
			t.Fatal(err)
		}

		unsigned := bytes.TrimPrefix(text, []byte("-"))
		want, fits := d.parse(unsigned)
		if got, ok := d.parseUsual(unsigned); ok {
			quickText++
			if !fits || got != want {
				t.Fatalf("%v: the text %s gave %v", d, text, got)
			}
		}
		if got, ok := d.appendUsualBinary(nil, raw); ok {
			quickBinary++
			if !fits || !bytes.Equal(got, d.appendUnits(nil, want, negative)) {
				t.Fatalf("%v: the binary %s gave %x", d, text, got)
			}
		}
	}
	if min(quickBinary, quickText) < 10_000 {
		t.Errorf("the quick ways took only %d and %d values", quickBinary, quickText)
	}
}
