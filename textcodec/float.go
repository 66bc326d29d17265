package textcodec

import (
	"math"
	"math/bits"
)

// AppendFloat8 appends v as PostgreSQL prints a float8.
//
// The digits are the fewest that identify v, but never a decimal that lies exactly midway between two floats.
// So they can differ from strconv's: 1e23 is 9.999999999999999e+22.
func AppendFloat8(dst []byte, v float64) []byte {
	return appendFloat(dst, math.Float64bits(v), &float8)
}

// AppendFloat4 appends v as PostgreSQL prints a float4. See [AppendFloat8].
func AppendFloat4(dst []byte, v float32) []byte {
	return appendFloat(dst, uint64(math.Float32bits(v)), &float4)
}

type floatFormat struct {
	fractionBits, exponentBits uint8
	plainDigits                int // the most digits before the point that are written without an exponent
}

var (
	float8 = floatFormat{52, 11, 15}
	float4 = floatFormat{23, 8, 6}
)

func appendFloat(dst []byte, raw uint64, f *floatFormat) []byte {
	maxExponent := 1<<f.exponentBits - 1
	fraction := raw & (1<<f.fractionBits - 1)
	exponent := int(raw>>f.fractionBits) & maxExponent
	if exponent == maxExponent && fraction != 0 {
		return append(dst, "NaN"...)
	}
	if raw>>(f.fractionBits+f.exponentBits) != 0 {
		dst = append(dst, '-')
	}
	mantissa := fraction
	switch {
	case exponent == maxExponent:
		return append(dst, "Infinity"...)
	case exponent != 0:
		mantissa |= 1 << f.fractionBits
	case fraction == 0:
		return append(dst, '0')
	default:
		exponent = 1 // subnormal
	}
	power := exponent - maxExponent/2 - int(f.fractionBits)
	decimal, power10 := shortest(mantissa, power, fraction == 0 && exponent > 1)
	return appendDecimal(dst, decimal, power10, f.plainDigits)
}

// appendDecimal lays out decimal × 10^power, for 0 < decimal < 1e17.
func appendDecimal(dst []byte, decimal uint64, power, plainDigits int) []byte {
	var buf [24]byte
	top, middle, low := decimal/1e16, digits8(uint32(decimal/1e8%1e8))^zeros, digits8(uint32(decimal%1e8))^zeros
	le.PutUint64(buf[0:], top<<56|zeros)
	le.PutUint64(buf[8:], middle|zeros)
	le.PutUint64(buf[16:], low|zeros)
	start, end := 7, 24-bits.LeadingZeros64(low)/8
	if top == 0 {
		start = 8 + bits.TrailingZeros64(middle)/8
		if middle == 0 {
			start += bits.TrailingZeros64(low) / 8
		}
	}
	if low == 0 {
		end -= bits.LeadingZeros64(middle) / 8
	}
	digits := buf[start:end]

	point := len(buf) - start + power // how many digits stand before the point
	switch {
	case point < -3 || point > plainDigits:
		return appendScientific(dst, digits, point-1)
	case point <= 0:
		return append(append(dst, "0.000"[:2-point]...), digits...)
	case point >= len(digits):
		return append(append(dst, digits...), "00000000000000"[:point-len(digits)]...)
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func appendScientific(dst, digits []byte, exponent int) []byte {
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	sign := byte('+')
	if exponent < 0 {
		sign, exponent = '-', -exponent
	}
	return appendPadded2(append(dst, 'e', sign), uint64(exponent))
}

// appendPadded2 appends v with at least two digits.
func appendPadded2(dst []byte, v uint64) []byte {
	if v < 100 {
		return appendPair(dst, uint32(v))
	}
	return AppendUint(dst, v)
}
