package adapter

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout/chat"
)

func TestPrepareRefuses(t *testing.T) {
	hi := chat.Prompt("Hi")
	one := func(m chat.Message) chat.Request { return chat.Request{Messages: []chat.Message{m}} }
	file := func(f chat.File) chat.Request { return one(chat.Message{Role: chat.RoleUser, Files: []chat.File{f}}) }
	for want, req := range map[string]chat.Request{
		`unknown tool choice "any"`:                   {Messages: hi, ToolChoice: "any"},
		"MaxTokens -1":                                {Messages: hi, MaxTokens: -1},
		"temperature NaN":                             {Messages: hi, Temperature: new(math.NaN())},
		`tool "a": the schema is not JSON`:            {Messages: hi, Tools: []chat.Tool{{Name: "a", Schema: []byte("{")}}},
		`format "f": the schema is not a JSON object`: {Messages: hi, Format: &chat.Format{Name: "f", Schema: []byte("true")}},
		`message 0: unknown role ""`:                  one(chat.Message{Text: "Hi"}),
		"only a user message":                         one(chat.Message{Role: chat.RoleSystem, Files: []chat.File{{}}}),
		"only an assistant message":                   one(chat.Message{Role: chat.RoleUser, ToolCalls: []chat.ToolCall{{}}}),
		`no earlier call with the id "1"`:             one(chat.Message{Role: chat.RoleTool, ToolCallID: "1"}),
		"needs a MediaType":                           file(chat.File{Data: []byte("x")}),
		"either Data or a URL":                        file(chat.File{MediaType: "image/png", Data: []byte("x"), URL: "u"}),
	} {
		if _, err := Prepare(&req, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPrepareMatchesAnswersToCallsWithoutIDs(t *testing.T) {
	answer := func(name, text string) chat.Message {
		return chat.Message{Role: chat.RoleTool, ToolName: name, Text: text}
	}
	r, err := Prepare(&chat.Request{Tools: []chat.Tool{{Name: "ns.b"}}, Messages: []chat.Message{
		{Role: chat.RoleAssistant, ToolCalls: []chat.ToolCall{{Name: "a b"}, {Name: "ns.b"}, {Name: "a b"}, {}}},
		answer("ns.b", "2"), {Role: chat.RoleUser, Text: "Wait."}, answer("a b", "1"), answer("a b", "3"), answer("", "4"),
	}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, call := range r.Turns[0].ToolCalls {
		got = append(got, call.ID+" "+call.Name+" "+r.Turns[0].Answers[i].Text)
	}
	if diff := cmp.Diff([]string{"call_1 a_b 1", "call_2 ns.b 2", "call_3 a_b 3", "call_4 unknown 4"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestObjectArguments(t *testing.T) {
	for args, want := range map[string]string{
		" ":                       `{}`,
		`{"z": 9007199254740993}`: `{"z": 9007199254740993}`,
		`{"a":1`:                  `{"INVALID_JSON":"{\"a\":1"}`,
		`[1]`:                     `{"INVALID_JSON":"[1]"}`,
		`null`:                    `{"INVALID_JSON":"null"}`,
		`{"a":1e999}`:             `{"INVALID_JSON":"{\"a\":1e999}"}`,
		`{"a":1,"a":2}`:           `{"INVALID_JSON":"{\"a\":1,\"a\":2}"}`,
		"{\"a\":\"\xff\"}":        "{\"INVALID_JSON\":\"{\\\"a\\\":\\\"\ufffd\\\"}\"}",
		`{"a":"\ud83d"}`:          "{\"a\":\"\ufffd\"}",
	} {
		if got := objectArguments(args); got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}

func TestDescribedSchema(t *testing.T) {
	for description, want := range map[string]string{"": "Own.", "Own.": "Own.", "More.": `More.\n\nOwn.`} {
		r := Request{Request: &chat.Request{Format: &chat.Format{Description: description, Schema: []byte(`{"description":"Own."}`)}}}
		if got := string(r.DescribedSchema()); got != `{"description":"`+want+`"}` {
			t.Errorf("%q: got %s", description, got)
		}
	}
}

func TestReplay(t *testing.T) {
	// A saved block is {"r": …} for reasoning, "t" for text, "c" for a call or "o".
	describe := func(block JSON) (Kind, string) {
		key := block.Keys()[0]
		return map[string]Kind{"r": Reasoning, "t": Text, "c": Call}[key], block.Get(key).Text()
	}
	a, b := chat.ToolCall{ID: "1", Name: "a"}, chat.ToolCall{ID: "2", Name: "b"}
	tests := []struct {
		name, saved, text string
		calls             []chat.ToolCall
		want              string
	}{
		{"as received", `[{"r":""},{"t":"x"},{"c":"a"},{"t":"y"}]`, "xy", []chat.ToolCall{a}, `{"r":""} {"t":"x"}x {"c":"a"}1 {"t":"y"}y`},
		{"text edited", `[{"t":"x"},{"c":"a"},{"t":"y"}]`, "z", []chat.ToolCall{a}, `{"t":"x"}z! {"c":"a"}1`},
		{"text removed", `[{"t":"x"},{"c":"a"}]`, "", []chat.ToolCall{a}, `{"c":"a"}1`},
		{"text added", `[{"r":""},{"c":"a"}]`, "z", []chat.ToolCall{a}, `{"r":""} z! {"c":"a"}1`},
		{"call removed", `[{"c":"a"},{"c":"b"}]`, "", []chat.ToolCall{b}, `{"c":"b"}2`},
		{"call added", `[{"c":"a"}]`, "", []chat.ToolCall{a, b}, `{"c":"a"}1 2`},
		{"only reasoning", `[{"r":""},{"t":" "}]`, " ", nil, ``},
		{"paused on the provider's tool", `[{"o":""},{"r":""}]`, "", nil, `{"o":""}`},
		{"damaged state", `[{"r"`, "x", nil, `x!`},
		{"state of another shape", `[1,null]`, "x", nil, `x!`},
	}
	for _, tt := range tests {
		m := chat.Message{Text: tt.text, ToolCalls: tt.calls, State: map[string]json.RawMessage{"k": []byte(tt.saved)}}
		var got []string
		for _, block := range Replay(m, Saved(m, "k"), describe) {
			got = append(got, block.Saved.Compact()+block.Text+block.Call.ID+map[bool]string{true: "!"}[block.Edited])
		}
		if got := strings.Join(got, " "); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}
