package extract_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/extract"
)

func TestRowThatIsAlwaysOmitted(t *testing.T) {
	eachDocument(t, func(t *testing.T, d document) {
		d = d.excerpt(0, 3)
		all := truth(d.parse, d.text)
		omits := []int{all[len(all)/3].Line, all[len(all)*3/4].Line}
		if len(all) < 20 {
			omits = omits[:1] // more than one in ten are taken for unwanted
		}
		result, err := extract.List[row](t.Context(), &simulation{parse: d.parse, faults: faults{omits: omits}}, task, d.text)
		var gaps []int
		for _, gap := range result.Gaps {
			for line := gap.First; line <= gap.Last; line++ {
				gaps = append(gaps, line)
			}
		}
		if !errors.Is(err, extract.ErrIncomplete) || !slices.Equal(gaps, omits) || len(result.Items) != len(all)-len(omits) {
			t.Errorf("got %d items of %d, gaps at %v and the unclaimed lines %v; want gaps at %v", len(result.Items), len(all), gaps, result.Unclaimed, omits)
		}
	})
}

// Each of these documents has a few lines that look like its rows, and are none.
func TestLineThatOnlyLooksLikeARowIsNoGap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	word := func() string { return randomWord(random) }
	fixed := func(text string) func(int) string { return func(int) string { return text } }
	for name, c := range map[string]struct {
		// other makes the line that follows every so many rows, from their sum.
		other func(sum int) string
		every int
	}{
		"one total":                 {fixed("Total  123"), 120},
		"subtotals":                 {fixed("Subtotal  123"), 30},
		"a sum in any language":     {func(sum int) string { return fmt.Sprint("Yhteensa  ", sum) }, 120},
		"sums with names":           {func(sum int) string { return fmt.Sprint(word(), "  ", sum) }, 30},
		"a word that comes again":   {func(int) string { return fmt.Sprint("Page  ", 100+random.IntN(800)) }, 50},
		"a remark":                  {fixed("Cancelled by the driver  123"), 70},
		"a heading that is set off": {func(int) string { return fmt.Sprint("\n", word(), "  500") }, 70},
		"a row with a zero":         {func(int) string { return word() + "  0" }, 70},
		"rows below a threshold":    {func(int) string { return fmt.Sprint(word(), "  ", 1+random.IntN(99)) }, 20},
		"many unwanted rows":        {func(int) string { return fmt.Sprint(word(), "  ", 100+random.IntN(800)) }, 5},
		"an unwanted section":       {func(int) string { return "\nNot booked\n" + word() + "  300\n" + word() + "  400\n\nBooked" }, 70},
	} {
		t.Run(name, func(t *testing.T) {
			text, isRow, sum := "Fees\n\n", map[string]bool{}, 0
			for i := 1; i <= 120; i++ {
				amount := 100 + random.IntN(800)
				line := fmt.Sprint(word(), "  ", amount)
				text, isRow[line], sum = text+line+"\n", true, sum+amount
				if i%c.every == 0 {
					text, sum = text+c.other(sum)+"\n", 0
				}
			}
			m := listing(func(_ int, line shownLine) int {
				if line.read && isRow[line.text] {
					return line.number
				}
				return 0
			})
			if result, err := extract.List[string](t.Context(), m, task, text); err != nil || len(result.Items) != 120 {
				t.Errorf("got %d items and %v", len(result.Items), err)
			}
		})
	}
}

func TestOmittedRowsAtTheEdgesAndInABlock(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	text := "id,name,fee\n"
	for i := range 100 {
		text += fmt.Sprintf("%d,%s,%d\n", 1+i, randomWord(random), 100+i%7)
	}
	parse := table{row: `^(\d.*)`}.parser()
	for _, omits := range [][]int{{2}, {101}, {50, 51, 52}} {
		result, _ := extract.List[row](t.Context(), &simulation{parse: parse, faults: faults{omits: omits}}, task, text)
		if gaps := result.Gaps; len(gaps) != 1 || gaps[0].First != omits[0] || gaps[0].Last != slices.Max(omits) {
			t.Errorf("got the gaps %v, want the lines %v", gaps, omits)
		}
	}
}

