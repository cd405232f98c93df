package structouttest

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/fake"
	"github.com/structout/structout/internal/text/jsontree"
)

type (
	WeatherReport struct {
		Temperature float64 `json:"temperature"`
		Condition   string  `json:"condition"`
	}
	ContactInfo struct {
		Name  string `json:"name"`
		Email string `json:"email"`
	}
	ProductRating struct {
		Rating  int    `json:"rating" validate:"gte=1,lte=5"`
		Comment string `json:"comment"`
	}
)

var goTypes = []SpecOption{WithType[WeatherReport](), WithType[ContactInfo](), WithType[ProductRating]()}

const scenarios = "testdata/scenarios.json"

func TestScenariosOnRawSchemas(t *testing.T) { RunSpecs(t, scenarios) }

func TestScenariosOnGoTypes(t *testing.T) { RunSpecs(t, scenarios, goTypes...) }

func TestSpecsBeyondTheScenarios(t *testing.T) { RunSpecs(t, "testdata/more_specs.json") }

func TestSpecsAgainstAnotherModel(t *testing.T) {
	var models []*fake.SchemaModel
	RunSpecs(t, "testdata/any_model.json", WithModel(func(*testing.T, []chat.Response) chat.Model {
		models = append(models, fake.NewSchemaModel(1).WithToolCalls())
		return models[len(models)-1]
	}))
	if len(models) != 1 {
		t.Fatalf("made %d models for one spec", len(models))
	}
	AssertTold(t, models[0], "You forecast the weather.", "Weather in Bergen?")
}

