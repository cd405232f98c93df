package jsontree

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
)

// BOM is the byte order mark.
const BOM = "\ufeff"

// SkipSpace returns the first index from i on that is not JSON white space.
func SkipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && isSpace(s[i]) { // the comparison settles most bytes
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// NumberEnd returns the end of the JSON number at i, or i if there is none.
func NumberEnd(s string, i int) int {
	end := i
	if end < len(s) && s[end] == '-' {
		end++
	}
	first := end
	if end = digitsEnd(s, end); end == first || (s[first] == '0' && end > first+1) {
		return i // no digit, or a leading zero
	}
	if end < len(s) && s[end] == '.' {
		first = end + 1
		if end = digitsEnd(s, first); end == first {
			return i
		}
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if first = end + 1; first < len(s) && (s[first] == '+' || s[first] == '-') {
			first++
		}
		if end = digitsEnd(s, first); end == first {
			return i
		}
	}
	return end
}

// Skip returns the end of the value at i, and reports whether it is clean: valid JSON in
// valid Unicode, with no repeated key, nested at most depth levels. If it is not, end
// means nothing, and ReadStrict in package prose can say what is wrong.
func Skip(s string, i, depth int) (end int, clean bool) {
	return Ends(nil).Skip(s, i, depth)
}

// Ends remembers where the long members of one text end, by where they start.
// A reader that passes over a value and then descends into it would otherwise
// scan the innermost text once for each level.
type Ends map[int]int

// Skip is [Skip], and uses and adds to e unless that is nil.
func (e Ends) Skip(s string, i, depth int) (end int, clean bool) {
	if !IsOpeningBracket(ascii.At(s, i)) {
		end = ScalarEnd(s, i)
		return end, end > i
	}
	if end, known := e[i]; known {
		return end, true
	}
	var stack [16]string
	end, _, clean = e.skip(s, i, depth, stack[:0])
	return end, clean
}

// skip is Skip with the keys of the open objects, which share one stack to save
// allocations. It returns the stack, which may have grown.
func (e Ends) skip(s string, i, depth int, keys []string) (end int, _ []string, clean bool) {
	if i >= len(s) {
		return i, keys, false
	}
	opener := s[i]
	if opener != '{' && opener != '[' {
		end = ScalarEnd(s, i)
		return end, keys, end > i
	}
	if depth <= 0 {
		return i, keys, false
	}
	base := len(keys)
	if i = SkipSpace(s, i+1); ascii.At(s, i) == ClosingBracket(opener) {
		return i + 1, keys, true
	}
	for {
		if opener == '{' {
			if end = ScalarEnd(s, i); end == i || s[i] != '"' {
				return i, keys, false
			}
			keys = append(keys, Unescape(s[i+1:end-1]))
			if i = SkipSpace(s, end); ascii.At(s, i) != ':' {
				return i, keys, false
			}
			i = SkipSpace(s, i+1)
		}
		start := i
		if i, keys, clean = e.skip(s, i, depth-1, keys); !clean {
			return i, keys, false
		}
		const long = 128
		if e != nil && opener == '{' && i-start > long {
			e[start] = i
		}
		if i = SkipSpace(s, i); ascii.At(s, i) != ',' {
			return i + 1, keys[:base], ascii.At(s, i) == ClosingBracket(opener) && !HasRepeats(keys[base:])
		}
		i = SkipSpace(s, i+1)
	}
}

// HasRepeats reports whether two of keys are equal. It may reorder them.
func HasRepeats(keys []string) bool {
	if len(keys) > 12 {
		slices.Sort(keys)
		return len(slices.Compact(keys)) < len(keys)
	}
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			return true
		}
	}
	return false
}

// ScalarEnd returns the end of the clean scalar at i, or i if there is none.
func ScalarEnd(s string, i int) int {
	if ascii.At(s, i) == '"' {
		if end, _ := StringEnd(s, i+1); ascii.At(s, end) == '"' {
			return end + 1
		}
		return i
	}
	if ascii.At(s, i) < 'a' {
		return NumberEnd(s, i)
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s[i:], word) {
			return i + len(word)
		}
	}
	return i
}

// WordEnd returns the end of the run of bytes at i that numbers and literals are made of:
// ASCII letters, digits, signs and points.
func WordEnd(s string, i int) int {
	for i < len(s) && (ascii.IsAlphanumeric(s[i]) || isSignOrPoint(s[i])) {
		i++
	}
	return i
}

func isSignOrPoint(c byte) bool { return c == '-' || c == '+' || c == '.' }

func digitsEnd(s string, i int) int {
	for i < len(s) && ascii.IsDigit(s[i]) {
		i++
	}
	return i
}

// IsOpeningBracket reports whether c is { or [.
func IsOpeningBracket(c byte) bool { return c == '{' || c == '[' }

// IsClosingBracket reports whether c is } or ].
func IsClosingBracket(c byte) bool { return c == '}' || c == ']' }

// ClosingBracket returns } for {, and ] for [. In ASCII, each comes two after its opener.
func ClosingBracket(opener byte) byte { return opener + 2 }
