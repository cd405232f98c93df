package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
)

// The Go twins of testdata/replies/schemas.json.
type (
	replyPerson struct {
		Name   string `json:"name" validate:"min=1"`
		Age    int    `json:"age" validate:"min=0,max=150"`
		Email  string `json:"email,omitempty"`
		Active *bool  `json:"active,omitempty"`
	}
	replyInvoice struct {
		ID       string `json:"id"`
		Customer struct {
			Name string `json:"name"`
			VIP  bool   `json:"vip,omitempty"`
		} `json:"customer"`
		Items []struct {
			SKU   string  `json:"sku"`
			Qty   int     `json:"qty" validate:"min=1"`
			Price float64 `json:"price"`
		} `json:"items"`
		Total float64 `json:"total"`
	}
	replyTags struct {
		Tags []string `json:"tags"`
	}
	replyClassification struct {
		Label      string  `json:"label" validate:"oneof=bug feature question"`
		Confidence float64 `json:"confidence" validate:"gte=0,lte=1"`
	}
	replySnippet struct {
		Language string `json:"language"`
		Code     string `json:"code"`
	}
	replyBin struct {
		Bin   string `json:"bin"`
		Count int    `json:"count"`
	}
	replyReading struct {
		Value *float64 `json:"value"`
		Note  *string  `json:"note"`
		OK    *bool    `json:"ok"`
	}
	replyFilters struct {
		Query    string `json:"query,omitempty"`
		Limit    int    `json:"limit,omitempty"`
		Archived *bool  `json:"archived,omitempty"`
		Range    *struct {
			Min int `json:"min,omitempty"`
			Max int `json:"max,omitempty"`
		} `json:"range,omitempty"`
	}
)

var replyTypes = map[string]binder{
	"person": typed[replyPerson], "invoice": typed[replyInvoice], "tags": typed[replyTags], "snippet": typed[replySnippet],
	"stock": typed[[]replyBin], "reading": typed[replyReading], "filters": typed[replyFilters],
	"classification": func(t testing.TB, opts ...structout.BindOption) reader {
		return typed[replyClassification](t, append(opts, structout.ForbidExtra())...)
	},
}

func loadSchemas(t testing.TB, file string) (schemas map[string]json.RawMessage) {
	t.Helper()
	data, err := os.ReadFile("testdata/replies/" + file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &schemas); err != nil {
		t.Fatal(err)
	}
	return schemas
}

// replyReaders returns each schema's readers: by its Go type, and raw.
func replyReaders(t testing.TB, opts ...structout.BindOption) map[string]map[string]reader {
	t.Helper()
	readers := map[string]map[string]reader{}
	for name, doc := range loadSchemas(t, "schemas.json") {
		b, err := structout.BindSchema[any](doc, opts...)
		readers[name] = map[string]reader{"type": replyTypes[name](t, opts...), "raw": erase(t, b, err)}
	}
	return readers
}

type replyCase struct {
	ID, Schema, Reply, Reject string
	Want                      json.RawMessage
	Repaired                  bool
}

func replyCases(t testing.TB) []replyCase {
	return loadLines[replyCase](t, "testdata/replies/cases.jsonl", 132)
}

// rejection names the kind of a refusal as the cases do.
func rejection(err error) string {
	invalid, ok := errors.AsType[*structout.ValidationError](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case errors.Is(err, structout.ErrTruncated):
		return "truncated"
	case errors.Is(err, structout.ErrAmbiguous):
		return "ambiguous"
	case errors.Is(err, structout.ErrNoJSON):
		return "no_json"
	case errors.Is(err, structout.ErrLimit):
		return "limit"
	case invalid.Errors[0].Type == "json_invalid":
		return "syntax"
	}
	return "invalid"
}

func (c replyCase) run(t *testing.T, readers map[string]reader) {
	for how, r := range readers {
		t.Run(c.ID+"/"+how, func(t *testing.T) {
			got, repairs, err := r.inspect(c.Reply)
			if c.Reject != "" {
				if rejection(err) != c.Reject {
					t.Errorf("%q: got %+v, %v; want a refusal as %s", c.Reply, got, err, c.Reject)
				}
				return
			}
			if err != nil {
				t.Fatalf("%q: %v", c.Reply, err)
			}
			wantJSON(t, got, string(c.Want))
			if (len(repairs) > 0) != c.Repaired {
				t.Errorf("%q: repairs = %v, want some: %t", c.Reply, repairs, c.Repaired)
			}
		})
	}
}

