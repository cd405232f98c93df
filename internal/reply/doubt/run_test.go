package doubt_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/schema"
	"github.com/structout/structout/strategies"
)

type (
	orderRow struct {
		SKU  string `json:"sku"`
		Qty  int    `json:"qty" validate:"min=1"`
		Note string `json:"note,omitempty"`
	}
	order struct {
		Title string         `json:"title,omitempty"`
		Year  int            `json:"year,omitempty" validate:"max=3000"`
		Rows  []orderRow     `json:"rows,omitempty"`
		Units map[string]int `json:"units,omitempty"`
	}
)

// rowsOf returns the key "rows" with the rows from first up to end. The one at wrong has no quantity.
func rowsOf(first, end, wrong int, note string) string {
	var rows []string
	for i := first; i < end; i++ {
		qty := i + 1
		if i == wrong {
			qty = 0
		}
		rows = append(rows, fmt.Sprintf(`{"sku":"K-%d","qty":%d,"note":%q}`, i, qty, note))
	}
	return `"rows":[` + strings.Join(rows, ",") + "]"
}

func orderOf(first, end, wrong int) string { return "{" + rowsOf(first, end, wrong, "steel") + "}" }

// wantLastAccepted plays the replies in each mode, and checks that the run takes all of them.
func wantLastAccepted(t *testing.T, out strategies.Auto[order], replies []string, opts ...structout.RunOption) {
	t.Helper()
	for _, profile := range []chat.Profile{{}, {NoTools: true}, {Native: true, Dialect: schema.Anthropic}} {
		var responses []chat.Response
		for _, reply := range replies {
			responses = append(responses, fake.Call("order", reply))
		}
		model := fake.NewToolCallingModel(responses...).WithProfile(profile)
		res, err := structout.Generate(t.Context(), model, out, chat.Prompt("List the order."), append(opts, structout.MaxReprompts(len(replies)))...)
		if err != nil || len(res.Attempts) != len(replies) {
			t.Errorf("%+v: %d rows and %.300v after %d of %d replies", profile, len(res.Value.Rows), err, len(res.Attempts), len(replies))
		}
	}
}

func TestOnlyTheLastReplyIsAccepted(t *testing.T) {
	bad, all, fixed := orderOf(0, 300, 17), orderOf(0, 300, -1), orderOf(17, 18, -1)
	// misspelt has 100 rows, and "notes" for "note" in all but the first few.
	misspelt := func(right int) string {
		return strings.Replace(strings.ReplaceAll(orderOf(0, 100, -1), `"note"`, `"notes"`), `"notes"`, `"note"`, right)
	}
	for name, replies := range map[string][]string{
		"the first rows":           {bad, orderOf(0, 20, -1), all},
		"no rows":                  {bad, `{"rows":[]}`, all},
		"neighbours":               {bad, orderOf(16, 19, -1), all},
		"the fixed row each time":  {bad, fixed, fixed, fixed, all},
		"a bare word":              {strings.Replace(bad, `"qty":0`, `"qty":N/A`, 1), fixed, all},
		"the rest":                 {strings.TrimSuffix(orderOf(0, 130, -1), "]}"), orderOf(130, 300, -1), all},
		"reworded rows":            {bad, "{" + rowsOf(0, 20, -1, "made of stainless steel") + "}", all},
		"all rows reworded":        {bad, "{" + rowsOf(0, 300, -1, "made of stainless steel") + "}"},
		"no rows and a new title":  {`{"title":"Kettles","year":9999,` + all[1:], `{"title":"An order","year":2020,"rows":[]}`, `{"title":"Kettles","year":2020,` + all[1:]},
		"unrelated rows":           {bad, `{"rows":[{"sku":"Pan","qty":4},{"sku":"Pot","qty":8}]}`},
		"keys that fold alike":     {`{"year":9999,"units":{"mW":1,"MW":2}}`, `{"year":2020,"units":{"mW":1,"MW":2}}`},
		"a list under another key": {`{"year":9999,"things"` + all[len(`{"rows"`):], `{"year":2020,` + rowsOf(0, 20, -1, "steel") + "}", `{"year":2020,` + all[1:]},
		"the rest, with a column that never changes": {strings.TrimSuffix(orderOf(0, 5, -1), "]}"), orderOf(5, 10, -1), orderOf(0, 10, -1)},
		"only the keys that were shown":              {misspelt(0), misspelt(50), orderOf(0, 100, -1)},
		"the same keys again":                        {misspelt(0), misspelt(0)},
		"no row was right":                           {`{"rows":[` + strings.Repeat(`["K",1],`, 50) + `["K",2]]}`, orderOf(0, 2, -1), all},
		"TeX among lines":                            {`{"title":"Light\nThe frequency \nu is high"}`, `{"title":"Light\nThe frequency \\nu is high"}`},
		"lines that look like TeX":                   {`{"title":"casa \ne il mare\nBlu"}`, `{"title":"casa \ne il mare\nBlu"}`},
		"a text that breaks off":                     {`{"rows":[{"sku":"K-0","qty":1,"note":"st`, orderOf(0, 1, -1)},
	} {
		t.Run(name, func(t *testing.T) { wantLastAccepted(t, strategies.Auto[order]{}, replies) })
	}
}

func TestAListThatIsStopped(t *testing.T) {
	all := orderOf(0, 300, -1)
	for name, replies := range map[string][]string{
		"the first row":            {orderOf(0, 300, 0), orderOf(0, 1, -1), all},
		"the first row, as meant":  {orderOf(0, 300, 0), orderOf(0, 1, -1), orderOf(0, 1, -1)},
		"all after the first row":  {orderOf(0, 300, 0), all},
		"the second row":           {orderOf(0, 300, 1), orderOf(1, 2, -1), all},
		"from the second row":      {orderOf(0, 300, 1), orderOf(1, 5, -1), all},
		"from the third row":       {orderOf(0, 300, 1), orderOf(2, 300, -1), all},
		"all after the second":     {orderOf(0, 300, 1), all},
		"up to the stop":           {orderOf(0, 300, 17), orderOf(0, 18, -1), all},
		"up to the stop, as meant": {orderOf(0, 18, 17), orderOf(0, 18, -1), orderOf(0, 18, -1)},
	} {
		t.Run(name, func(t *testing.T) { wantLastAccepted(t, strategies.Auto[order]{}, replies, structout.StopEarly()) })
	}
}

func TestRowsThatACheckWantsMergedGetThrough(t *testing.T) {
	out := strategies.Auto[order]{Check: func(_ context.Context, o order) error {
		if len(o.Rows) > 1 {
			return &structout.ModelRetry{Message: "Merge the rows of one product."}
		}
		return nil
	}}
	const merged = `{"rows":[{"sku":"tea","qty":3}]}`
	wantLastAccepted(t, out, []string{`{"rows":[{"sku":"tea","qty":1},{"sku":"tea","qty":2}]}`, merged, merged})
}

func TestAStoredTextWithNoRepromptIsRemembered(t *testing.T) {
	stored := append(chat.Prompt("List the order."), chat.Message{Role: chat.RoleAssistant, Text: orderOf(0, 30, 17)})
	fixed := fake.Text(orderOf(17, 18, -1))
	model := fake.NewToolCallingModel(fixed, fixed, fake.Text(orderOf(0, 30, -1))).WithProfile(chat.Profile{NoTools: true})
	res, err := structout.Generate(t.Context(), model, strategies.Auto[order]{}, stored)
	if err != nil || len(res.Value.Rows) != 30 {
		t.Errorf("got %d rows and %v", len(res.Value.Rows), err)
	}
}

