package textcodec

import (
	"fmt"
	"math/big"
	"testing"
)

func TestEachScaleIsItsPowerOfTenRoundedUp(t *testing.T) {
	t.Parallel()
	for i, s := range powersOf10 {
		exact, _, err := big.ParseFloat(fmt.Sprint("1e", minPower10+i), 10, 2000, big.ToNearestEven)
		if err != nil {
			t.Fatal(err)
		}
		want, accuracy := exact.SetMantExp(exact, 128-exact.MantExp(nil)).Int(nil)
		if accuracy == big.Below {
			want.Add(want, big.NewInt(1))
		}
		if got := fmt.Sprintf("%016x%016x", s.high, s.low); got != want.Text(16) {
			t.Errorf("1e%d: got %s, want %x", minPower10+i, got, want)
		}
	}
}
