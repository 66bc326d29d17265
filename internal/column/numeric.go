package column

import (
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

// Numeric is the type of exact decimal numbers.
var Numeric = define(withAsString(Type{
	OID: 1700, Name: "numeric", arrayOID: 1231, aliases: []string{"decimal"}, Class: Decimal,
	appendText: appendNumeric, alphabet: numberAlphabet,
	binaryToJSON: asJSONNumber(appendNumeric), textToJSON: numberTextToJSON,
}))

var errNumeric = errors.New("pgtext: a binary numeric has an invalid sign, scale or digit")

// appendNumeric mirrors numeric_out. The value is a count of digits in base 10,000, the power of the first,
// a sign, how many decimals to show, and the digits.
func appendNumeric(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) < 8 || len(raw) != 8+2*int(be.Uint16(raw)) {
		return dst, wrongLength("numeric", raw)
	}
	weight := int(int16(be.Uint16(raw[2:])))
	sign := be.Uint16(raw[4:])
	scale := int(be.Uint16(raw[6:]))
	digits := raw[8:]
	switch sign {
	case 0x0000:
	case 0x4000:
		dst = append(dst, '-')
	case 0xc000:
		return append(dst, "NaN"...), nil
	case 0xd000:
		return append(dst, "Infinity"...), nil
	case 0xf000:
		return append(dst, "-Infinity"...), nil
	default:
		return dst, errNumeric
	}
	valid := scale <= 0x3fff
	for i := 0; i < len(digits); i += 2 {
		valid = valid && be.Uint16(digits[i:]) < 1e4
	}
	if !valid {
		return dst, errNumeric
	}
	digit := func(i int) uint16 {
		if i < 0 || 2*i >= len(digits) {
			return 0
		}
		return be.Uint16(digits[2*i:])
	}

	dst = textcodec.AppendUint(dst, uint64(digit(min(weight, 0))))
	for i := 1; i <= weight; i++ {
		dst = appendFour(dst, digit(i))
	}
	if scale == 0 {
		return dst, nil
	}
	dst = append(dst, '.')
	end := len(dst) + scale
	for i := weight + 1; len(dst) < end; i++ {
		dst = appendFour(dst, digit(i))
	}
	return dst[:end], nil
}

func appendFour(dst []byte, v uint16) []byte {
	return append(dst, '0'+byte(v/1000), '0'+byte(v/100%10), '0'+byte(v/10%10), '0'+byte(v%10))
}
