package eval

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// mayBeGrouped matches a number whose one separator may mark decimals or thousands.
var mayBeGrouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$`)
})

func errTwoReadings(number string) error {
	return fmt.Errorf("%q may have a decimal mark or a thousands separator: write it with no separator, or with more or fewer decimals", number)
}

var (
	// groupedByCommas matches 1,234.5 and 1,234,567.
	groupedByCommas = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	})
	// groupedByPoints matches 1.234,5 and 1.234.567, but not 1.234.
	groupedByPoints = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+(,\d+|\.\d{3})$`)
	})
	decimalComma = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^-?\d+,\d+$`)
	})
)

// plainNumber returns a number as a spreadsheet formats it in the form of JSON, and
// any other cell unchanged. The caller must first refuse what [mayBeGrouped] matches.
func plainNumber(cell string) string {
	switch {
	case groupedByCommas().MatchString(cell):
		return strings.ReplaceAll(cell, ",", "")
	case groupedByPoints().MatchString(cell), decimalComma().MatchString(cell):
		return strings.NewReplacer(".", "", ",", ".").Replace(cell)
	}
	return cell
}
