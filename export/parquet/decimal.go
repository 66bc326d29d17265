package parquet

import (
	"bytes"
	"fmt"
	"math/bits"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pgtext/pgtext/internal/column"
)

// A decimal is a DECIMAL's parameters. Its values are integers that count units of the last place.
type decimal struct{ precision, scale int }

// The most digits that integers of 32, 64 and 128 bits hold.
const digits32, digits64, digits128 = 9, 18, 38

// decimalLeaf returns the leaf for numeric(precision, scale). Parquet's scale lies between 0 and its precision.
func decimalLeaf(precision, scale int) leaf {
	d := &decimal{max(precision, precision-scale, scale), max(scale, 0)}
	var storage parquetgo.Type
	switch {
	case precision < 1 || d.precision > digits128:
		return stringLeaf
	case d.precision <= digits32:
		storage = parquetgo.Int32Type
	case d.precision <= digits64:
		storage = parquetgo.Int64Type
	default:
		storage = parquetgo.FixedLenByteArrayType(16)
	}
	return leaf{node: parquetgo.Decimal(d.scale, d.precision, storage), decimal: d}
}

// set sets v from a numeric's text. Its bytes may lie in s.
func (d *decimal) set(v *parquetgo.Value, s *column.Scratch, text []byte) error {
	unsigned, negative := bytes.CutPrefix(text, []byte{'-'})
	whole, fraction, _ := bytes.Cut(unsigned, []byte{'.'})
	ok := len(whole) > 0
	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	for len(fraction) > d.scale && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	var n uint128
	if !ok || len(whole) > d.precision-d.scale || len(fraction) > d.scale || !n.appendDigits(whole) || !n.appendDigits(fraction) {
		return cannotHold(fmt.Sprintf("DECIMAL(%d,%d)", d.precision, d.scale), string(text))
	}
	for range d.scale - len(fraction) {
		n.appendDigit(0)
	}
	if negative {
		n.negate()
	}
	switch {
	case d.precision <= digits32:
		*v = parquetgo.Int32Value(int32(n.low))
	case d.precision <= digits64:
		*v = parquetgo.Int64Value(int64(n.low))
	default:
		*v = parquetgo.FixedLenByteArrayValue(s.Keep(be.AppendUint64(be.AppendUint64(s.Buffer(), n.high), n.low)))
	}
	return nil
}

type uint128 struct{ high, low uint64 }

// appendDigits reports whether text has only digits.
func (n *uint128) appendDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
		n.appendDigit(c - '0')
	}
	return true
}

func (n *uint128) appendDigit(digit byte) {
	over, low := bits.Mul64(n.low, 10)
	low, carry := bits.Add64(low, uint64(digit), 0)
	n.high, n.low = 10*n.high+over+carry, low
}

// negate gives the two's complement.
func (n *uint128) negate() {
	low, borrow := bits.Sub64(0, n.low, 0)
	n.high, n.low = -n.high-borrow, low
}
