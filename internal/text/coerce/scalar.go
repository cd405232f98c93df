// Package coerce says what counts as the same key, enum value or scalar.
//
// The grammars by which text becomes a number, a boolean or a time
// are pydantic's, so they are narrower than strconv's: no hex, no
// fractions such as 1/2, no digits outside ASCII.
//
// name.go has the rule for the spellings of a name, which is used to repair: start at
// [Fold]. resemble.go and words.go have looser rules, which only raise a doubt or word a
// hint. scalar.go and time.go read scalars from strings.
package coerce

import (
	"strings"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/lazyregexp"
)

// Integer returns the JSON number that the string s spells, if s is a whole
// number such as " +1_000.0". It refuses "25.000", which is 25,000 in much of the world.
func Integer(s string) (number string, ok bool) {
	if isPlainNumber(s) && strings.IndexByte(s, '.') < 0 {
		return s, true
	}
	sign, s := cutSign(strings.TrimSpace(s))
	whole, fraction, hasPoint := strings.Cut(s, ".")
	if hasPoint && (fraction == "" || strings.Trim(fraction, "0") != "") {
		return "", false
	}
	if mayGroupThousands := len(fraction) == 3 && len(whole) <= 3 && !strings.HasPrefix(whole, "0"); mayGroupThousands {
		return "", false
	}
	if whole, ok = digits(whole); !ok || whole == "" {
		return "", false
	}
	return sign + trimZeros(whole), true
}

// Number returns the JSON number that the string s spells, if s is a decimal
// such as ".5" or "1_000.5e3".
func Number(s string) (number string, ok bool) {
	if isPlainNumber(s) {
		return s, true
	}
	sign, s := cutSign(strings.TrimSpace(s))
	exponent := ""
	if e := strings.IndexAny(s, "eE"); e >= 0 {
		expSign, exp := cutSign(s[e+1:])
		if exp, ok = digits(exp); !ok || exp == "" {
			return "", false
		}
		s, exponent = s[:e], "e"+expSign+exp
	}
	whole, fraction, _ := strings.Cut(s, ".")
	whole, wholeOK := digits(whole)
	fraction, fractionOK := digits(fraction)
	if !wholeOK || !fractionOK || (whole == "" && fraction == "") {
		return "", false
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + trimZeros(whole) + fraction + exponent, true
}

// isPlainNumber reports whether s is a JSON number with no exponent, and so spells itself.
func isPlainNumber(s string) bool {
	return s != "" && jsontree.NumberEnd(s, 0) == len(s) && !decimal.HasExponent(s)
}

var nonFinite = lazyregexp.New(`^(?i)\s*[+-]?(nan|inf|infinity)\s*$`)

// NonFinite reports whether s spells NaN or an infinity.
func NonFinite(s string) bool { return nonFinite().MatchString(s) }

// Bool returns the boolean that the string s spells.
func Bool(s string) (value, ok bool) {
	if len(s) > len("false") {
		return false, false
	}
	switch strings.ToLower(s) {
	case "true", "t", "yes", "y", "on", "1":
		return true, true
	case "false", "f", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

// BoolNumber returns the boolean that n stands for, if it is 0 or 1.
func BoolNumber(n decimal.Number) (value, ok bool) {
	value = n == decimal.Number{Digits: "1"}
	return value, value || n.Sign() == 0
}

func cutSign(s string) (sign, rest string) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return "-", rest
	}
	return "", strings.TrimPrefix(s, "+")
}

// digits returns s without its underscores, and reports whether s is a run of digits, which
// may be empty, with only single underscores between them.
func digits(s string) (string, bool) {
	for i := range len(s) {
		isInnerUnderscore := s[i] == '_' && i > 0 && i < len(s)-1 && s[i-1] != '_'
		if !ascii.IsDigit(s[i]) && !isInnerUnderscore {
			return "", false
		}
	}
	return strings.ReplaceAll(s, "_", ""), true
}

func trimZeros(s string) string {
	if s = strings.TrimLeft(s, "0"); s == "" {
		return "0"
	}
	return s
}
