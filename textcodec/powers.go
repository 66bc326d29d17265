package textcodec

import (
	"encoding/binary"
	"math/big"
)

// The powers of ten that a float8 needs.
const minPower10, maxPower10 = -292, 324

// powersOf10 holds the scale of each, from the least up.
var powersOf10 = func() (t [maxPower10 - minPower10 + 1]scale) {
	// The powers are in fixed point, with so many bits after the point that the least still has 128 of its own.
	one := big.NewInt(1)
	ten := big.NewInt(10)
	power := new(big.Int).Exp(ten, big.NewInt(maxPower10), nil)
	power.Lsh(power, 1200)
	var first big.Int
	var b [16]byte
	for i := len(t) - 1; i >= 0; i-- {
		first.Rsh(first.Sub(power, one), uint(power.BitLen()-128))
		first.Add(&first, one).FillBytes(b[:]) // taking 1 before the shift and adding 1 after it rounds up
		t[i] = scale{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
		power.Quo(power, ten)
	}
	return t
}()
