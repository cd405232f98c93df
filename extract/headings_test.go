package extract_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/extract"
)

// randomWord returns a word that no other line is likely to have.
func randomWord(random *rand.Rand) string {
	letters := []byte{byte('A' + random.IntN(26))}
	for range 3 + random.IntN(6) {
		letters = append(letters, byte('a'+random.IntN(26)))
	}
	return string(letters)
}

// Only the model can tell these headings from their rows.
func TestHeadingThatLooksLikeItsRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() string { return randomWord(random) }
	for name, c := range map[string]struct {
		heading, row func(i int) string
		table
	}{
		"a word and a number": {
			func(i int) string { return fmt.Sprint(word(), " ", 7000+i) },
			func(int) string { return fmt.Sprint(word(), " ", random.IntN(900)) },
			table{row: `^(\w+ \d{1,3})$`, headings: []string{`^(\w+ \d{4})`}},
		},
		"one word": {
			func(int) string { return word() + "ville" },
			func(int) string { return word() + "son" },
			table{row: `^(\w+son)$`, headings: []string{`^(\w+ville)$`}},
		},
		"cells": {
			func(i int) string { return fmt.Sprintf("| %s | %d | 2024 |", word(), 7000+i) },
			func(int) string { return fmt.Sprintf("| %s | %d | %d |", word(), random.IntN(900), random.IntN(900)) },
			table{row: `^(\w+ \d+ \d{1,3})$`, headings: []string{`^\w+ (\d+) 2024`}},
		},
	} {
		for _, rowsPerHeading := range []int{17, 130} {
			var text strings.Builder
			text.WriteString("The report of the year\n\n")
			for i := range 300 {
				if i%rowsPerHeading == 0 {
					text.WriteString(c.heading(i) + "\n")
				}
				text.WriteString(c.row(i) + "\n")
			}
			parse := c.parser()
			allAtOnce := faults{closeEarly: 0.3, skip: 0.05, misnumber: 0.05, context: 0.5, invalid: 0.02, maxReplyBytes: 1500}
			for seed, faults := range append([]faults{{}}, slices.Repeat([]faults{allAtOnce}, int(*seeds)+1)...) {
				t.Run(fmt.Sprint(name, "/", rowsPerHeading, "/", seed), func(t *testing.T) {
					m := &simulation{parse: parse, faults: faults, seed: uint64(seed)}
					result, err := extract.List[row](t.Context(), m, task, text.String(), extract.MaxPieceBytes(1200))
					if err != nil {
						t.Fatal(err)
					}
					wantRows(t, result.Items, truth(parse, text.String()))
				})
			}
		}
	}
}