func writeTemp(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// runFirst returns the outcome of the first spec of a file.
func runFirst(t *testing.T, text string, opts ...SpecOption) error {
	t.Helper()
	config, files, err := loadSpecs(writeTemp(t, text), opts)
	if err != nil {
		return err
	}
	s := &files[0].Specs[0]
	return files[0].run(t.Context(), s, fake.NewToolCallingModel(s.script()...).WithProfile(s.Profile), config.types)
}

// Whatever a scenario wants is compared: a change to any one value fails it.
func TestEveryWantedValueIsCompared(t *testing.T) {
	data, err := os.ReadFile(scenarios)
	if err != nil {
		t.Fatal(err)
	}
	file := jsontree.Tree(string(data))
	specs := file.Get("specs").Items
	if len(specs) != 55 {
		t.Errorf("%d scenarios, want 55", len(specs))
	}
	tried := map[string]bool{}
	for _, s := range specs {
		file.Get("specs").Items = []*jsontree.Value{s}
		eachChange(s.Get("want"), "want", func(key string) {
			if tried[key] {
				return
			}
			tried[key] = true
			err := runFirst(t, file.JSON(), goTypes...)
			if section := strings.Join(strings.Split(key, ".")[:2], "."); err == nil || !strings.HasPrefix(err.Error(), section) {
				t.Errorf("%s, with a change to %s: got %v", s.Get("name").Text, key, err)
			}
		})
	}
	if len(tried) < 30 {
		t.Errorf("changed only %v", tried)
	}
}

// eachChange changes one value or list in v at a time, and calls try with its key.
func eachChange(v *jsontree.Value, key string, try func(key string)) {
	original := *v
	others := map[string]string{"want.mode": "prompted", "want.error.type": "RefusalError", "want.failures.type": "RefusalError"}
	switch {
	case others[key] != "":
		v.Text = others[key]
	case v.Kind == jsontree.String || v.Kind == jsontree.Number:
		v.Text += "1"
	case v.Kind == jsontree.Bool:
		v.Text = "false"
	case v.Kind == jsontree.Null:
		*v, key = *jsontree.Tree(`{"type":"ModelRetry"}`), key+".null"
	case len(v.Items) > 0 && !strings.HasSuffix(key, ".contains"):
		v.Items = v.Items[:len(v.Items)-1]
	}
	if !v.Equal(&original) {
		try(key + ".changed")
	}
	*v = original
	for _, item := range v.Items {
		eachChange(item, key, try)
	}
	for _, m := range v.Members {
		eachChange(m.Value, key+"."+m.Key, try)
	}
}

const smallFile = `{"version":1,"schemas":{"ContactInfo":{"type":"object"},"B":{"type":"array"}},"specs":[
{"name":"a","outputs":["ContactInfo"],"replies":[{"tool_calls":[{"name":"ContactInfo","args":{"n":1}}]}],"want":{"output":{"value":{"n":1.0}}}}]}`

func TestSpecFailureReadsWell(t *testing.T) {
	err := runFirst(t, strings.Replace(smallFile, `{"output":{"value":{"n":1.0}}}`, `{"model_calls":2,"messages":[{"call":1,"text":"Saved."}],"output":{"value":{"n":2}}}`, 1))
	want := `want.output.value: (-want +got)
- {"n": 2}
+ {"n": 1}
want.model_calls: got 1, want 2
want.messages.0.text: (-want +got)
- Saved.
+ Returning structured response: {"n":1}
the conversation:
  user:
    Go ahead.
  assistant calls ContactInfo [call_1]:
    {"n":1}
  answer to ContactInfo [call_1]:
    Returning structured response: {"n":1}
`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestBadSpecFiles(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"want":{`, `"want":{"model_cals":1,`, "specs.0.want.model_cals\n  Extra inputs are not permitted"},
		{`"want":{`, `"want":{"failures":[{"type":"ModelRetry","txt":""}],`, "specs.0.want.failures.0.txt\n  Extra inputs"},
		{`"want":{`, `"want":{"messages":[{"text":{"contain":["a"]}}],`, "specs.0.want.messages.0.text.contain\n  Extra inputs"},
		{`"want":{`, `"want":{"model_calls":1,"model_calls":2,`, "specs.0.want.model_calls\n  Invalid JSON: the key is given more than once"},
		{`{"output":{"value":{"n":1.0}}}`, `{}`, "specs.0.want"},
		{`"name":"a"`, `"name":"a","handle_errors":{"type":[]}`, "specs.0.handle_errors.type\n  Extra inputs"},
		{`"name":"a"`, `"name":"a","strategy":"Tool"`, "specs.0.strategy\n  Input should be 'tool'"},
		{`"name":"a"`, `"name":"a","tools":[{"name":"f"}]`, `specs.0.tools.0.name: "f" is not in "tools"`},
		{`["ContactInfo"]`, `["C"]`, `specs.0.outputs.0: "C" is not in "schemas"`},
		{`"specs":[`, `"specs":[{"name":"a","outputs":["B"],"want":{"output":{}}},`, `specs.1.name: an earlier spec is named "a" too`},
		{`"type":"object"`, `"type":"objet"`, `outputs ["ContactInfo"]: `},
		{`"version":1`, `"version":2,"new":true`, "format version 2, and this release reads up to 1"},
		{`"name":"a"`, "\"name\":\"\xe5\"", "line 2: the text is not UTF-8"},
		{`"name":"a",`, `"name":"a"`, "not JSON at line 2"},
		{`"replies":[{`, `"replies":[{},{},{},{},{`, "want.error: want no error, got UnexpectedModelBehaviorError"},
		{`{"output":{"value":{"n":1.0}}}`, `{"error":{"type":"ModelRetry"}}`, "want.error: got no error, want ModelRetry"},
	} {
		if err := runFirst(t, strings.Replace(smallFile, test.old, test.new, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s:\n got %v\nwant %s", test.new, err, test.want)
		}
	}
	if err := runFirst(t, "\ufeff"+strings.ReplaceAll(smallFile, "\n", "\r\n"), SpecOption{}); err != nil {
		t.Errorf("with a BOM and CRLF: %v", err)
	}
	edited := "\ufeff// Runs.\n" + strings.Replace(smallFile, `"name":"a",`, `/* The first. */ "name":"a","profile":{},`, 1)
	inUTF16, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(strings.TrimSuffix(edited, "}")+",}")))
	if err := runFirst(t, string(inUTF16), SpecOption{}); err != nil {
		t.Errorf("in UTF-16, with comments and a trailing comma: %v", err)
	}
	if _, _, err := loadSpecs("testdata/none*.json", nil); err == nil {
		t.Error("a pattern that matches nothing passed")
	}
}

func TestWithTypeIsNeverIgnored(t *testing.T) {
	union := strings.Replace(smallFile, `["ContactInfo"]`, `["ContactInfo","B"]`, 1)
	for want, err := range map[string]error{
		"2 validation errors for ContactInfo": runFirst(t, smallFile, WithType[ContactInfo]()),
		`is named "WeatherReport"`:            runFirst(t, smallFile, WithType[WeatherReport]()),
		"only some have a Go type":            runFirst(t, union, WithType[ContactInfo]()),
		"chan int":                            runFirst(t, smallFile, WithType[chan int]()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnOutputWithATypeNeedsNoSchema(t *testing.T) {
	const file = `{"version":1,"specs":[{"name":"a","outputs":["ProductRating"],"replies":[
{"tool_calls":[{"name":"ProductRating","args":{"rating":9,"comment":""}}]},
{"tool_calls":[{"name":"ProductRating","args":{"rating":4,"comment":""}}]}],"want":{"model_calls":2,"output":{}}}]}`
	union := strings.Replace(file, `["ProductRating"]`, `["ContactInfo","ProductRating"]`, 1)
	if err := errors.Join(runFirst(t, file, WithType[ProductRating]()), runFirst(t, union, WithType[ProductRating](), WithType[ContactInfo]())); err != nil {
		t.Error(err)
	}
	if err := runFirst(t, file); err == nil || !strings.Contains(err.Error(), "no WithType has that name") {
		t.Errorf("with neither a type nor a schema: %v", err)
	}
}

func TestSpecsCheckEveryConversation(t *testing.T) {
	call := chat.Message{Role: chat.RoleAssistant, ToolCalls: []chat.ToolCall{{ID: "a", Name: "f"}}}
	unanswered := append(chat.Prompt("Hi"), call)
	answered := append(unanswered[:2:2], chat.Message{Role: chat.RoleTool, ToolCallID: "a"})
	for want, got := range map[string]specOutcome{
		`the call "a" to f has 0 answers`: {result: structout.Result[any]{Messages: unanswered}},
		"request 1 does not hold":         {result: structout.Result[any]{Messages: answered}, requests: []chat.Request{{Messages: chat.Prompt("Ho")}}},
		"request 2 does not hold":         {result: structout.Result[any]{Messages: answered}, requests: []chat.Request{{Messages: answered[:1]}, {Messages: unanswered}}},
	} {
		if err := new(specWant).check(&got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestErrorTypesAreThoseOfTheSchema(t *testing.T) {
	var published, known []string
	for _, name := range jsontree.Tree(string(SpecSchema())).Get("$defs").Get("errorType").Get("enum").Items {
		published = append(published, name.Text)
	}
	for _, errorType := range errorTypes {
		known = append(known, errorType.name)
	}
	if diff := cmp.Diff(published, known); diff != "" {
		t.Error(diff)
	}
	if got := errorTypeOf(errors.Join(context.Canceled, &chat.ProviderError{})); got != "ProviderError" {
		t.Errorf("got %s", got)
	}
}

func TestConformanceOfTheOtherFakes(t *testing.T) {
	t.Run("faulty", func(t *testing.T) {
		RunConformance(t, func(_ *testing.T, s Scenario) chat.Model { return fake.NewFaultyModel(conformingModel(s)) })
	})
	t.Run("recorder", func(t *testing.T) {
		RunConformance(t, func(_ *testing.T, s Scenario) chat.Model { return fake.Record(conformingModel(s)) })
	})
}

func TestSpecInTheDocComment(t *testing.T) {
	source, err := os.ReadFile("spec_run.go")
	if err != nil {
		t.Fatal(err)
	}
	var text string
	for line := range strings.Lines(string(source)) {
		if code, ok := strings.CutPrefix(line, "//\t"); ok {
			text += code
		}
	}
	RunSpecs(t, writeTemp(t, text))
}
