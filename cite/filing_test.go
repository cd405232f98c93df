package cite_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/cite"
	"github.com/structout/structout/internal/test/testpath"
)

func TestAHintHasTheNumbersOfTheQuote(t *testing.T) {
	const tables = "REVENUES $ 1,744\nCosts (24)\nNet revenues   $  11,900   $  12,354\nFee -USD 500\n"
	for _, source := range []string{tables, prose(1, 100_000) + "\n" + tables} {
		ctx := cite.WithSource(t.Context(), source)
		for quote, want := range map[string]string{
			"Revenues $12,354": "revenues $ 11,900 $ 12,354", "Costs 24": "Costs (24)", "Fee USD 500": "Fee -USD 500",
			"Revenues $1,745": "", "Revenues $(1,744)": "", "Revenues $744": "",
		} {
			if _, err := find(ctx, quote); err == nil || hintOf(err) != want {
				t.Errorf("%q in %d bytes: %v", quote, len(source), err)
			}
		}
	}
}

func hintOf(err error) string {
	_, hint, _ := strings.Cut(err.Error(), `passage is "`)
	return strings.TrimSuffix(hint, `"`)
}

// TestRowsOfAFiling quotes each table row of a real filing, from its label up to each
// of its figures and without the padding. Then it falsifies each quote, and leaves out
// those that happen to match another row. With -v it prints the counts.
func TestRowsOfAFiling(t *testing.T) {
	data, err := os.ReadFile(testpath.Shared(t, "long-documents/adp_10q_layout.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var (
		padding = regexp.MustCompile(`([$(]) | ([%)])`)
		amount  = regexp.MustCompile(`^\$?\(?\d[\d,.]*%?\)?%?$`)
		label   = regexp.MustCompile(`^[A-Za-z][^$]*[a-zA-Z)]$`)
		digits  = regexp.MustCompile(`\d+(?:[.,]\d+)*`)
	)
	tidy := func(s string) string { return padding.ReplaceAllString(strings.Join(strings.Fields(s), " "), "$1$2") }
	ctx, tidied := cite.WithSource(t.Context(), string(data)), " "+strings.ToLower(tidy(string(data)))+" "
	honest, falsified, hints := 0, map[string]int{}, 0
	for line := range strings.Lines(string(data)) {
		words := strings.Fields(tidy(line))
		first := len(words)
		for first > 0 && (amount.MatchString(words[first-1]) || strings.Trim(words[first-1], "$—%") == "") {
			first--
		}
		if !strings.Contains(strings.TrimSpace(line), "   ") || !label.MatchString(strings.Join(words[:first], " ")) {
			continue
		}
		for last := first; last < len(words); last++ {
			start, cell := strings.Join(words[:last], " ")+" ", words[last]
			if !amount.MatchString(cell) {
				continue
			}
			honest++
			if got, err := find(ctx, start+cell); err != nil || !strings.EqualFold(tidy(got.Text), start+cell) {
				t.Errorf("%q is found as %q: %v", start+cell, got.Text, err)
			}
			number := digits.FindString(cell)
			with := func(other string) string { return start + strings.Replace(cell, number, other, 1) }
			changes := [][2]string{
				{"digit", with(number[:len(number)-1] + string('0'+(number[len(number)-1]-'0'+1)%10))},
				{"sign", with("-" + number)},
				{"word", words[0] + " not" + start[len(words[0]):] + cell},
			}
			if strings.Contains(cell, "(") {
				changes = append(changes, [2]string{"sign", start + strings.NewReplacer("(", "", ")", "").Replace(cell)})
			} else {
				changes = append(changes, [2]string{"sign", with("(" + number + ")")})
			}
			if first > 1 {
				changes = append(changes, [2]string{"word", strings.Join(slices.Delete(slices.Clone(words[:last+1]), 1, 2), " ")})
			}
			if len(number) > 1 {
				cut := strings.TrimRight(cell[:strings.Index(cell, number)+len(number)-1], ".,")
				changes = append(changes, [2]string{"cut", start + cut})
			}
			for _, change := range changes {
				kind, quote := change[0], change[1]
				if strings.Contains(tidied, " "+strings.ToLower(quote)+" ") {
					continue // another row says just that
				}
				falsified[kind]++
				got, err := find(ctx, quote)
				if err == nil {
					t.Errorf("%q, with a changed %s, is found as %q", quote, kind, got.Text)
				} else if hint := hintOf(err); hint != "" {
					hints++
					for _, number := range digits.FindAllString(quote, -1) {
						if !slices.Contains(digits.FindAllString(hint, -1), number) {
							t.Errorf("the hint for %q is %q", quote, hint)
						}
					}
				}
			}
		}
	}
	if t.Logf("%d honest quotes; falsified: %v; %d hints", honest, falsified, hints); honest < 1000 {
		t.Error("too few rows were recognized")
	}
}
