package extract_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/extract"
)

// erring returns a model that finds the rows in the lines to read, and replies with what
// spoil makes of them. It must be called in turn.
func erring(parse parser, spoil func(call int, found []entry) []entry) chat.Model {
	calls := 0
	return chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		calls++
		read := linesToRead(req)
		found := slices.DeleteFunc(parse(linesOf(req)), func(e entry) bool { return !slices.Contains(read, e.Line) })
		var entries []string
		for _, e := range spoil(calls, found) {
			entries = append(entries, asJSON(e))
		}
		return respond(req, list(entries...), chat.FinishStop), nil
	})
}

func without(found []entry, lines ...int) []entry {
	return slices.DeleteFunc(found, func(e entry) bool { return slices.Contains(lines, e.Line) })
}

// wantEveryRow checks that a model which errs as spoil says still yields every row, and no gap.
func wantEveryRow(t *testing.T, parse parser, text string, spoil func(call int, found []entry) []entry) {
	t.Helper()
	result, err := extract.List[row](t.Context(), erring(parse, spoil), task, text, inTurn)
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(parse, text))
}

func TestItemMisnumberedOntoALineWithTheSameWords(t *testing.T) {
	const text = "- jade reed\n- kelp thorn\n- thorn kelp\n- opal moss\n"
	wantEveryRow(t, table{row: `^- (.*)`}.parser(), text, func(call int, found []entry) []entry {
		if call == 1 {
			found = without(found, 3)
			found[1].Line = 3
		}
		return found
	})
}

func TestSecondReadingKeepsTheItemThatFitsBetter(t *testing.T) {
	// The rejected item has the line read again, and that reply has a poorer first item.
	m := &scripted{replies: []string{
		list(`{"line":1,"value":{"name":"flint moss"}}`, `{"line":1,"value":{"name":"jade","quantity":-1}}`),
		list(`{"line":1,"value":{"name":"flint"}}`, `{"line":1,"value":{"name":"jade"}}`),
	}}
	result, err := extract.List[part](t.Context(), m, task, "flint moss; jade", inTurn)
	if got := values(result); err != nil || got != "1:{flint moss 0} 1:{jade 0}" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestSkippedRowThatLooksLikeTheUnwanted(t *testing.T) {
	// The task wants the rows whose amount starts with 9. Only one of those is Ohio's.
	document := func(ohio int) string {
		var text strings.Builder
		for line := 1; line <= 200; line++ {
			switch {
			case line == ohio:
				fmt.Fprintf(&text, "%d  Ohio  9%d\n", line, line)
			case line%25 < 6:
				fmt.Fprintf(&text, "%d  Utah  9%d\n", line, line)
			default:
				fmt.Fprintf(&text, "%d  Ohio  1%d\n", line, line)
			}
		}
		return text.String()
	}
	for name, skipped := range map[string][]int{"among wanted rows": {102}, "beside another skip": {112, 52}} {
		t.Run(name, func(t *testing.T) {
			wantEveryRow(t, table{row: `^(\d+ \w+ 9\d+)`}.parser(), document(skipped[0]), func(call int, found []entry) []entry {
				if call == 1 {
					return without(found, skipped...)
				}
				return found
			})
		})
	}
}

func TestModelThatErrsInEveryLongerReply(t *testing.T) {
	for name, spoil := range map[string]func(found []entry) []entry{
		"skips the same row": func(found []entry) []entry { return without(found[:min(len(found), 3)], 4) },
		"spoils the same row": func(found []entry) []entry {
			if found = found[:min(len(found), 3)]; found[0].Line == 3 {
				found[0].Value.Cells = []string{}
			}
			return found
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantEveryRow(t, tolls, tollDocument(45), func(_ int, found []entry) []entry {
				if len(found) > 1 {
					return spoil(found)
				}
				return found
			})
		})
	}
}

func TestRejectedItemMisnumberedOntoATotal(t *testing.T) {
	const text = "Truck 7\ntoll Dover 11 12\ntoll Calais 21 22\nTruck 7 total 32\n"
	m := &scripted{replies: []string{
		list(`{"line":2,"value":{"name":"toll Dover 11 12"}}`, `{"line":4,"value":{"name":"Truck toll Calais 21 22","quantity":-1}}`),
		list(`{"line":3,"value":{"name":"Truck toll Calais 21 22"}}`),
	}}
	if result, err := extract.List[part](t.Context(), m, task, text, inTurn); err != nil || len(result.Items) != 2 {
		t.Errorf("got %s and %v", values(result), err)
	}
}

func TestLongItemUnderASmallContextLimit(t *testing.T) {
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, "Invoice %d\n", 700+i)
		for n := range 30 {
			fmt.Fprintf(&text, "  part  bolt  %4d %8d\n", n, 100*i+n)
		}
	}
	m := &simulation{parse: table{row: `^Invoice (\d+)`, note: `^part (.*)`}.parser(), faults: faults{maxPromptBytes: 4500}}
	result, err := extract.List[row](t.Context(), m, task, text.String(), extract.MaxPieceBytes(300))
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(m.parse, text.String()))
}

