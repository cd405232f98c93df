// Package decimal does exact arithmetic on JSON numbers at a cost bounded by
// their text: 1e1000000000 is never written out.
package decimal

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Number is Digits × 10^Exp. Equal numbers are equal structs.
type Number struct {
	Negative bool
	Digits   string // no zero at either end; empty for 0
	Exp      int64
}

// maxExp is where exponents saturate, far from overflow.
const maxExp = 1e17

// Parse reads text, which must be a JSON number.
func Parse(text string) Number {
	var n Number
	text, n.Negative = strings.CutPrefix(text, "-")
	point, e := marks(text)
	if e < len(text) {
		exp, _ := strconv.ParseInt(text[e+1:], 10, 64) // out of range gives the nearest bound
		n.Exp = min(max(exp, -maxExp), maxExp)
		text = text[:e]
	}
	whole, fraction := text[:point], text[min(point+1, e):]
	digits := strings.TrimLeft(strings.TrimLeft(whole, "0")+fraction, "0") // which copies only if it has both parts
	n.Digits = strings.TrimRight(digits, "0")
	if n.Digits == "" {
		return Number{}
	}
	n.Exp += int64(len(digits) - len(n.Digits) - len(fraction))
	return n
}

// marks returns where the whole part of a JSON number ends, and where its fraction does.
func marks(text string) (point, exponent int) {
	for point < len(text) && text[point] != '.' && text[point]|0x20 != 'e' {
		point++
	}
	for exponent = point; exponent < len(text) && text[exponent]|0x20 != 'e'; {
		exponent++
	}
	return point, exponent
}

// IsPlainInteger reports whether the JSON number text has neither a fraction nor an exponent.
func IsPlainInteger(text string) bool {
	point, _ := marks(text)
	return point == len(text)
}

// Sign returns -1, 0 or 1.
func (n Number) Sign() int {
	switch {
	case n.Digits == "":
		return 0
	case n.Negative:
		return -1
	}
	return 1
}

// Width returns the number of digits before the point, with no leading zero. Below 1 it is
// minus the number of zeros after the point: 0 for 0.1, and -1 for 0.01.
func (n Number) Width() int64 { return int64(len(n.Digits)) + n.Exp }

// IsInteger reports whether n has no fraction.
func (n Number) IsInteger() bool { return n.Exp >= 0 }

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than m.
func (n Number) Compare(m Number) int {
	if n.Sign() != m.Sign() {
		return cmp.Compare(n.Sign(), m.Sign())
	}
	return n.Sign() * cmp.Or(cmp.Compare(n.Width(), m.Width()), cmp.Compare(n.Digits, m.Digits))
}

// Magnitude returns the absolute value of n, if it is an integer that fits.
func (n Number) Magnitude() (uint64, bool) {
	if !n.IsInteger() || n.Width() > 20 {
		return 0, false
	}
	u, err := strconv.ParseUint("0"+n.Digits+strings.Repeat("0", int(n.Exp)), 10, 64)
	return u, err == nil
}

// MultipleOf reports whether n is a whole multiple of m.
func (n Number) MultipleOf(m Number) bool {
	if n.Digits == "" {
		return true
	}
	// Digits does not end in 0, so it cannot absorb a division by ten.
	if m.Digits == "" || n.Exp < m.Exp {
		return false
	}
	if dividend, ok := (Number{Digits: n.Digits, Exp: n.Exp - m.Exp}).Magnitude(); ok {
		divisor, ok := Number{Digits: m.Digits}.Magnitude()
		return ok && dividend%divisor == 0
	}
	// n/m is whole if n.Digits × 10^(n.Exp-m.Exp) is 0 modulo m.Digits. Both factors are
	// reduced as they are computed, so neither is ever written out.
	divisor, _ := new(big.Int).SetString(m.Digits, 10)
	rest, part := new(big.Int), new(big.Int)
	const step = 18 // digits that fit in a word
	for digits := n.Digits; digits != ""; {
		size := min(step, len(digits))
		word, _ := strconv.ParseInt(digits[:size], 10, 64)
		rest.Mul(rest, part.Exp(big.NewInt(10), big.NewInt(int64(size)), nil))
		rest.Add(rest, part.SetInt64(word)).Mod(rest, divisor)
		digits = digits[size:]
	}
	part.Exp(big.NewInt(10), big.NewInt(n.Exp-m.Exp), divisor)
	return rest.Mul(rest, part).Mod(rest, divisor).Sign() == 0
}

// String returns n as a JSON number: in plain decimal, unless that would take
// hundreds of zeros.
func (n Number) String() string {
	const maxZeros = 400
	sign := ""
	if n.Negative {
		sign = "-"
	}
	switch width := n.Width(); {
	case n.Digits == "":
		return "0"
	case n.Exp > maxZeros || width < -maxZeros:
		return sign + n.Digits + "e" + strconv.FormatInt(n.Exp, 10)
	case n.Exp >= 0:
		return sign + n.Digits + strings.Repeat("0", int(n.Exp))
	case width > 0:
		return sign + n.Digits[:width] + "." + n.Digits[width:]
	default:
		return sign + "0." + strings.Repeat("0", int(-width)) + n.Digits
	}
}

// AppendScientific appends n as digits and an exponent, which is never much
// longer than the text that n was read from.
func (n Number) AppendScientific(out []byte) []byte {
	if n.Digits == "" {
		return append(out, '0')
	}
	if n.Negative {
		out = append(out, '-')
	}
	return strconv.AppendInt(append(append(out, n.Digits...), 'e'), n.Exp, 10)
}

// HasExponent reports whether the JSON number has an exponent.
func HasExponent(number string) bool {
	for i := range len(number) {
		if number[i]|0x20 == 'e' {
			return true
		}
	}
	return false
}
