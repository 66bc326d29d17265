package xlsx

import (
	"math"
	"strconv"
	"strings"
)

// A cell's limits for a number.
const (
	maxDigits   = 15
	maxDecimals = 20 // that LibreOffice can show; Excel shows 30
	minNumber   = 2.2251e-308
	maxNumber   = 9.99999999999999e307
)

var allDecimals = "0." + strings.Repeat("0", maxDecimals)

// numberValue returns the number in text, with a format that shows the same digits. ok is false if a cell would not.
// A float4 is read from its text like the rest, so that 0.1 does not become 0.100000001490116.
func numberValue(text string) (_ value, ok bool) {
	mantissa, _, hasExponent := strings.Cut(strings.TrimPrefix(text, "-"), "e")
	whole, fraction, hasPoint := strings.Cut(mantissa, ".")
	if !isDigits(whole) || hasPoint && !isDigits(fraction) || len(whole) > 1 && whole[0] == '0' {
		return value{}, false // such as NaN, or another driver's 007
	}
	// Zeros at the end of the whole part count, so that IDs of one length are all numbers or all text.
	digits := len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0"))
	number, err := strconv.ParseFloat(text, 64)
	switch magnitude := math.Abs(number); {
	case err != nil, digits > maxDigits, len(fraction) > maxDecimals:
		return value{}, false
	case digits == 0 && math.Signbit(number): // a cell has no -0
		return value{}, false
	case digits > 0 && (magnitude < minNumber || magnitude > maxNumber):
		return value{}, false
	}

	v := value{content: number, style: style{numberFormat: "0"}, width: len(text)}
	if hasPoint {
		v.style.numberFormat = allDecimals[:len("0.")+len(fraction)]
	}
	if hasExponent {
		v.style.numberFormat += "E+00"
		v.size = 308 // excelize writes out the zeros
	}
	return v, true
}

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }
