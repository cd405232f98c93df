package extract_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/cite"
	"github.com/structout/structout/extract"
)

func TestQuoteHasTheOffsetsOfItsOwnRow(t *testing.T) {
	const text = "\ufeffbolt 4\r\nbolt 4\r\nbolt 4\r\n"
	quote := func(line int, text string) string { return fmt.Sprintf(`{"line":%d,"value":{"quote":%q}}`, line, text) }
	m := &scripted{replies: []string{list(quote(1, "bolt 4"), quote(2, "bolt 44"), quote(3, "bolt 4")), list(quote(2, "bolt 4"))}}
	result, err := extract.List[struct {
		Quote cite.Quote `json:"quote"`
	}](t.Context(), m, task, text, inTurn)
	if err != nil || len(result.Items) != 3 {
		t.Fatalf("got %v and %v", result, err)
	}
	for n, item := range result.Items {
		if q := item.Value.Quote; q.Start != 3+8*n || text[q.Start:q.End] != "bolt 4" {
			t.Errorf("quote %d is from %d to %d", n, q.Start, q.End)
		}
	}
}

func TestQuoteFromAnotherItem(t *testing.T) {
	const (
		rows    = "Tools\nbolt steel 4\nnut brass 5\nwasher zinc 6\n"
		carried = "group,name,count\nTools,bolt,4\n,nut,5\n,washer,6\n"
		records = "Tools\nbolt\nMetal: steel\nnut\nMetal: brass\nwasher\nMetal: zinc\n"
	)
	type quoted struct {
		Name  string     `json:"name"`
		Quote cite.Quote `json:"quote"`
	}
	for name, c := range map[string]struct {
		text          string
		linesPerItem  int
		first, second string
		// want is the quote of the nut, which is empty for a gap.
		want    string
		isAsked bool
	}{
		"a heading":             {rows, 1, "Tools", "", "Tools", false},
		"a carried cell":        {carried, 1, "Tools", "", "Tools", false},
		"its own second line":   {records, 2, "brass", "", "brass", false},
		"a cell above":          {rows, 1, "steel", "brass", "brass", true},
		"a cell below":          {rows, 1, "zinc", "brass", "brass", true},
		"a cell that is meant":  {rows, 1, "steel", "steel", "steel", true},
		"another's second line": {records, 2, "steel", "brass", "brass", true},
		"a whole row, always":   {"Tools\nbolt 4\nnut 5\nwasher 6\nscrew 7", 1, "screw 7", "screw 7", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			var isAsked bool
			m := chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
				nutQuote := c.first
				if strings.Contains(req.Messages[1].Text, "belongs to another item") {
					isAsked, nutQuote = true, c.second
				}
				var entries []string
				for n, name := range []string{"bolt", "nut", "washer", "screw"} {
					line, quote := 2+n*c.linesPerItem, name
					if name == "nut" {
						quote = nutQuote
					}
					if slices.Contains(linesToRead(req), line) {
						entries = append(entries, fmt.Sprintf(`{"line":%d,"value":{"name":%q,"quote":%q}}`, line, name, quote))
					}
				}
				return respond(req, list(entries...), chat.FinishStop), nil
			})
			result, err := extract.List[quoted](t.Context(), m, task, c.text, inTurn)
			got := ""
			for _, item := range result.Items {
				if item.Value.Name == "nut" {
					got = item.Value.Quote.Text
				}
			}
			if got != c.want || isAsked != c.isAsked || (err != nil) != (c.want == "") {
				t.Errorf("got %q and %v, and the model was asked: %v", got, err, isAsked)
			}
		})
	}
}

// The quote repeats the words of the item, which must not make a heading of the equal row above.
func TestSkippedRowAboveAnEqualRowWithAQuote(t *testing.T) {
	rows := []string{"bolt 4", "nut 5", "nut 5", "washer 6"}
	var calls int
	m := chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		calls++
		var entries []string
		for _, line := range linesToRead(req) {
			if name, count, _ := strings.Cut(rows[line-1], " "); calls > 1 || line != 2 {
				entries = append(entries, fmt.Sprintf(`{"line":%d,"value":{"name":%q,"count":%s,"quote":%q}}`, line, name, count, rows[line-1]))
			}
		}
		return respond(req, list(entries...), chat.FinishStop), nil
	})
	result, err := extract.List[struct {
		Name  string     `json:"name"`
		Count int        `json:"count"`
		Quote cite.Quote `json:"quote"`
	}](t.Context(), m, task, strings.Join(rows, "\n"), inTurn)
	if err != nil || len(result.Items) != len(rows) {
		t.Errorf("got %d items and %v", len(result.Items), err)
	}
}
