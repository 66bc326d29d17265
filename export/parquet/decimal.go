package parquet

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/internal/column"
)

// A decimal is a DECIMAL's parameters. Its values are integers that count units of the last place.
type decimal struct{ precision, scale int }

// The most digits that integers of 32, 64 and 128 bits hold.
const digits32, digits64, digits128 = 9, 18, 38

// decimalOf returns the DECIMAL that holds every value of a numeric column, if there is one.
// Unlike PostgreSQL's, its scale must lie between 0 and its precision.
func decimalOf(c *column.Column) (_ decimal, ok bool) {
	precision, scale, declared := c.PrecisionScale()
	d := decimal{max(precision, precision-scale, scale), max(scale, 0)}
	return d, declared && precision >= 1 && d.precision <= digits128
}

func (d decimal) leaf() *leaf {
	l := &leaf{
		storage:   int128s,
		logical:   &metadata.DecimalType{Precision: int32(d.precision), Scale: int32(d.scale)},
		converted: thrift.New(deprecated.Decimal),
		decimal:   &d,
	}
	switch {
	case d.precision <= digits32:
		l.storage = int32s
	case d.precision <= digits64:
		l.storage = int64s
	}
	return l
}

// appendText appends the value of a numeric's text.
func (d decimal) appendText(dst, text []byte) ([]byte, error) {
	negative := len(text) > 0 && text[0] == '-'
	unsigned := text
	if negative {
		unsigned = text[1:]
	}
	n, ok := d.parseUsual(unsigned)
	if !ok {
		n, ok = d.parse(unsigned)
	}
	if !ok {
		return dst, cannotHold(fmt.Sprintf("DECIMAL(%d,%d)", d.precision, d.scale), string(text))
	}
	return d.appendUnits(dst, n, negative), nil
}

func (d decimal) appendUnits(dst []byte, n uint128, negative bool) []byte {
	if negative {
		n.negate()
	}
	switch {
	case d.precision <= digits32:
		return le.AppendUint32(dst, uint32(n.low))
	case d.precision <= digits64:
		return le.AppendUint64(dst, n.low)
	}
	return be.AppendUint64(be.AppendUint64(dst, n.high), n.low)
}

var powersOfTen = [digits64 + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// appendUsualBinary is a quick way for a binary numeric of at most 18 digits that fits. For any other it appends nothing,
// and the value must go by way of its text.
//
// The binary form is a count of digits in base 10,000, the power of the first, a sign, a scale, and the digits.
func (d decimal) appendUsualBinary(dst, raw []byte) (_ []byte, ok bool) {
	const (
		headerSize, maxDigits = 8, 4
		minus                 = 0x4000
	)
	if len(raw) < headerSize {
		return dst, false
	}
	count, weight, sign := int(be.Uint16(raw)), int(int16(be.Uint16(raw[2:]))), be.Uint16(raw[4:])
	if count > maxDigits || len(raw) != headerSize+2*count || sign&^minus != 0 {
		return dst, false
	}
	var n uint64
	for digits := raw[headerSize:]; len(digits) >= 2; digits = digits[2:] {
		n = 10000*n + uint64(be.Uint16(digits))
	}

	// n counts units of the last digit in base 10,000. This many places lie between that and the DECIMAL's last place.
	places := 4*(weight+1-count) + d.scale
	var remainder uint64
	switch places {
	case 0:
	case -1: // dividing by a constant is several times as quick
		n, remainder = n/10, n%10
	case -2:
		n, remainder = n/100, n%100
	case -3:
		n, remainder = n/1000, n%1000
	default:
		if places < 0 || places > digits64 || n >= powersOfTen[digits64-places] {
			return dst, false
		}
		n *= powersOfTen[places]
	}
	if remainder != 0 || n >= powersOfTen[min(d.precision, digits64)] {
		return dst, false
	}
	return d.appendUnits(dst, uint128{low: n}, sign == minus), true
}

// parseUsual is a quick parse for text that has exactly the scale's decimals, and so few digits that it surely fits.
func (d decimal) parseUsual(text []byte) (_ uint128, ok bool) {
	point, digits := len(text), len(text)
	if d.scale > 0 {
		point = len(text) - d.scale - 1
		digits--
	}
	if point < 1 || digits > min(d.precision, digits64) || d.scale > 0 && text[point] != '.' {
		return uint128{}, false
	}
	var n uint64
	for i, c := range text {
		if i == point {
			continue
		}
		if c-'0' > 9 {
			return uint128{}, false
		}
		n = 10*n + uint64(c-'0')
	}
	return uint128{low: n}, true
}

// parse reads text without a sign. ok is false if that is no number, or one that the DECIMAL cannot hold exactly.
func (d decimal) parse(text []byte) (n uint128, ok bool) {
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if len(whole) == 0 {
		return n, false
	}
	whole = bytes.TrimLeft(whole, "0")
	fraction = bytes.TrimRight(fraction, "0")
	if len(whole) > d.precision-d.scale || len(fraction) > d.scale {
		return n, false
	}
	if !n.appendDigits(whole) || !n.appendDigits(fraction) {
		return n, false
	}
	for range d.scale - len(fraction) {
		n.appendDigit(0)
	}
	return n, true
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
