package extract_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/extract"
)

// editing returns a model that finds the rows to read, and gives those that edit returns.
func editing(parse parser, edit func(call int, found []entry) []entry) chat.Model {
	var calls atomic.Int32
	return chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		read := linesToRead(req)
		found := slices.DeleteFunc(parse(linesOf(req)), func(e entry) bool { return !slices.Contains(read, e.Line) })
		given := append([]entry{}, edit(int(calls.Add(1)), found)...)
		return respond(req, `{"items":`+asJSON(given)+"}", chat.FinishStop), nil
	})
}

var sales = table{row: `(\w+ for \d+)`}.parser()

func salesDocument(lines, perLine int) string {
	random := rand.New(rand.NewPCG(3, 4))
	var text strings.Builder
	for range lines {
		for range perLine {
			fmt.Fprintf(&text, "sold %s for %d; ", randomWord(random), random.IntN(9000))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func TestItemsMissingFromCrowdedLines(t *testing.T) {
	for name, text := range map[string]string{"one line": salesDocument(1, 20), "a very long line": salesDocument(1, 400)} {
		t.Run(name, func(t *testing.T) {
			m := editing(sales, func(call int, found []entry) []entry {
				if call == 1 {
					return slices.Delete(found, 7, 8)
				}
				return found
			})
			result, err := extract.List[row](t.Context(), m, task, text, inTurn)
			if err != nil {
				t.Fatal(err)
			}
			wantRows(t, result.Items, truth(sales, text))
		})
	}
}

func TestListThatIsClosedWithinACrowdedLine(t *testing.T) {
	m := editing(sales, func(_ int, found []entry) []entry { return found[:min(len(found), 25)] })
	text := salesDocument(12, 20)
	result, err := extract.List[row](t.Context(), m, task, text, inTurn)
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(sales, text))

	if result, err = extract.List[row](t.Context(), m, task, salesDocument(12, 30), inTurn); !errors.Is(err, extract.ErrIncomplete) {
		t.Errorf("got %d items of 360 and %v, want an incomplete list", len(result.Items), err)
	}
}

func TestListThatIsClosedWithinTheOnlyLineWithTwoItems(t *testing.T) {
	text := "sold Ann for 1; sold Bob for 2;\n" + salesDocument(30, 1)
	m := editing(sales, func(call int, found []entry) []entry {
		if call == 1 {
			return found[:1]
		}
		return found
	})
	result, err := extract.List[row](t.Context(), m, task, text, inTurn)
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(sales, text))
}
