package prose

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/structout/structout/internal/text/jsontree"
)

func TestAfterReasoning(t *testing.T) {
	for text, want := range map[string]string{
		" <mm:think>a < b</think> c": "c", "<think>a": "<think>a", "a</think>b": "a</think>b", "": "", "[THINK]a[/THINK]": "",
	} {
		if got := AfterReasoning(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// findAll returns the candidates of text as "JSON flag flag", with " | " between them.
func findAll(text string, want jsontree.Kind) string {
	var found []string
	f := NewFinder(text, want, testDepth)
	for event, _ := f.Next(); event != End; event, _ = f.Next() {
		if event == Discard {
			found = nil
		} else if c, ok := f.Repair(); ok {
			found = append(found, describe(c))
		}
	}
	if err := f.Err(); err != nil {
		return err.Reason
	}
	return strings.Join(found, " | ")
}

func describe(c Candidate) string {
	words := []string{c.JSON}
	if c.Err != nil {
		words[0] = "broken"
	}
	if c.LikelyProse {
		words = append(words, "prose")
	}
	if c.EmptyOrFootnote {
		words = append(words, "slight")
	}
	if c.HasPlaceholder {
		words = append(words, "placeholder")
	}
	return strings.Join(words, " ")
}

func TestFinder(t *testing.T) {
	const closedEarly = "a bracket closes the value, but more of it follows"
	for _, test := range []struct {
		name, text string
		want       jsontree.Kind
		found      string
	}{
		{"fence", "Sure!\n```json\n{a: 1}\n```", jsontree.Object, `{"a":1}`},
		{"two values", `{"a":1} or {"a":2}`, jsontree.Object, `{"a":1} | {"a":2}`},
		{"reasoning", `<mm:think>{"a":1}</mm:think>{"a":2}`, jsontree.Object, `{"a":2}`},
		{"only a closing tag", `Perhaps {"age": 35}. No.</think>{"age": 36}`, jsontree.Object, `{"age":36}`},
		{"open reasoning", `{"a":1}<think>hm`, jsontree.Object, "the reply ends inside its reasoning"},
		{"mentioned tag", `The <think> tag is empty. {"a":1}`, jsontree.Object, `{"a":1}`},
		{"draft broken off", "Maybe {\"name\": \"Ad</think>\n{\"name\": \"Ada\"}", jsontree.Object, `{"name":"Ada"}`},
		{"commented out", "// {\"a\":1}\n{\"a\":2}", jsontree.Object, `{"a":2}`},
		{"empty in a sentence", `I would return {} if there were none.`, jsontree.Object, `{} prose slight`},
		{"footnote", `Oslo is the capital [1].`, jsontree.Array, `[1] prose slight`},
		{"list in a sentence", `It lies in [0, 1]`, jsontree.Object, `[0,1] prose`},
		{"brackets in a sentence", `Use {name} for values in [0, 1).`, jsontree.Array, ``},
		{"code", "See items[0], data['a'] and the \"{\" sign.\n- [ ] buy milk", jsontree.Array, ``},
		{"apostrophe", `Hits of the ['90s]: {"count": 3}`, jsontree.Object, `{"count":3}`},
		{"glob", `I searched [/*.go] and found {"count": 3}`, jsontree.Object, `{"count":3}`},
		{"faulty answer", `{"name": "Ada", "age": 3x}`, jsontree.Object, `broken`},
		{"template", `{"age": <number>}`, jsontree.Object, `broken prose placeholder`},
		{"type name", `{"name": "Ada", "age": int}`, jsontree.Object, `broken placeholder`},
		{"inside a broken value", `{"id": 1, "name": Ada, "friend": {"name": "Bob"}}`, jsontree.Object, `broken`},
		{"fragment of a list", `[first, {"id": 2}]`, jsontree.Object, `broken`},
		{"fragment in quotes", `[first, "{"id": 2}"]`, jsontree.Object, `broken`},
		{"fragment of an object", `So {the item: {"id": 2}}`, jsontree.Object, `broken`},
		{"last member", `"item": {"id": 2}}`, jsontree.Object, `broken`},
		{"trailing member", `{"name": "Ada"}, "age": 36}`, jsontree.Object, closedEarly},
		{"trailing item", `[1, 2], 3]`, jsontree.Array, closedEarly},
		{"remark on a member", "{\"age\": 36}\n\"age\": 36 is a guess", jsontree.Object, `{"age":36}`},
		{"scalar on its line", "The total is:\n42", jsontree.Number, `42`},
		{"scalar before an end token", `42<|im_end|>`, jsontree.Number, `42`},
		{"number in a sentence", `3 cities match`, jsontree.Number, ``},
	} {
		if got := findAll(test.text, test.want); got != test.found {
			t.Errorf("%s: got %s, want %s", test.name, got, test.found)
		}
	}
}

// findLast returns a Finder that stands at the last { of text.
func findLast(text string) Finder {
	f := NewFinder(text, jsontree.Object, testDepth)
	f.pos = strings.LastIndexByte(text, '{')
	return f
}

func TestSurroundings(t *testing.T) {
	for text, want := range map[string]Surroundings{
		`<search>{}</search>`:   {Tag: "search"},
		`List<String>{}`:        {},
		`> {}`:                  {Quoted: true},
		`> **Answer:** {}`:      {},
		"query: oak\nextra: {}": {Label: "extra", Siblings: []string{"query"}},
		`Once you send the text, I will answer like this: {}`:        {Hypothetical: true},
		`Please send the text. For example, the result would be: {}`: {Hypothetical: true},
		`Here is some dummy data: {}`:                                {Hypothetical: true},
		`For example: {}`:                                            {},
		`Please send the rest. For now, the result is: {}`:           {},
		`Please provide your final answer in this format: {}`:        {},
	} {
		f := findLast(text)
		c, _ := f.Repair()
		if got := f.Surroundings(&c); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestCall(t *testing.T) {
	for name, markups := range map[string][]string{
		"": {`search(filter=`, `<parameter name="filter">`, `<tool_result>`},
		"search": {
			`[TOOL_CALLS]search[ARGS]`, `search[ARGS]`, `<function=search>`, `to=search <|constrain|>json<|message|>`,
			`to=functions.search (any text) `, `<tool_name>search</tool_name><parameters>`, `<tool_call>search(`,
			`function<｜tool▁sep｜>search `, `<｜tool▁call▁begin｜>search<｜tool▁sep｜>`, `functions.search:0 `,
			`<|tool_call_begin|>search:0<|tool_call_argument_begin|>`, `<|tool_call>call:search`, `[Tool call: search] `,
			`[Calling tool search with arguments: `, `<|python_tag|>search(`, `default_api.search(**`,
			`✿FUNCTION✿: search ✿ARGS✿: `, `>>>search `, "Action: search\nAction Input: ", `Tool: search, Arguments: `,
			`Calling the tool search with: `, `search(`, `<invoke name="search">`,
		},
		"web_search": {`I will run web_search(`, `web_search `},
	} {
		for _, markup := range markups {
			f := findLast(markup + `{"q":1}`)
			if got, ok := f.Call(); !ok || got != name {
				t.Errorf("%s: got %q, %t; want %q", markup, got, ok, name)
			}
		}
	}
	for text, want := range map[string]bool{
		`<tool_call>{"name": "get_time"}`: true, `{"name": "get_time"}`: false, `The result is ({"q":1})`: false,
	} {
		f := findLast(text)
		if _, ok := f.Call(); ok != want {
			t.Errorf("%s: got %t, want %t", text, ok, want)
		}
	}
	f := NewFinder(`[get_weather(city="Oslo")]`, jsontree.Object, testDepth)
	if name, _ := f.PythonCall(); name != "get_weather" {
		t.Errorf("got the Python call %q, want get_weather", name)
	}
}

func TestStreamFinderPicks(t *testing.T) {
	fits := func(json string) bool { return strings.Contains(json, `"a"`) }
	for text, want := range map[string]string{
		`Sure: {"a": "ha`:              `{"a":"ha`,
		`{"b":1} {"a":2`:               `{"a":`,
		`{"a":1} {"a":2}`:              `{"a":1}`,
		`{"a":1}</think>{"a":2}`:       `{"a":2}`,
		`<think>{"a":1}`:               ``,
		`I would return {} if I could`: ``,
	} {
		f := NewStreamFinder(jsontree.Object, testDepth, false, fits)
		for i := range len(text) {
			if err := f.Advance(text[:i+1]); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
		}
		if got, _ := f.JSON(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSketches(t *testing.T) {
	sketches := Sketches(`So: {a: one two, "b": [1, "x"y", {"c": 2`, testDepth)
	if len(sketches) != 1 {
		t.Fatalf("got %d sketches, want 1", len(sketches))
	}
	s := sketches[0]
	const want = `{"a":"one two","b":[1,"x\"y",{"c":2}]} [[a] [b 1]] [b 2]`
	if got := fmt.Sprintf("%s %v %v", s.Value.JSON(), s.Guesses, s.Cut); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEndsInTrailingComma(t *testing.T) {
	for text, want := range map[string]bool{
		`{"a":1,}`: true, "{\"a\": [1,\n ]\n}\n": true,
		`{"a":1},`: false, `{"a":",}"}`: false, `{"a":[1,],"b":2}`: false, `[[],[]]`: false, `}`: false, ``: false,
	} {
		if got := EndsInTrailingComma(text); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}
