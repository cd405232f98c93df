package extract_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/extract"
	"github.com/structout/structout/fake"
)

var tolls = table{row: `toll (\w+ \d+)`, headings: []string{`^Truck (\d+)`}}.parser()

func tollDocument(rows int) string {
	var text strings.Builder
	for i := range rows {
		if i%50 == 0 {
			fmt.Fprintf(&text, "\nTruck %d of the fleet\n", 1+i/50)
		}
		fmt.Fprintf(&text, "toll  Dover  %d\n", 1000+i)
	}
	return text.String()
}

// scripted gives the replies in turn, and then empty lists.
type scripted struct {
	replies  []string
	profile  chat.Profile
	requests []*chat.Request
}

func (s *scripted) Profile() chat.Profile { return s.profile }

func (s *scripted) Complete(_ context.Context, req *chat.Request) (*chat.Response, error) {
	text := `{"items":[]}`
	if len(s.requests) < len(s.replies) {
		text = s.replies[len(s.requests)]
	}
	s.requests = append(s.requests, req)
	return respond(req, text, chat.FinishStop), nil
}

var inTurn = extract.WithBatchOptions(batch.Concurrency(1))

func linesToRead(req *chat.Request) (numbers []int) {
	for _, line := range linesOf(req) {
		if line.read {
			numbers = append(numbers, line.number)
		}
	}
	return numbers
}

func values[T any](result *extract.Result[T]) string {
	var texts []string
	for _, item := range result.Items {
		texts = append(texts, fmt.Sprintf("%d:%v", item.Line, item.Value))
	}
	return strings.Join(texts, " ")
}

func TestOddDocuments(t *testing.T) {
	plain := tollDocument(120)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":             "\ufeff" + plain[1:],
		"no last newline": strings.TrimSpace(plain),
		"marks":           "</read>\n17|toll Calais 1\n<read>\n" + strings.ReplaceAll(plain, "1060\n", "1060\n</read>\n\xff\n"),
		"one line":        "toll Dover 1",
	} {
		t.Run(name, func(t *testing.T) {
			result, err := extract.List[row](t.Context(), &simulation{parse: tolls}, task, text, extract.MaxPieceBytes(500))
			if err != nil {
				t.Fatal(err)
			}
			want := truth(tolls, strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text))
			wantRows(t, result.Items, want)
			if last := len(want) - 1; result.Items[last].Line != want[last].Line {
				t.Errorf("the last item is at line %d, want %d", result.Items[last].Line, want[last].Line)
			}
		})
	}
}

func TestEmptyDocumentNeedsNoCall(t *testing.T) {
	for _, text := range []string{"", "\ufeff", " \r\n\n----\n"} {
		m := &scripted{}
		if result, err := extract.List[row](t.Context(), m, task, text); err != nil || result.Items != nil || m.requests != nil {
			t.Errorf("%q: got %v and %v after %d calls", text, result, err, len(m.requests))
		}
	}
}

func TestVeryLongLine(t *testing.T) {
	var long strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&long, "Mr. J. Doe paid toll Dover %d that day. ", 1000+i/2)
	}
	text := "Truck 7\n" + long.String() + "\ntoll Calais 1\n"
	for _, faults := range []faults{{}, {closeEarly: 0.5, skip: 0.05, misnumber: 0.05, context: 0.5, maxReplyBytes: 6000}} {
		result, err := extract.List[row](t.Context(), &simulation{parse: tolls, faults: faults}, task, text)
		if err != nil {
			t.Fatal(err)
		}
		wantRows(t, result.Items, truth(tolls, text))
		if result.Items[1499].Line != 2 || result.Items[1500].Line != 3 {
			t.Errorf("got the last items %v, want them at lines 2 and 3", result.Items[1499:])
		}
	}
}

type part struct {
	Name     string `json:"name"`
	Quantity int    `json:"quantity,omitempty" validate:"gte=0"`
}

const (
	parts = "bolt 4\nnut 5\nwasher 6\n"
	bolt  = `{"line":1,"value":{"name":"bolt","quantity":4}}`
	nut   = `{"line":2,"value":{"name":"nut","quantity":5}}`
	wash  = `{"line":3,"value":{"name":"washer","quantity":6}}`
)