func TestReplyCases(t *testing.T) {
	readers := replyReaders(t)
	for _, c := range replyCases(t) {
		c.run(t, readers[c.Schema])
	}
}

// moreReplies holds an id, a schema, a reply, and the value or the kind of refusal.
var moreReplies = [][4]string{
	{"key in the wrong case", "person", `{"Name": "Ada", "AGE": 3}`, `{"name":"Ada","age":3}`},
	{"wrong case twice, unequal", "person", `{"name": "Ada", "Age": 3, "AGE": 4}`, "refused"},
	{"enum in the wrong case", "classification", `{"label": "Bug", "confidence": 1}`, `{"label":"bug","confidence":1}`},
	{"null for an optional field", "person", `{"name": "Ada", "age": 3, "email": null}`, `{"name":"Ada","age":3}`},
	{"null and a value for one key", "person", `{"name": "Ada", "age": 3, "email": null, "email": "a"}`, "ambiguous"},
	{"null for a required field", "person", `{"name": "Ada", "age": null}`, "invalid"},
	{"hash comment", "tags", "{\"tags\": [ # none yet\n]}", `{"tags":[]}`},
	{"escaped apostrophe", "tags", `{"tags": ["it\'s"]}`, `{"tags":["it's"]}`},
	{"word boundary before an escaped apostrophe", "tags", `{"tags": ["cat\b\'"]}`, `{"tags":["cat\\b'"]}`},
	{"command in a formula, then a raw line break", "tags", "{\"tags\": [\"$a \\text\nX b$\"]}", "syntax"},
	{"raw line break in a formula, then a command", "tags", "{\"tags\": [\"$a\nX \\text b$\"]}", "syntax"},
	{"other invalid escape", "tags", `{"tags": ["\d+"]}`, `{"tags":["\\d+"]}`},
	{"lone surrogate", "tags", `{"tags": ["\ud83d"]}`, "syntax"},
	{"invalid UTF-8", "tags", "{\"tags\": [\"\xff\"]}", "syntax"},
	{"surplus brackets", "tags", `{"tags": ["a"]}]}`, `{"tags":["a"]}`},
	{"surplus bracket, then members", "person", `{"name": "Ada", "age": 3}, "email": "a"}`, "syntax"},
	{"surplus bracket, then members, no comma", "person", `{"name": "Ada", "age": 3} "email": "a"}`, "syntax"},
	{"surplus bracket, then bare keys", "filters", `{range: {min: 1}}, query: "a"}`, "syntax"},
	{"surplus bracket, then items", "stock", `[{"bin": "a", "count": 1}], {"bin": "b", "count": 2}]`, "syntax"},
	{"early bracket, then a comment and members", "person", "{\"name\": \"Ada\", \"age\": 3}, // c\n\"email\": \"a\"}", "syntax"},
	{"early brackets, then members with no end", "person", `{"name": "Ada", "age": 3}}, "email": "a"`, "syntax"},
	{"early bracket, then a bare key with no end", "person", `{"name": "Ada", "age": 3}, email: "a"`, "syntax"},
	{"early bracket, then a cut-off key", "person", `{"name": "Ada", "age": 3}, "ema`, "syntax"},
	{"early bracket after a brace in prose", "person", `Fill {slots. {"name": "Ada", "age": 3}, "email": "a"}`, "syntax"},
	{"early bracket, then a curly key", "filters", `{“query”: “x”}, “limit”: 5}`, "syntax"},
	{"early bracket, then a member on its own line", "filters", "{\"query\": \"x\"}\n\"limit\": 5", "syntax"},
	{"remarks on the keys after a fit", "filters", "{\"limit\": 5}\n\"limit\": 5 is the default, note: none", `{"limit":5}`},
	{"quoted brackets in prose", "tags", "Use \"{\" or '[' here. {\"tags\": []} It starts with \"{\".", `{"tags":[]}`},
	{"apostrophe and glob in brackets", "tags", `In the ['90s] and [/*.go]: {"tags": []}`, `{"tags":[]}`},
	{"tags spoken of", "tags", `No <think> tags: {"tags": []} I saw a </think> tag.`, `{"tags":[]}`},
	{"closing tag in code marks inside reasoning", "tags", "<think>end with `</think>`, so {\"tags\": []} but", "truncated"},
	{"reasoning that ends in code", "tags", "<think>use `tags`</think>```json\n{\"tags\": []}\n```", `{"tags":[]}`},
	{"a fit, then one key with two values", "tags", `{"tags": []} {"tags": ["a"], "tags": ["b"]}`, "ambiguous"},
	{"a fit, then a broken value with an extra key", "tags", `{"tags": []} Fix: {"id": 7, "tags": ["a" "b"]}`, "ambiguous"},
	{"deep under extra keys", "filters", `{"a": [{"b": {"query": "x"}}]}`, "invalid"},
	{"in a string under an extra key", "filters", `{"a": "{\"query\": \"x\"}"}`, "invalid"},
	{"hash comment first, ended by a return", "tags", "{# c\r\"tags\": []}", `{"tags":[]}`},
	{"missing comma", "person", `{"name": "Ada" "age": 3}`, "syntax"},
	{"missing opener", "person", `"name": "Teo", "guardian": {"name": "Mab", "age": 54}}`, "syntax"},
	{"bare word", "person", `{"name": Ada, "age": 3}`, "syntax"},
	{"number for a string", "person", `{"name": 7, "age": 3}`, "invalid"},
	{"quoted null", "reading", `{"value": "null", "note": null, "ok": null}`, "invalid"},
	{"one item for a list", "stock", `{"bin": "a", "count": 1}`, "invalid"},
	{"a list of one", "person", `[{"name": "Ada", "age": 3}]`, `{"name":"Ada","age":3}`},
	{"a list of two", "person", `[{"name": "Ada", "age": 3}, {"name": "Bo", "age": 4}]`, "invalid"},
	{"under an extra key", "person", `{"person": {"name": "Ada", "age": 3}}`, "invalid"},
	{"under an extra key, all optional", "filters", `{"filters": {"query": "oak"}}`, "invalid"},
	{"values under properties", "filters", `{"properties": {"query": "oak"}}`, `{"query":"oak"}`},
	{"under one of two extra keys", "filters", `{"status": "ok", "data": {"query": "oak"}}`, "invalid"},
	{"a fit, then a code sample", "tags", `{"tags": []} Call it as f({retries: 3, log: console.log}).`, `{"tags":[]}`},
	{"a fit, then a cut-off value", "person", `{"name": "Ada", "age": 3} No: {"name": "Ada", "age": 4`, "truncated"},
	{"a fit, then a broken value", "person", `{"name": "Ada", "age": 3} No: {"name": "Ada" "age": 4}`, "ambiguous"},
	{"a fit, then cut-off reasoning", "person", `{"name": "Ada", "age": 3} <think>wait`, "truncated"},
	{"a broken value, then another", "person", `{"name": "Ada" "age": 4} Sorry: {"name": "Ada", "age": 3}`, "ambiguous"},
	{"a broken value, then a fit", "person", "{\"name\": \"Ada\" \"age\": 3}\nSorry: {\"name\": \"Ada\", \"age\": 3}", `{"name":"Ada","age":3}`},
	{"a broken fence, then a fit", "tags", "```json\n{\"tags\": [\"a\",\n```\nAgain:\n```json\n{\"tags\": [\"a\"]}\n```", `{"tags":["a"]}`},
	{"template before", "person", `Use {"name": <text>, "age": <n>}: {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"template after", "person", `{"name": "Ada", "age": 3} follows {"name": "...", ...}.`, `{"name":"Ada","age":3}`},
	{"doubled braces", "person", `{{"name": "Ada", "age": 3}}`, `{"name":"Ada","age":3}`},
	{"unclosed brace in prose", "person", `Start with { and go: {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"half-open range in prose", "stock", `Counts in [0, 9): [{"bin": "a", "count": 1}]`, `[{"bin":"a","count":1}]`},
	{"link and ticket in prose", "person", `See [docs](x) and [#12]: {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"checkbox in prose", "stock", "- [ ] count the bins", "no_json"},
	{"only empty braces in a sentence", "filters", "I cannot fill {} from that.", "no_json"},
	{"empty brackets in a sentence, then a fit", "stock", `Not [], but: [{"bin": "a", "count": 1}]`, `[{"bin":"a","count":1}]`},
	{"an empty list after a colon", "stock", "Nothing is left: []", `[]`},
	{"only a citation", "person", "I cannot tell, see [1].", "no_json"},
	{"prose that starts with a quote", "person", `"Ada" it is: {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"prose that starts with a number", "person", `1. The record: {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"quoted without escapes", "person", `"{"name": "Ada", "age": 3}"`, `{"name":"Ada","age":3}`},
	{"stringified in prose", "person", `Here: "{\"name\": \"Ada\", \"age\": 3}" as asked.`, `{"name":"Ada","age":3}`},
	{"stringified with a repeated key", "person", `"{\"name\": \"Ada\", \"age\": 3, \"age\": 4}"`, "ambiguous"},
	{"piece of a broken list", "person", `[oops, {"name": "Ada", "age": 3}]`, "syntax"},
	{"piece of a broken list that is cut off", "person", `["\x41", {"name": "Ada", "age": 3}`, "syntax"},
	{"in a string of a broken list", "person", `["a", "\x41", "see {'name': 'Ada', 'age': 3}`, "syntax"},
	{"in a string of a list that lacks a comma", "person", `["a" b, "{'name': 'Ada', 'age': 3}"]`, "syntax"},
	{"after a broken list", "person", `["\x41"] {"name": "Ada", "age": 3}`, `{"name":"Ada","age":3}`},
	{"piece after a broken key", "person", `[{"\x41": 1}, {"name": "Ada", "age": 3}`, "syntax"},
	{"piece of a broken object", "person", `{first name: "Teo", guardian: {"name": "Mab", "age": 54}}`, "syntax"},
	{"piece after stray quotes", "person", `{"name": "a "b} c", "guardian": {"name": "Mab", "age": 54}}`, "syntax"},
	{"commented-out draft", "person", "// {\"name\": \"Bo\", \"age\": 1}\n{\"name\": \"Ada\", \"age\": 3}", `{"name":"Ada","age":3}`},
	{"other reasoning tags", "tags", `<Thinking>{"tags": ["a"]}</Thinking>[THINK]{"tags": ["b"]}[/THINK]{"tags": []}`, `{"tags":[]}`},
	{"a draft between triangles", "tags", `So — ◁think▷{"tags": ["a"]}◁/think▷ I cannot say.`, "no_json"},
	{"a draft in special tokens", "tags", `<|START_THINKING|>{"tags": ["a"]}<|END_THINKING|><|START_RESPONSE|>{"tags": []}<|END_RESPONSE|>`, `{"tags":[]}`},
	{"a draft in a thought channel", "tags", "<|channel>thought\n{\"tags\": [\"a\"]}<channel|>{\"tags\": []}", `{"tags":[]}`},
	{"a draft in an analysis channel", "tags", `<|channel|>analysis<|message|>{"tags": ["a"]}<|end|><|channel|>final<|message|>{"tags": []}`, `{"tags":[]}`},
	{"a cut-off analysis channel", "tags", `<|channel|>analysis<|message|>{"tags": ["a"]}`, "truncated"},
	{"the end of a turn closes no reasoning", "tags", `{"tags": []}<|end|>`, `{"tags":[]}`},
	{"open string before a closing tag", "tags", "so {\"tags\": [\"a</think>\n{\"tags\": []}", `{"tags":[]}`},
	{"broken draft before a closing tag", "tags", `so {"tags": [ and on</think>{"tags": []}`, `{"tags":[]}`},
	{"tag named in code marks", "tags", "{\"tags\": []} I used no `<think>` tag.", `{"tags":[]}`},
	{"same answer, other spelling", "person", `{"name": "Ada", "age": 3} or {'age': 3.0, 'name': 'Ada'}`, `{"name":"Ada","age":3}`},
	{"curly string that lost its end", "tags", `{"tags": [“a", “b”]}`, "syntax"},
	{"repeated unknown key", "person", `{"name": "Ada", "age": 3, "x": 1, "x": 2}`, "ambiguous"},
	{"repeated object, merged by others", "filters", `{"range": {"min": 1}, "range": {"max": 2}}`, "ambiguous"},
	{"cut off in a comment", "tags", `{"tags": [] /* and`, "truncated"},
	{"cut off in a literal", "reading", `{"value": nu`, "truncated"},
}

func TestMoreReplies(t *testing.T) {
	readers := replyReaders(t)
	for _, row := range moreReplies {
		c := replyCase{ID: row[0], Schema: row[1], Reply: row[2], Reject: row[3], Repaired: true}
		if json.Valid([]byte(row[3])) {
			c.Want, c.Reject = json.RawMessage(row[3]), ""
		}
		if c.Reject != "refused" {
			c.run(t, readers[c.Schema])
			continue
		}
		for how, r := range readers[c.Schema] {
			if got, _, err := r.inspect(c.Reply); err == nil {
				t.Errorf("%s/%s: got %+v, want an error", c.ID, how, got)
			}
		}
	}
}

func TestNoRepairAndStrictRefuseEveryRepairOfTheText(t *testing.T) {
	for name, mode := range map[string]structout.BindOption{"NoRepair": structout.NoRepair(), "Strict": structout.Strict()} {
		readers := replyReaders(t, mode)
		for _, c := range replyCases(t) {
			kind, _, _ := strings.Cut(c.ID, "/")
			if !c.Repaired || kind == "duplicate_key" || kind == "coerce" && name == "NoRepair" {
				continue
			}
			for how, r := range readers[c.Schema] {
				if got, _, err := r.inspect(c.Reply); err == nil {
					t.Errorf("%s, %s/%s: got %+v, want an error", name, c.ID, how, got)
				}
			}
		}
	}
}

func TestInspectPlacesEachRepair(t *testing.T) {
	reply := "Hi é\n```json\n{'name': \"Ada\", // ok\n Age: \"3\", \"email\": None,}\n```"
	_, repairs, err := typed[replyPerson](t).inspect(reply)
	if err != nil {
		t.Fatal(err)
	}
	want := "[prose at line 1 column 1 fence at line 2 column 1 single_quote at line 3 column 2 comment at line 3 column 17 " +
		"unquoted_key at line 4 column 2 python_literal at line 4 column 21 trailing_comma at line 4 column 25 " +
		"key_case at Age coerce at Age null_as_absent at email]"
	if diff := cmp.Diff(want, fmt.Sprint(repairs)); diff != "" {
		t.Error(diff)
	}
}

func TestSyntaxErrorSaysWhereAndWhat(t *testing.T) {
	_, err := structout.Parse[replyPerson]("Here:\n{\"name\": \"Åda\" \"age\": 3}")
	want := "Invalid JSON: expected `,` or `}` at line 2 column 16, near `re:⏎" + `{"name": "Åda" "age": 3}` + "`"
	if invalid, ok := errors.AsType[*structout.ValidationError](err); !ok || invalid.Errors[0].Msg != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestSlightRoots(t *testing.T) {
	number, text, list := typed[int](t), typed[string](t), typed[[]int](t)
	for _, c := range []struct {
		r           reader
		reply, want string
	}{
		{number, " 42\n", "42"},
		{number, "```json\n42\n```", "42"},
		{number, "<think>41?</think>42", "42"},
		{number, "<answer>42</answer>", "42"},
		{number, "The answer is:\n42\nSee above.", "42"},
		{number, `"42"`, "42"},
		{number, "It is 42, I think.", "no_json"},
		{number, "42 apples", "no_json"},
		{number, "1,234", "no_json"},
		{number, "41\n42", "ambiguous"},
		{text, `"a {\"b\": 1} <think>"`, `"a {\"b\": 1} <think>"`},
		{text, `"{\"b\": 1}"`, `"{\"b\": 1}"`},
		{text, `'hello'`, `"hello"`},
		{text, `"hel`, "truncated"},
		{list, "As shown in [1], I cannot tell.", "no_json"},
		{list, "Either [1] or [2, 3].", "ambiguous"},
		{list, "The list: [1]", "[1]"},
		{list, "They are [1, 2].", "[1,2]"},
		{text, `hello`, "no_json"},
	} {
		got, _, err := c.r.inspect(c.reply)
		if err == nil && json.Valid([]byte(c.want)) {
			wantJSON(t, got, c.want)
		} else if rejection(err) != c.want {
			t.Errorf("%q: got %v, %v; want %s", c.reply, got, err, c.want)
		}
	}
}
