package eval

import (
	"cmp"
	"slices"
	"strings"
)

// byNumber returns a copy of names, sorted by [compareNames].
func byNumber(names []string) []string { return slices.SortedFunc(slices.Values(names), compareNames) }

// compareNames orders names as people do: a run of digits counts as a number, so
// "#2" comes before "#10".
func compareNames(a, b string) int {
	for a != "" && b != "" {
		x, y := leadingDigits(a), leadingDigits(b)
		if x == "" || y == "" {
			x, y = a[:1], b[:1]
		}
		a, b = a[len(x):], b[len(y):]
		if len(x) > 1 || len(y) > 1 {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		}
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
}
