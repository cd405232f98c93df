package decode

import (
	"math"
	"math/bits"
	"reflect"
	"strconv"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/jsontree"
)

// This file reads the numbers that have no exponent and fit in an int64, which is nearly
// all of them, in one pass. strconv would read each a second time. FuzzNumbers holds the
// results to strconv's.

// maxShortDigits is how many digits an int64 holds, whatever they are.
const maxShortDigits = 18

// shortNumber reads up to maxShortDigits digits with an optional sign and point, as
// digits / 10^scale. end is 0 for any other text, and for a negative zero.
func shortNumber(s string, i int) (digits int64, scale, end int) {
	negative := ascii.At(s, i) == '-'
	if negative {
		i++
	}
	first := i
	for ; uint(i) < uint(len(s)) && s[i]-'0' <= 9; i++ {
		digits = digits*10 + int64(s[i]-'0')
	}
	count := i - first
	if count == 0 || (s[first] == '0' && count > 1) {
		return 0, 0, 0
	}
	if uint(i) < uint(len(s)) && s[i] == '.' {
		if digits == 0 && count == 1 {
			count = 0 // the 0 of 0.5 takes no room
		}
		first = i + 1
		for i++; uint(i) < uint(len(s)) && s[i]-'0' <= 9; i++ {
			digits = digits*10 + int64(s[i]-'0')
		}
		if scale = i - first; scale == 0 {
			return 0, 0, 0
		}
	}
	if count+scale > maxShortDigits || (uint(i) < uint(len(s)) && s[i]|0x20 == 'e') || (digits == 0 && negative) {
		return 0, 0, 0
	}
	if negative {
		digits = -digits
	}
	return digits, scale, i
}

var powersOfTen = [maxShortDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// nearestFloat returns the float64 that is nearest to digits / 10^scale. digits is not 0.
func nearestFloat(digits int64, scale int) float64 {
	// Divide as integers, shifted so that the quotient has 62 or 63 bits. A remainder sets
	// its last bit, so that the conversion does not take it for a tie when it rounds.
	dividend, divisor := uint64(max(digits, -digits)), uint64(powersOfTen[scale])
	shift := 62 + bits.Len64(divisor) - bits.Len64(dividend)
	high, low := dividend>>(64-min(shift, 64))<<max(shift-64, 0), dividend<<shift
	quotient, remainder := bits.Div64(high, low, divisor)
	return math.Copysign(math.Ldexp(float64(int64(quotient|min(remainder, 1))), -shift), float64(digits))
}

// quickInt is [quickScalar] for an integer.
func quickInt(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	if n.Quoted {
		return 0
	}
	return shortInteger(n, v, text, skipSpace(text, pos))
}

// quickFloat is [quickScalar] for a float.
func quickFloat(n *plan.Node, v reflect.Value, text string, pos int) (end int) {
	pos = skipSpace(text, pos)
	digits, scale, end := shortNumber(text, pos)
	const maxExact = 1 << 53
	var x float64
	switch {
	case end > 0 && -maxExact <= digits && digits <= maxExact:
		// Both operands are exact, so the quotient is correctly rounded.
		x = float64(digits) / float64(powersOfTen[scale])
	case end > 0:
		x = nearestFloat(digits, scale)
	default:
		if end = jsontree.NumberEnd(text, pos); end == pos {
			return 0
		}
		x, _ = strconv.ParseFloat(text[pos:end], 64) // an infinity is outside the limits
	}
	if n.NeedsFullCheck || x < n.FloatMin || x > n.FloatMax {
		return 0
	}
	if v.Kind() == reflect.Float32 && !roundsSafely(n, x) {
		return 0
	}
	v.SetFloat(x)
	return end
}

// roundsSafely reports whether x, which is rounded already, may be rounded again to the float32 n.
func roundsSafely(n *plan.Node, x float64) bool {
	const lostBits, smallestNormal = 52 - 23, 0x1p-126
	size := math.Abs(x)
	if isTie := math.Float64bits(x)&(1<<lostBits-1) == 1<<(lostBits-1); isTie || size > math.MaxFloat32 || size < smallestNormal {
		return size == 0
	}
	// The limits apply to the shortest spelling of the result, which is this near.
	margin := size * 0x1p-22
	return x-margin >= n.FloatMin && x+margin <= n.FloatMax
}