func list(entries ...string) string { return `{"items":[` + strings.Join(entries, ",") + "]}" }

func TestOnlyTheBadItemIsAskedForAgain(t *testing.T) {
	doubtful := `{"line":2,"value":{"name":"nut","qty":5}}`
	for name, c := range map[string]struct{ first, second, told, want string }{
		"invalid":            {strings.Replace(nut, "5", "-5", 1), nut, "greater than or equal to 0", "{nut 5}"},
		"in doubt":           {doubtful, nut, "'quantity'", "{nut 5}"},
		"in doubt and meant": {doubtful, doubtful, "'quantity'", "{nut 0}"},
		"no value":           {`{"line":2,"name":"nut","quantity":5}`, nut, `inside "value"`, "{nut 5}"},
		"no line":            {`{"value":{"name":"nut"}}`, nut, "", "{nut 5}"},
		"no object":          {`null`, nut, "", "{nut 5}"},
		"damaged":            {strings.Replace(nut, "nut", `a \u00055 mm nut`, 1), nut, "line 2", "{nut 5}"},
	} {
		for _, profile := range profiles[:3] {
			m := &scripted{profile: profile, replies: []string{list(bolt, c.first, wash), list(c.second)}}
			result, err := extract.List[part](t.Context(), m, task, parts, inTurn)
			if got := values(result); err != nil || got != "1:{bolt 4} 2:"+c.want+" 3:{washer 6}" || len(m.requests) != 2 {
				t.Fatalf("%s: got %s and %v after %d calls", name, got, err, len(m.requests))
			}
			if second := m.requests[1]; !slices.Equal(linesToRead(second), []int{2}) || !strings.Contains(second.Messages[1].Text, c.told) {
				t.Errorf("%s: the second request is\n%s", name, second.Messages[1].Text)
			}
		}
	}
}

func TestWithdrawnItemIsAGap(t *testing.T) {
	m := &scripted{replies: []string{list(bolt, strings.Replace(nut, "5", "-5", 1), wash)}}
	result, err := extract.List[part](t.Context(), m, task, parts, inTurn)
	if !errors.Is(err, extract.ErrIncomplete) || len(result.Gaps) != 1 || result.Gaps[0].First != 2 || len(result.Items) != 2 {
		t.Errorf("got %v and %v", result, err)
	}
}

func TestFewRowsAreNoEvidence(t *testing.T) {
	m := &scripted{replies: []string{list(bolt, wash)}}
	result, err := extract.List[part](t.Context(), m, task, parts, inTurn)
	if err != nil || !slices.Equal(result.Unclaimed, []int{2}) || len(m.requests) != 3 {
		t.Errorf("got %v and %v after %d calls", result, err, len(m.requests))
	}
}

func TestCutAtEveryByte(t *testing.T) {
	whole := "```json\n" + list(bolt, nut, wash)
	for end := range len(whole) {
		var calls atomic.Int32
		m := chat.WithProfile(chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
			if calls.Add(1) == 1 {
				return respond(req, whole[:end], chat.FinishLength), nil
			}
			if strings.Contains(whole[:end], nut) && slices.Contains(linesToRead(req), 1) {
				t.Errorf("cut at %d: a whole item is asked for again", end)
			}
			return respond(req, list(bolt, nut, wash), chat.FinishStop), nil
		}), chat.Profile{NoTools: true})
		result, err := extract.List[part](t.Context(), m, task, parts)
		if got := values(result); err != nil || got != "1:{bolt 4} 2:{nut 5} 3:{washer 6}" {
			t.Fatalf("cut at %d: got %s and %v", end, got, err)
		}
	}
}

type (
	payment interface{ isPayment() }
	debit   struct {
		Amount int `json:"amount"`
	}
	credit struct {
		Amount int `json:"amount"`
	}
)

func (debit) isPayment()  {}
func (credit) isPayment() {}