func TestManyCallsInDoubtAreSettledInOneRound(t *testing.T) {
	save, err := structout.NewTool("save", "", func(context.Context, order) (any, error) {
		return map[string]any{"error": errors.New("the disk is full")}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	var calls chat.Response
	for i := range 25 {
		calls.Message.ToolCalls = append(calls.Message.ToolCalls, chat.ToolCall{Name: "save", Args: fmt.Sprintf(`{"title":"a","rank":%d}`, i)})
	}
	model := fake.NewToolCallingModel(calls, calls, fake.Call("order", orderOf(0, 1, -1)))
	res, err := structout.Generate(t.Context(), model, strategies.Auto[order]{}, chat.Prompt("Save them."), structout.WithTools(save))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(res.Messages, func(m chat.Message) bool { return m.Text == `{"error":"the disk is full"}` }) {
		messages, _ := json.Marshal(res.Messages)
		t.Errorf("the error's text was not sent: %s", messages)
	}
}

func TestAMapThatChangesItsForm(t *testing.T) {
	const (
		pairs  = `{"units":[{"key":"a","value":1},{"key":"b","value":"two"},{"key":"c","value":3}]}`
		object = `{"units":{"a":1,"b":"two","c":3}}`
		whole  = `{"units":{"a":1,"b":2,"c":3}}`
	)
	for first, second := range map[string]string{pairs: `{"units":{"b":2}}`, object: `{"units":[{"key":"b","value":2}]}`} {
		model := fake.NewToolCallingModel(fake.Text(first), fake.Text(second), fake.Text(whole)).WithProfile(chat.Profile{Native: true, Dialect: schema.Anthropic})
		res, err := structout.Generate(t.Context(), model, strategies.Auto[order]{}, chat.Prompt("List the units."))
		if err != nil || len(res.Value.Units) != 3 {
			t.Errorf("after %s: got %v and %v", first, res.Value.Units, err)
		}
	}
}

func TestAKeyInEachRowHidesNoOtherDoubt(t *testing.T) {
	reply := strings.ReplaceAll(orderOf(0, 300, -1), `"note"`, `"source"`)
	reply = strings.Replace(reply, `"K-250",`, `"K-250","notes":"dented",`, 1)
	reading, err := structout.ToolOutput[order]{}.Read(t.Context(), new(fake.Call("order", reply)))
	if err != nil || reading.Retry == nil || !strings.Contains(reading.Retry.Retry.Text, "rows.250.notes") {
		t.Errorf("got %+v and %v", reading.Retry, err)
	}
}

func TestAnObjectThatMayBeACall(t *testing.T) {
	type person struct {
		Name string `json:"name"`
	}
	if got, err := structout.Parse[person](`{"name":"search","input":"oak"}`); err == nil || !strings.Contains(err.Error(), "looks like a tool call") {
		t.Errorf("a call: got %+v and %v", got, err)
	}
	if got, err := structout.Parse[person](`{"name":"Ana","input":"hello"}`); err != nil || got.Name != "Ana" {
		t.Errorf("a person: got %+v and %v", got, err)
	}
}

func TestALoopThatKeepsOneReader(t *testing.T) {
	withRank := `{"rank":1,` + orderOf(0, 30, -1)[1:]
	replies := []string{orderOf(0, 30, 17), orderOf(0, 20, -1), withRank, withRank}
	for _, profile := range []chat.Profile{{}, {NoTools: true}, {Native: true}} {
		for _, appendsFirst := range []bool{false, true} {
			req := &chat.Request{Messages: chat.Prompt("List the order.")}
			reader, err := strategies.Auto[order]{}.Prepare(req, profile)
			if err != nil {
				t.Fatal(err)
			}
			for i, reply := range replies {
				resp := &chat.Response{Message: chat.Message{Role: chat.RoleAssistant, Text: reply}}
				if len(req.Tools) > 0 {
					resp.Message.Text, resp.Message.ToolCalls = "", []chat.ToolCall{{ID: fmt.Sprint(i), Name: "order", Args: reply}}
				}
				conversation := append(req.Messages, resp.Message)
				if appendsFirst {
					req.Messages = conversation
				}
				reading, err := reader.Read(t.Context(), resp)
				if isLast := i == len(replies)-1; err != nil || reading.Again == isLast {
					t.Fatalf("%+v, reply %d: Again is %t, with %d rows and %v", profile, i, reading.Again, len(reading.Value.Rows), err)
				}
				req.Messages = append(conversation, reading.Answers...)
			}
		}
	}
}

func TestAGroupThatHadNoErrorKeepsItsRows(t *testing.T) {
	groups := func(orders ...string) chat.Response { return fake.Text("[" + strings.Join(orders, ",") + "]") }
	bad, all := groups(orderOf(0, 10, -1), orderOf(10, 20, 12)), groups(orderOf(0, 10, -1), orderOf(10, 20, -1))
	for name, second := range map[string]chat.Response{
		"shortened":          groups(orderOf(0, 2, -1), orderOf(10, 20, -1)),
		"emptied":            groups(`{"rows":[]}`, orderOf(10, 20, -1)),
		"the wrong one gone": groups(orderOf(0, 10, -1)),
		"shortened, only":    groups(orderOf(0, 2, -1)),
	} {
		res, err := structout.Generate(t.Context(), fake.NewToolCallingModel(bad, second, all), strategies.Prompted[[]order]{}, chat.Prompt("List the orders."))
		if err != nil || len(res.Attempts) != 3 {
			t.Errorf("%s: got %v after %d replies", name, err, len(res.Attempts))
		}
	}
}

func TestACorrectionThatRemovesAGroupIsAskedAbout(t *testing.T) {
	bad := fake.Text("[" + orderOf(0, 20, -1) + "," + orderOf(20, 40, 22) + "]")
	remove := fake.Text(`{"corrections":[{"path":"1","remove":true}]}`)
	res, err := structout.Generate(t.Context(), fake.NewToolCallingModel(bad, remove, remove), strategies.Prompted[[]order]{}, chat.Prompt("List the orders."), structout.Corrections())
	if err != nil || len(res.Attempts) != 3 || len(res.Value) != 1 {
		t.Errorf("got %d orders and %v after %d replies", len(res.Value), err, len(res.Attempts))
	}
}

func TestAToolAllowsAnErrorBesideAQuestion(t *testing.T) {
	bad, shorter, ranked := orderOf(0, 30, 17), orderOf(0, 20, -1), `{"rank":1,`+orderOf(0, 30, -1)[1:]
	for name, c := range map[string]struct {
		calls    []string
		limit    int
		wantRows int // 0 for an error
	}{
		"an error, then a doubt": {[]string{bad, shorter, shorter}, 0, 20},
		"a doubt, then an error": {[]string{ranked, bad, orderOf(0, 30, -1)}, 0, 30},
		"two errors":             {[]string{bad, bad, shorter}, 0, 0},
		"a limit that is given":  {[]string{bad, shorter, shorter}, 1, 0},
	} {
		rows := 0
		tool, err := structout.NewTool("save", "", func(_ context.Context, o order) (string, error) { rows = len(o.Rows); return "saved", nil })
		if err != nil {
			t.Fatal(err)
		}
		tool.MaxReprompts = c.limit
		model := fake.NewToolCallingModel(fake.Call("save", c.calls[0]), fake.Call("save", c.calls[1]), fake.Call("save", c.calls[2]), fake.Text("1"))
		_, err = structout.Generate(t.Context(), model, strategies.Prompted[int]{}, chat.Prompt("Save the order."), structout.WithTools(tool))
		if rows != c.wantRows || (err != nil) != (c.wantRows == 0) {
			t.Errorf("%s: saved %d rows, with %v", name, rows, err)
		}
	}
}

func TestAnotherCallThatSucceedsDoesNotExcuseLostRows(t *testing.T) {
	const other = `{"rows":[{"sku":"something else","qty":77}]}`
	bad, fixedRow, whole := orderOf(0, 30, 17), orderOf(17, 18, -1), orderOf(0, 30, -1)
	for name, c := range map[string]struct {
		calls    []string
		wantRows []int
	}{
		"the fixed row alone":      {[]string{bad, other, fixedRow, whole}, []int{1, 30}},
		"one row after all others": {[]string{bad, whole, fixedRow}, []int{30, 1}},
	} {
		var rows []int
		tool, err := structout.NewTool("save", "", func(_ context.Context, o order) (string, error) {
			rows = append(rows, len(o.Rows))
			return "saved", nil
		})
		if err != nil {
			t.Fatal(err)
		}
		var script []chat.Response
		for _, args := range c.calls {
			script = append(script, fake.Call("save", args))
		}
		model := fake.NewToolCallingModel(append(script, fake.Text("1"))...)
		_, err = structout.Generate(t.Context(), model, strategies.Prompted[int]{}, chat.Prompt("Save the orders."), structout.WithTools(tool))
		if err != nil || !slices.Equal(rows, c.wantRows) {
			t.Errorf("%s: saved %v rows, with %v", name, rows, err)
		}
	}
}

func TestAStoredConversationThatHasLostIsError(t *testing.T) {
	for _, profile := range []chat.Profile{{}, {NoTools: true}} {
		model := fake.NewToolCallingModel(fake.Call("order", orderOf(0, 30, 17)), fake.Call("order", orderOf(17, 18, -1)), fake.Call("order", orderOf(0, 30, -1))).WithProfile(profile)
		first, _ := structout.Generate(t.Context(), model, strategies.Auto[order]{}, chat.Prompt("List the order."), structout.MaxModelCalls(1))
		for i := range first.Messages {
			first.Messages[i].IsError = false
		}
		if res, err := structout.Generate(t.Context(), model, strategies.Auto[order]{}, first.Messages); err != nil || len(res.Value.Rows) != 30 {
			t.Errorf("%+v: got %d rows and %v", profile, len(res.Value.Rows), err)
		}
	}
}

func TestContinueAfterAFailureThatIsNotReprompted(t *testing.T) {
	req := &chat.Request{Messages: chat.Prompt("List the order.")}
	reader, err := structout.ToolOutput[order]{HandleErrors: structout.Reprompt(false)}.Prepare(req, chat.Profile{})
	if err != nil {
		t.Fatal(err)
	}
	for i, reply := range []string{orderOf(0, 30, 17), orderOf(17, 18, -1), orderOf(0, 30, -1), orderOf(17, 18, -1)} {
		resp := fake.Call("order", reply)
		reading, err := reader.Read(t.Context(), &resp)
		if wantsValue := i >= 2; (err == nil) != wantsValue {
			t.Errorf("reply %d: got %d rows and %v", i, len(reading.Value.Rows), err)
		}
		reader = reader.Continue(req, &resp, reading)
	}
}