func TestLineWhoseItemsNeverComeTogetherIsAGap(t *testing.T) {
	var text strings.Builder
	for line := 1; line <= 10; line++ {
		fmt.Fprintf(&text, "toll Dover 1%d; toll Calais 2%d\n", line, line)
	}
	m := erring(tolls, func(call int, found []entry) []entry {
		if n := slices.IndexFunc(found, func(e entry) bool { return e.Line == 4 }); n >= 0 {
			return slices.Delete(found, n+call%2, n+call%2+1)
		}
		return found
	})
	result, err := extract.List[row](t.Context(), m, task, text.String(), inTurn)
	if !errors.Is(err, extract.ErrIncomplete) || len(result.Gaps) != 1 || result.Gaps[0].First != 4 || len(result.Items) != 19 {
		t.Errorf("got %d items, the gaps %v and %v", len(result.Items), result.Gaps, err)
	}
}

func TestTitleOfAListIsAskedForOnceMore(t *testing.T) {
	m := &simulation{parse: table{row: `^- (.*)`}.parser()}
	result, err := extract.List[row](t.Context(), m, task, "Shopping\n\n"+strings.Repeat("- kelp\n- jade reed\n", 40))
	if err != nil || len(result.Items) != 80 || m.calls != 2 {
		t.Errorf("got %d items and %v after %d calls, want 80 after 2", len(result.Items), err, m.calls)
	}
}

func TestBlankLineIsNoGapOnceItsItemIsFound(t *testing.T) {
	// The item of line 4 is first numbered 3, and has only words of line 2, which is context.
	text := "guest Ann Lee Roe\ntea milk" + strings.Repeat(" ", 30) + "\n\nguest Bo van Dam\n"
	calls := 0
	m := chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		var entries []string
		switch read := linesToRead(req); {
		case slices.Contains(read, 1):
			entries = append(entries, `{"line":1,"value":"Ann Lee Roe"}`)
		case slices.Equal(read, []int{3, 4}) && calls == 0:
			calls++
			entries = append(entries, `{"line":3,"value":"tea milk"}`)
		case slices.Contains(read, 4):
			entries = append(entries, `{"line":4,"value":"Bo van Dam"}`)
		}
		return respond(req, list(entries...), chat.FinishStop), nil
	})
	result, err := extract.List[string](t.Context(), m, task, text, inTurn, extract.MaxPieceBytes(70))
	if err != nil || len(result.Items) != 2 || calls != 1 {
		t.Errorf("got %s and %v after %d misnumbered replies", values(result), err, calls)
	}
}

func TestContextItemStaysOffALineThatOnlyHasItsWord(t *testing.T) {
	// The second reply reads line 2, and answers for line 3 instead.
	m := &scripted{replies: []string{
		list(`{"line":1,"value":{"name":"jade"}}`, `{"line":2,"value":{"name":"grove pine slate","quantity":-1}}`, `{"line":3,"value":{"name":"pine"}}`),
		list(`{"line":3,"value":{"name":"pine"}}`),
		list(`{"line":2,"value":{"name":"grove pine slate"}}`),
	}}
	result, err := extract.List[part](t.Context(), m, task, "- jade\n- grove pine slate\n- pine\n", inTurn)
	if got := values(result); err != nil || got != "1:{jade 0} 2:{grove pine slate 0} 3:{pine 0}" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestListClosedBeforeItsFirstItem(t *testing.T) {
	// Line 62 is like the notes, whose shape the model has passed over again and again.
	text := strings.Repeat("toll Dover 1 2\nnote 7\n", 30) + "toll Dover 1 2\nfine 9\n"
	parse, closed := table{row: `^(?:toll|fine) (.*)`}.parser(), false
	m := erring(parse, func(_ int, found []entry) []entry {
		if len(found) > 0 && found[len(found)-1].Line == 62 && !closed {
			closed = true
			return nil
		}
		return found
	})
	result, err := extract.List[row](t.Context(), m, task, text, inTurn, extract.MaxPieceBytes(400))
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(parse, text))
}

func TestRowThatIsSkippedManyTimes(t *testing.T) {
	// Line 20 has words of its own, and the first reply shows that the model skips often.
	text := strings.Replace(tollDocument(45), "Dover  1017", "Calais  1017", 1)
	skips := 0
	wantEveryRow(t, table{row: `^toll (.*)`}.parser(), text, func(call int, found []entry) []entry {
		if call == 1 {
			found = without(found, 5, 9, 13, 30, 35, 40)
		}
		if rest := without(slices.Clone(found), 20); len(rest) < len(found) && skips < 6 {
			skips++
			return rest
		}
		return found
	})
}

func TestEqualRowsThatAreAllNumberedOneTooLow(t *testing.T) {
	text := "Truck 7\n" + strings.Repeat("toll  Dover bridge north   4.50\n", 900)
	parse := table{row: `^toll (.*)`, headings: []string{`^Truck (\d+)`}}.parser()
	m := editing(parse, func(call int, found []entry) []entry {
		for n := range found {
			if call == 1 {
				found[n].Line--
			}
		}
		return found
	})
	result, err := extract.List[row](t.Context(), m, task, text, inTurn)
	if err != nil {
		t.Fatal(err)
	}
	wantRows(t, result.Items, truth(parse, text))
}