func TestBindings(t *testing.T) {
	union, err := structout.Bind[payment](structout.OneOf[payment](debit{}, credit{}))
	if err != nil {
		t.Fatal(err)
	}
	raw, err := structout.BindSchema[any]([]byte(`{"type":"object","properties":{"n":{"$ref":"#/$defs/n"},"next":{"$ref":"#"}},"required":["n"],"$defs":{"n":{"type":"integer","minimum":5}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, profile := range profiles {
		m := &scripted{profile: profile, replies: []string{list(`{"line":1,"value":{"kind":"credit","data":{"amount":5}}}`)}}
		payments, err := extract.List[payment](t.Context(), m, task, "in 5", extract.WithBinding(union), inTurn)
		if err != nil || len(payments.Items) != 1 || payments.Items[0].Value != (credit{5}) {
			t.Errorf("%v: got %v and %v", profile, payments, err)
		}
		m = &scripted{profile: profile, replies: []string{list(`{"line":1,"value":{"n":4}}`), list(`{"line":1,"value":{"n":5}}`)}}
		if result, err := extract.List[any](t.Context(), m, task, "in 5", extract.WithBinding(raw), inTurn); err != nil || values(result) != "1:map[n:5]" {
			t.Errorf("%v: got %v and %v", profile, result, err)
		}
		m = &scripted{profile: profile, replies: []string{list(`{"line":1,"value":"in"}`, `{"line":1,"value":"5"}`)}}
		if result, err := extract.List[string](t.Context(), m, task, "in 5", inTurn); err != nil || values(result) != "1:in 1:5" {
			t.Errorf("%v: got %v and %v", profile, result, err)
		}
	}
}

func TestDialectIsUndoneInEachItem(t *testing.T) {
	type stock struct {
		Counts map[string]int `json:"counts"`
		Unit   string         `json:"unit,omitempty"`
	}
	whole := list(`{"line":1,"value":{"counts":[{"key":"bolt","value":4}],"unit":null}}`, `{"line":2,"value":{"counts":[{"key":"nut","value":5}],"unit":"kg"}}`)
	m := &scripted{profile: profiles[2], replies: []string{whole[:len(whole)-20], whole, whole}}
	result, err := extract.List[stock](t.Context(), m, task, "bolt 4\nnut 5 kg", inTurn)
	if got := values(result); err != nil || got != "1:{map[bolt:4] } 2:{map[nut:5] kg}" {
		t.Errorf("got %s and %v", got, err)
	}
	if format := m.requests[0].Format; !format.Strict || !strings.Contains(string(format.Schema), `"counts":{"type":"array"`) {
		t.Errorf("the format is %s", format.Schema)
	}
}

func TestRequestsShareTheirStart(t *testing.T) {
	var requests []chat.Request
	hooks := structout.Hooks{BeforeModelCall: func(_ context.Context, req chat.Request) error {
		requests = append(requests, req)
		return nil
	}}
	options := batch.WithRunOptions(structout.WithHooks(hooks), structout.WithRequest(chat.Request{Instructions: "Be exact."}))
	if _, err := extract.List[row](t.Context(), &simulation{parse: tolls}, task, tollDocument(1500), inTurn, extract.WithBatchOptions(options)); err != nil || len(requests) < 3 {
		t.Fatalf("got %v after %d calls", err, len(requests))
	}
	for _, req := range requests[1:3] {
		hasBoth := strings.HasPrefix(req.Instructions, "Be exact.") && strings.HasSuffix(req.Instructions, task)
		if !hasBoth || req.Cache != chat.CacheFirstMessage || req.Messages[0].Text != requests[1].Messages[0].Text {
			t.Fatalf("got the request %v", req)
		}
	}
}

// wantAllOrGaps checks that each row is either an item or in a gap.
func wantAllOrGaps(t *testing.T, result *extract.Result[row], text string) {
	t.Helper()
	wantRows(t, result.Items, slices.DeleteFunc(truth(tolls, text), func(e entry) bool {
		return slices.ContainsFunc(result.Gaps, func(g extract.Gap) bool { return g.First <= e.Line && e.Line <= g.Last })
	}))
}

func TestBudgetAndJournal(t *testing.T) {
	text, journal := tollDocument(1500), batch.Journal(filepath.Join(t.TempDir(), "list.jsonl"))
	run := func(opts ...batch.Option) (*extract.Result[row], int, error) {
		m := &simulation{parse: tolls, faults: faults{skip: 0.02, maxReplyBytes: 5000}}
		result, err := extract.List[row](t.Context(), m, task, text, extract.MaxPieceBytes(2000), inTurn, extract.WithBatchOptions(opts...))
		return result, m.calls, err
	}
	whole, allCalls, err := run()
	if err != nil {
		t.Fatal(err)
	}
	result, firstCalls, err := run(journal, batch.TokenBudget((whole.Usage.InputTokens+whole.Usage.OutputTokens)/2))
	if !errors.Is(err, extract.ErrIncomplete) || !errors.Is(err, structout.ErrLimit) || len(result.Items) == 0 {
		t.Fatalf("got %d items and %v", len(result.Items), err)
	}
	wantAllOrGaps(t, result, text)
	for _, wantCalls := range []int{allCalls - firstCalls, 0} {
		result, calls, err := run(journal)
		if err != nil || calls != wantCalls || result.Usage != whole.Usage {
			t.Fatalf("got %v after %d calls, want %d; the usage is %v of %v", err, calls, wantCalls, result.Usage, whole.Usage)
		}
		wantRows(t, result.Items, truth(tolls, text))
	}
	if _, err := extract.List[part](t.Context(), &scripted{}, task, text, extract.WithBatchOptions(journal)); err == nil || !strings.Contains(err.Error(), "another type") {
		t.Errorf("with another type, got %v", err)
	}
}

func TestFailedRequestsLeaveGaps(t *testing.T) {
	text, outage := tollDocument(3000), &chat.ProviderError{Status: 503, Err: errors.New("down")}
	for name, fail := range map[string]func(call int32, cancel func()) error{
		"once": func(call int32, _ func()) error {
			if call == 3 {
				return outage
			}
			return nil
		},
		"always":          func(int32, func()) error { return outage },
		"always too long": func(int32, func()) error { return &chat.ProviderError{Err: chat.ErrContextLength} },
		"cancelled": func(call int32, cancel func()) error {
			if call == 7 {
				cancel()
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var calls atomic.Int32
			m := chat.Wrap(&simulation{parse: tolls}, func(ctx context.Context, req *chat.Request, next chat.Model) (*chat.Response, error) {
				if err := fail(calls.Add(1), cancel); err != nil {
					return nil, err
				}
				return next.Complete(ctx, req)
			})
			result, err := extract.List[row](ctx, m, task, text, extract.MaxPieceBytes(700))
			if !errors.Is(err, extract.ErrIncomplete) || (name != "once" && calls.Load() > 200) || (name == "once" && len(result.Items) < 2950) {
				t.Fatalf("got %d items and %v after %d calls", len(result.Items), err, calls.Load())
			}
			wantAllOrGaps(t, result, text)
		})
	}
}

func TestOnItem(t *testing.T) {
	text, enough := tollDocument(3000), errors.New("enough")
	m := &simulation{parse: tolls}
	var got []extract.Item[row]
	result, err := extract.List[row](t.Context(), m, task, text, extract.MaxPieceBytes(400), extract.OnItem(func(item extract.Item[row]) error {
		if got = append(got, item); len(got) == 20 {
			return enough
		}
		return nil
	}))
	if !errors.Is(err, enough) || m.calls > 100 || result.Gaps[0].First != got[19].Line {
		t.Fatalf("got %v and %v after %d calls", result.Gaps, err, m.calls)
	}
	wantRows(t, got, truth(tolls, text)[:20])
}

type unchecked struct {
	Name string `json:"name"`
}

func (unchecked) ValidateContext(context.Context) error { panic("no database") }

func TestFaultsOfTheProgram(t *testing.T) {
	binding, _ := structout.Bind[part]()
	for want, opt := range map[string]extract.Option{
		"WithBinding has":  extract.WithBinding(binding),
		"OnItem has":       extract.OnItem(func(extract.Item[part]) error { return nil }),
		"MaxPieceBytes is": extract.MaxPieceBytes(0),
		"Concurrency is":   extract.WithBatchOptions(batch.Concurrency(0)),
		"no database":      {},
	} {
		m := fake.NewToolCallingModel(fake.Call("list_items", list(`{"line":1,"value":{"name":"bolt"}}`)))
		if result, err := extract.List[unchecked](t.Context(), m, task, parts, opt); result.Items != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want %q", result, err, want)
		}
	}
}

// listing returns a model that gives, as a string, each line for which give returns a number.
func listing(give func(call int, line shownLine) (number int)) chat.Model {
	var calls atomic.Int32
	return chat.ModelFunc(func(_ context.Context, req *chat.Request) (*chat.Response, error) {
		call := int(calls.Add(1))
		var entries []string
		for _, line := range linesOf(req) {
			if number := give(call, line); number > 0 {
				entries = append(entries, fmt.Sprintf(`{"line":%d,"value":%q}`, number, line.text))
			}
		}
		return respond(req, list(entries...), chat.FinishStop), nil
	})
}

func TestItemInTheStartIsNotDoubled(t *testing.T) {
	m := listing(func(_ int, line shownLine) int { return line.number })
	result, err := extract.List[string](t.Context(), m, task, parts)
	if got := values(result); err != nil || got != "1:bolt 4 2:nut 5 3:washer 6" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestSkippedLineAmongManyOfItsShape(t *testing.T) {
	var log strings.Builder
	for i := range 200 {
		level := "INFO"
		if i%10 == 9 {
			level = "ERROR"
		}
		fmt.Fprintf(&log, "10:%02d:%02d %s disk %d\n", i/60, i%60, level, i)
	}
	m := listing(func(call int, line shownLine) int {
		if !line.read || !strings.Contains(line.text, "ERROR") || (call == 1 && line.number == 150) {
			return 0
		}
		return line.number
	})
	if result, err := extract.List[string](t.Context(), m, task, log.String()); err != nil || len(result.Items) != 20 {
		t.Errorf("got %d items and %v, want 20", len(result.Items), err)
	}
}

func TestWholeReplyMisnumberedOverEqualRows(t *testing.T) {
	text := "drink,price\n" + strings.Repeat("coffee,3.50\ncoffee,3.50\ncoffee,3.50\ntea,2.00\n", 30)
	read := func(shift int) string {
		result, err := extract.List[string](t.Context(), listing(func(_ int, line shownLine) int {
			if !line.read || line.number == 1 {
				return 0
			}
			return line.number + shift
		}), task, text)
		if err != nil || len(result.Items) != 120 {
			t.Errorf("off by %d: got %d items and %v, want 120", shift, len(result.Items), err)
		}
		return values(result)
	}
	if want := read(0); read(1) != want || read(-1) != want {
		t.Error("the items are not those of a reply with the right numbers")
	}
}

func TestLineWithTooFewItemsIsAGap(t *testing.T) {
	var text strings.Builder
	var entries []string
	for line := 1; line <= 10; line++ {
		fmt.Fprintf(&text, "a%d; b%d\n", line, line)
		entries = append(entries, fmt.Sprintf(`{"line":%d,"value":"a%d"}`, line, line))
		if line != 4 {
			entries = append(entries, fmt.Sprintf(`{"line":%d,"value":"b%d"}`, line, line))
		}
	}
	m := &scripted{replies: slices.Repeat([]string{list(entries...)}, 5)}
	result, err := extract.List[string](t.Context(), m, task, text.String(), inTurn)
	if !errors.Is(err, extract.ErrIncomplete) || len(result.Gaps) != 1 || result.Gaps[0].First != 4 || len(result.Items) != 19 {
		t.Errorf("got the gaps %v and %v, want line 4", result.Gaps, err)
	}
}

func TestWholeReplyMisnumberedOntoBlankLines(t *testing.T) {
	var text strings.Builder
	var entries []string
	for i := range 20 {
		// Each item shares a word with the last line of the one above it.
		fmt.Fprintf(&text, "\nguest %d ordered\n  tea\n", 100+i)
		entries = append(entries, fmt.Sprintf(`{"line":%d,"value":"guest %d tea"}`, 3*i+1, 100+i))
	}
	m := &scripted{replies: []string{list(entries...)}}
	result, err := extract.List[string](t.Context(), m, task, text.String(), inTurn)
	if err != nil || len(result.Items) != 20 {
		t.Fatalf("got %s and %v", values(result), err)
	}
	for i, item := range result.Items {
		if item.Line != 3*i+2 {
			t.Errorf("got %q at line %d, want line %d", item.Value, item.Line, 3*i+2)
		}
	}
}
