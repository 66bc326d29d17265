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
	raw := math.Float64bits(v)
	exponent := int(raw >> 52 & 0x7ff)
	fraction := raw & (1<<52 - 1)
	// The quick way is for sizes from 2^-13 to 2^23, which have at most three zeros after the point and seven digits
	// before it. It leaves out the powers of two, whose neighbours are not equally far away.
	if exponent < 1023-13 || exponent >= 1023+23 || fraction == 0 || cap(dst)-len(dst) < 32 {
		return appendFloat(dst, raw, &float8)
	}
	decimal, power10, sure := shortestRoughly(1<<52|fraction, exponent-1023-52)
	if !sure {
		return appendFloat(dst, raw, &float8)
	}
	return appendLongDecimal(dst, decimal, power10, int(raw>>63))
}

// appendLongDecimal is the quick way to what appendDecimal writes, after sign minus signs. It is for a decimal of 16
// or 17 digits whose point is in the range that AppendFloat8 gives, and a dst with room for 32 bytes.
func appendLongDecimal(dst []byte, decimal uint64, power, sign int) []byte {
	short := (decimal - 1e16) >> 63 // 1 if it has 16 digits
	decimal *= 1 + 9*short
	power -= int(short)
	high := decimal / 1e8
	top := high / 1e8
	low := digits8(uint32(decimal - 1e8*high))
	start := len(dst)
	b := (*[32]byte)(dst[start : start+32])
	b[0] = '-'
	sign &= 1
	if low == zeros { // the text is too short for the stores below
		return appendDecimal(dst[:start+sign], decimal, power, float8.plainDigits)
	}
	middle := digits8(uint32(high - 1e8*top))
	point := 17 + power

	first := sign + 1 // where the digits go, if the point were before them all
	if point <= 0 {
		le.PutUint64(b[sign:], zeros^('0'^'.')<<8) // "0.000000"
		first = sign + 2 - point
	}
	first &= 7 // as it is anyway; this drops the bounds checks
	// The last digits are stored to end where the text ends, and the stores after that cover what it spoils.
	trailing := bits.LeadingZeros64(low^zeros|1) >> 3 & 7
	le.PutUint64(b[(first+9-trailing)&15:], low<<(8*trailing))
	le.PutUint64(b[first+1:], middle)
	b[first] = '0' + byte(top)
	if point > 0 { // the digits before the point move up by one
		word := ('0' + top) | middle<<8
		shift := uint(8*point) & 63
		le.PutUint64(b[sign:], word&(1<<shift-1)|('.'|word>>shift<<8)<<shift)
	}
	return dst[:start+first+17-trailing]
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
	top := decimal / 1e16
	middle := digits8(uint32(decimal/1e8%1e8)) ^ zeros
	low := digits8(uint32(decimal%1e8)) ^ zeros
	le.PutUint64(buf[0:], top<<56|zeros)
	le.PutUint64(buf[8:], middle|zeros)
	le.PutUint64(buf[16:], low|zeros)
	start := 7
	end := 24 - bits.LeadingZeros64(low)/8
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
		sign = '-'
		exponent = -exponent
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
