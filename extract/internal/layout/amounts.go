package layout

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/structout/structout/internal/text/lazyregexp"
)

// Amounts returns the value of each field of l that has a digit, from the last to the
// first. A date or a code counts as the number that its digits make.
func (l *Line) Amounts() (amounts []float64) {
	for field := range fieldsOf(l.Text, delimiterOf(l.Text)) {
		if first := strings.IndexFunc(field, unicode.IsDigit); first >= 0 {
			amount := amountOf(field[first:])
			if strings.ContainsAny(field[:first], "-−(") && !strings.ContainsFunc(field[:first], unicode.IsLetter) {
				amount = -amount
			}
			amounts = append(amounts, amount)
		}
	}
	slices.Reverse(amounts)
	return amounts
}

// amountOf reads the digits of text. Its last point or comma is the decimal mark,
// unless that is a comma before three digits.
func amountOf(text string) float64 {
	text = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	mark := strings.LastIndexAny(text, ".,")
	if mark >= 0 && text[mark] == ',' && len(text)-mark == len(",000") {
		mark = -1
	}
	var digits []byte
	for i := range len(text) {
		if i == mark {
			digits = append(digits, '.')
		} else if isDigit(text[i]) {
			digits = append(digits, text[i])
		}
	}
	amount, _ := strconv.ParseFloat(string(digits), 64) // 0 for the digits of other scripts
	return amount
}

var totalWords = lazyregexp.New(`(?i)\b(?:(?:sub)?tota(?:l|ls|le|les|al|ux)|sum|summa|suma|soma|somme|\w*summe|gesamt\w*|average|avg|mean|balance|saldo|` +
	`carried|brought|overall)\b|übertrag|итого|всего|[合小总總][计計]`)

// NamesTotal reports whether l has a word by which totals are commonly known.
func (l *Line) NamesTotal() bool { return totalWords().MatchString(l.Text) }
