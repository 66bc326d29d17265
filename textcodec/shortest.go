package textcodec

import "math/bits"

// shortest returns the shortest decimal × 10^power10 that lies strictly nearer to mantissa × 2^power than to either
// neighbouring float. Of several it takes the nearest, and of two such the even one. The decimal may end in zeros.
// narrowBelow says that the float is a power of two, whose lower neighbour is half as far away.
//
// This is Raffaello Giulietti's Schubfach method, with the ends of the interval left out as PostgreSQL leaves them
// out. power10 is chosen so that the interval is 1 to 10 units wide. It then holds at most one multiple of 10, which
// wins, and otherwise one or both of the integers around the value.
func shortest(mantissa uint64, power int, narrowBelow bool) (decimal uint64, power10 int) {
	// The value and the interval's ends count quarters, so that they are integers.
	value := 4 * mantissa
	low := value - 2
	high := value + 2
	width := power * log10Of2
	if narrowBelow {
		low++
		width -= 524031 // log10(4/3)
	}
	power10 = width >> 22

	scale, shift := scaleFor(power, power10)
	value = scale.times(value << shift)
	low = scale.times(low<<shift) + 1
	high = scale.times(high<<shift) - 1

	// Each test below only picks a value, so it compiles to a conditional move. Branches would often be mispredicted.
	below := value / 4
	above := below + 1
	tens := below / 10 * 10
	decimal = below
	if value&3+below&1 > 2 { // nearer to above, or midway and above is even
		decimal = above
	}
	if 4*above > high {
		decimal = below
	}
	if 4*below < low {
		decimal = above
	}
	if tens == 0 {
		return decimal, power10
	}
	if low <= 4*tens {
		decimal = tens
	}
	if 4*tens+40 <= high {
		decimal = tens + 10
	}
	return decimal, power10
}

// shortestRoughly is the quick way to shortest, for a normal float8 that is not a power of two. It scales only the value,
// and compares in fixed point with 60 bits after the point. Each side is then off by less than 2 in the last place, so
// the answer is sure unless the sides of some comparison are nearly equal.
func shortestRoughly(mantissa uint64, power int) (decimal uint64, power10 int, sure bool) {
	const ten, margin = 10 << 60, 8
	power10 = power * log10Of2 >> 22
	scale, shift := scaleFor(power, power10)
	below, fraction := scale.multiply(mantissa << shift)
	tens := below / 10 * 10
	aboveTens := (below-tens)<<60 | fraction>>4
	halfWidth := scale.high >> ((5 - shift) & 7)

	decimal = below + fraction>>63 // the interval is at least 1 wide, so it holds the nearer integer
	if aboveTens < halfWidth {
		decimal = tens
	}
	if aboveTens+halfWidth > ten {
		decimal = tens + 10
	}
	return decimal, power10, aboveTens-halfWidth+margin > 2*margin && aboveTens+halfWidth-ten+margin > 2*margin &&
		fraction-1<<63+margin > 2*margin
}

// log10Of2 is times 2^22, which is exact enough for powers up to 1500.
const log10Of2 = 1262611

// scaleFor returns what multiplies by 2^power × 10^-power10, once its operand is shifted left by 1 to 4.
func scaleFor(power, power10 int) (_ *scale, shift uint) {
	// The product is log2(10^-power10), for |power10| <= 1233.
	return &powersOf10[-power10-minPower10], uint(power+(-power10*1741647)>>19+1) & 7
}

// A scale is the first 128 bits of a power of ten, rounded up.
type scale struct{ high, low uint64 }

// times returns x × s / 2^128, with the lowest bit set if that is not an integer. Such rounding to odd keeps
// comparisons with even numbers exact. A remainder of 1 can only come from the rounding of s.
func (s *scale) times(x uint64) uint64 {
	whole, rest := s.multiply(x)
	if rest > 1 {
		whole |= 1
	}
	return whole
}

// multiply returns x × s / 2^128, with the first 64 bits after the point.
func (s *scale) multiply(x uint64) (whole, fraction uint64) {
	carried, _ := bits.Mul64(s.low, x)
	whole, fraction = bits.Mul64(s.high, x)
	fraction, carry := bits.Add64(fraction, carried, 0)
	return whole + carry, fraction
}