func TestRemarkAmongSeveralItemsIsNoGap(t *testing.T) {
	for _, remark := range []string{"total=12", "(checked by the night shift on day 12)"} {
		lines := make([]string, 60)
		for i := range lines {
			lines[i] = fmt.Sprintf("A=%d; B=%d;", 100+i, 300+i)
		}
		lines[30] += " " + remark
		m := &simulation{parse: table{row: `([AB]=\d+)`}.parser()}
		if result, err := extract.List[row](t.Context(), m, task, strings.Join(lines, "\n")); err != nil || len(result.Items) != 120 {
			t.Errorf("%s: got %d items and %v", remark, len(result.Items), err)
		}
	}
}

func TestRowsAreUnclaimedIfNoItemIsFound(t *testing.T) {
	result, err := extract.List[row](t.Context(), &scripted{}, task, tollDocument(100), inTurn)
	if err != nil || len(result.Items) != 0 || len(result.Unclaimed) != 100 {
		t.Errorf("got %d items, %d unclaimed lines and %v, want 100 unclaimed", len(result.Items), len(result.Unclaimed), err)
	}
}

func guestList() (string, parser) {
	random := rand.New(rand.NewPCG(9, 10))
	text := "Guests\n\n"
	for range 300 {
		text += "- " + randomWord(random) + " " + randomWord(random) + "\n"
	}
	return text, table{row: `^- (.*)`}.parser()
}

func TestRowsWithoutNumbersThatAreLeftOutInBulk(t *testing.T) {
	text, parse := guestList()
	for name, edit := range map[string]func(call int, found []entry) []entry{
		"the middle of each list": func(_ int, found []entry) []entry {
			if len(found) > 20 {
				return slices.Delete(found, 5, len(found)-3)
			}
			return found
		},
		"four empty lists at first": func(call int, found []entry) []entry {
			if call <= 4 {
				return nil
			}
			return found
		},
		"three empty lists after the first": func(call int, found []entry) []entry {
			if call > 1 && call <= 4 {
				return nil
			}
			return found
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := extract.List[row](t.Context(), editing(parse, edit), task, text, inTurn, extract.MaxPieceBytes(len(text)))
			if err != nil {
				t.Fatal(err)
			}
			wantRows(t, result.Items, truth(parse, text))
		})
	}
}

func TestRowThatIsAlwaysDoubledIsAGap(t *testing.T) {
	text, parse := guestList()
	m := editing(parse, func(_ int, found []entry) []entry {
		if n := slices.IndexFunc(found, func(e entry) bool { return e.Line == 50 }); n >= 0 {
			return slices.Insert(found, n, found[n])
		}
		return found
	})
	result, _ := extract.List[row](t.Context(), m, task, text)
	if len(result.Items) != 299 || len(result.Gaps) != 1 || result.Gaps[0].First != 50 {
		t.Errorf("got %d items and the gaps %v, want 299 and line 50", len(result.Items), result.Gaps)
	}
}

// A cache, or a model with no randomness, gives the same reply to the same prompt.
func TestPromptsForARejectedItemDiffer(t *testing.T) {
	bad := strings.Replace(nut, "5", "-5", 1)
	m := &scripted{replies: []string{list(bolt, bad, wash), list(bad), list()}}
	_, _ = extract.List[part](t.Context(), m, task, parts, inTurn)
	seen := map[string]bool{}
	for _, req := range m.requests {
		if seen[req.Messages[1].Text] {
			t.Fatalf("this was sent twice:\n%s", req.Messages[1].Text)
		}
		seen[req.Messages[1].Text] = true
	}
}
