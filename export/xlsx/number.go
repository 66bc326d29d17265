package xlsx

import (
	"bytes"
	"math"
	"strconv"
)

// A cell's limits for a number.
const (
	maxDigits   = 15
	maxDecimals = 20 // that LibreOffice can show; Excel shows 30
	minNumber   = 2.2251e-308
)

// addNumber adds a number with a style that shows its digits, as far as a cell can, and returns its width.
// dropped says that the cell has fewer digits than the value. A float loses none, since a cell is a double.
//
// It adds nothing and returns 0 for text that is no number, and for a long ID: an integer or a numeric with too many
// digits before the point. A float4 is read from its text like the rest, so that 0.1 does not become 0.100000001490116.
func (b *block) addNumber(text []byte, isFloat bool) (width int, dropped bool) {
	whole, rest := cutDigits(bytes.TrimPrefix(text, []byte("-")))
	var fraction []byte
	if len(rest) > 1 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	scientific := len(rest) > 0
	if len(whole) == 0 || len(whole) > 1 && whole[0] == '0' || len(whole) > maxDigits && !isFloat || scientific && rest[0] != 'e' {
		return 0, false // such as NaN, or another driver's 007
	}

	needed := bytes.TrimRight(fraction, "0")
	digits := len(whole) + len(needed)
	if whole[0] == '0' {
		digits = len(bytes.TrimLeft(needed, "0"))
	}
	excess := max(0, digits-maxDigits) // digits that a cell does not show
	decimals := min(len(fraction), maxDecimals)
	if excess > 0 {
		decimals = max(0, len(needed)-excess)
	}
	width = len(text) - len(fraction) + decimals
	dropped = excess > 0 && !isFloat
	s := decimalStyle + style(decimals)
	if len(needed)-excess > maxDecimals || scientific {
		s = scientificStyle + style(max(0, digits-excess-1))
		width = digits - excess + len("-.E+000")
	}

	// A reader finds the nearest double itself. It is spared only very long text, and -0, which a cell does not have.
	if scientific || len(fraction) > maxDecimals || digits == 0 {
		number, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return 0, false
		}
		if math.Abs(number) < minNumber {
			number = 0
			dropped = digits > 0
		}
		var buf [32]byte
		text = strconv.AppendFloat(buf[:0], number, 'g', -1, 64)
	}
	b.startCell(s, startValue)
	b.xml = append(append(b.xml, text...), endValue...)
	return width, dropped
}

// appendAmount appends money as a plain number, if its text has two decimals. Otherwise it appends nothing.
//
// The text follows lc_monetary, so 1,234 could be 1234 yen or 1.234 dinars. Two digits after the last separator leave no
// doubt, since no locale's last group of thousands has two.
func appendAmount(dst, money []byte) []byte {
	end := bytes.LastIndexAny(money, "0123456789") + 1
	point := end - len(".00")
	if point < 1 || money[point] != '.' && money[point] != ',' || !isDigit(money[point-1]) || !isDigit(money[point+1]) {
		return dst
	}
	if bytes.ContainsAny(money, "-−(") {
		dst = append(dst, '-')
	}
	for _, c := range money[:point] {
		if isDigit(c) {
			dst = append(dst, c)
		}
	}
	return append(append(dst, '.'), money[point+1:end]...)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// cutDigits splits text after its leading digits.
func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}
