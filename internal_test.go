package structout

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/files/origin"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/schema"
)

type (
	SnapshotBase struct {
		Notes []string `json:"notes"`
		Last  string   `json:"last"`
	}
	snapshotNode struct {
		*SnapshotBase
		Next  *snapshotNode               `json:"next,omitempty"`
		Table map[string][]*snapshotNode  `json:"table,omitempty"`
		Any   any                         `json:"any,omitempty"`
		Pair  [2]map[string]string        `json:"pair,omitzero"`
		Union []interface{ isSnapshot() } `json:"union,omitempty"`
	}
)

func (*snapshotNode) isSnapshot() {}

func TestSnapshotsAreLeftAlone(t *testing.T) {
	b, err := Bind[snapshotNode](OneOf[interface{ isSnapshot() }](&snapshotNode{}))
	if err != nil {
		t.Fatal(err)
	}
	const leaf = `"notes":["ab","c\nd"],"last":"xy"`
	const reply = `{` + leaf + `,"next":{` + leaf + `},"table":{"a":[{` + leaf + `},{` + leaf + `}],"b":[]},` +
		`"any":{"k":[1,{"z":"uv"},2]},"pair":[{"p":"qr","s":"t"},{}],"union":[{` + leaf + `}]}`
	for every := 1; every <= 5; every++ {
		p := b.Partial()
		var snapshots []snapshotNode
		var texts []string
		for i := range len(reply) {
			if err := p.Add(reply[i : i+1]); err != nil {
				t.Fatal(err)
			}
			if i%every == 0 {
				snapshots = append(snapshots, typed[snapshotNode](p.core.snapshot()))
				text, _ := json.Marshal(p.Value())
				texts = append(texts, string(text))
			}
		}
		if text, _ := json.Marshal(p.Value()); string(text) != reply {
			t.Fatalf("Value = %s\nwant    %s", text, reply)
		}
		for i, snapshot := range snapshots {
			if text, _ := json.Marshal(snapshot); string(text) != texts[i] {
				t.Fatalf("snapshot %d became %s\nfrom %s", i, text, texts[i])
			}
		}
	}
}

func TestFaultComesOnlyWhenCertain(t *testing.T) {
	type review struct {
		Stars int      `json:"stars" validate:"max=5"`
		Title string   `json:"title" validate:"max=4"`
		Tags  []string `json:"tags" validate:"max=1"`
	}
	b, err := Bind[review]()
	if err != nil {
		t.Fatal(err)
	}
	// The bar marks the first moment at which the fault is certain.
	for reply, want := range map[string]string{
		`{"stars": 9,|"title": "a"`:                     "less_than_equal",
		`{"title": "éééé!|!!`:                           "string_too_long",
		`{"tags": ["a", "|b", `:                         "too_long",
		`{"stars": 1 "|title"`:                          "json_invalid",
		`{"stars": 1}|`:                                 "missing",
		`{"Stars": 9, "stars": 1, "title": "a"`:         "",
		`Maybe {"stars": 9, "title": "a", "tags": []}`:  "",
		`{"stars": "1", "title": 'a', "x": 1, "tags":[`: "",
	} {
		p := b.Partial()
		certain := strings.Index(reply, "|")
		reply = strings.Replace(reply, "|", "", 1)
		for i := range len(reply) {
			if err := p.Add(reply[i : i+1]); err != nil {
				t.Fatal(err)
			}
			err := p.core.fault()
			if due := certain >= 0 && i+1 >= certain; (err != nil) != due || due && !strings.Contains(err.Error(), "type="+want) {
				t.Fatalf("after %s: fault = %v, want %q: %t", reply[:i+1], err, want, due)
			}
		}
	}
}

type tenantTicket struct {
	Queue string `json:"queue" rules:"min=1"`
}

func TestBindingForEachRequestFillsNoCache(t *testing.T) {
	for i := range 3 {
		b, err := Bind[tenantTicket](Enum(strconv.Itoa(i)))
		if err == nil {
			_, err = b.For(schema.OpenAI)
		}
		if err != nil {
			t.Fatal(err)
		}
		compiled.Range(func(_, c any) bool {
			if c.(*contract).Type == b.contract.Type {
				t.Error("the binding is in the cache")
			}
			return true
		})
	}
}

func TestOutlineShowsEachOptionThatShapesTheSchema(t *testing.T) {
	type ticket tenantTicket
	var outlines [][]string
	for i, opt := range []BindOption{
		{}, Enum("a"), Enum("b"), Enum("a").Describe("x"), WithTagName("rules"),
		ReadAs(func(int) (string, error) { return "", nil }), ReadAs(func(bool) (string, error) { return "", nil }),
	} {
		b, err := Bind[ticket](opt)
		if err != nil {
			t.Fatal(err)
		}
		outline := origin.Outline(b.contract)
		if slices.ContainsFunc(outlines, func(earlier []string) bool { return slices.Equal(earlier, outline) }) {
			t.Errorf("option %d leaves no trace in %q", i, outline)
		}
		outlines = append(outlines, outline)
	}
}

// wordsForAModel returns a message for each text of formatting.go, built as a run
// builds it. None of them has a word of the user's, except "Mine.".
func wordsForAModel() []chat.Message {
	const mine = "Mine."
	invalid := func(messages ...string) *ValidationError {
		e := &ValidationError{Title: "Out"}
		for _, message := range messages {
			e.Errors = append(e.Errors, ErrorDetail{Type: "t", Msg: message, Input: json.RawMessage("1")})
		}
		return e
	}
	tooMany := invalid(slices.Repeat([]string{"Bad"}, maxErrorsShown+1)...)
	ofTool := &ToolRetryError{Retry: RetryPrompt{ToolName: "tool", Errors: tooMany.Errors}}
	earlier := failure{aboutEarlier: true, rejected: &rejectedValue{}}
	failures := []string{
		includeToolCall, notExplained, callDenied, callFailed, notExecuted, outputNotUsed, outputDeferred,
		callCutShort + fixErrors, answerAndNone + fixErrors, unreadableCall + fixErrors, mine + fixErrors,
		blockedText("tool", mine),
		unknownTool("x", nil).text,
		unknownTool("x", []chat.Tool{{Name: "tool"}}).text,
		mistake(&ModelRetry{Message: mine}).text + writeWholeAnswer,
		mistake(&StructuredOutputParsingError{ToolName: "Out", Err: errDiscarded}).text,
		severalOutputs([]chat.ToolCall{{Name: "Out"}, {Name: "Out"}}, nil).text + mergeCalls,
		missingToolCall("{", "Out", tooMany).text,
		invalidOutput("Out", tooMany, true).text + confirmAnswer + notCorrectable,
		invalidOutput("Out", textError("Out", "{", endlessSpace, nil), false).text,
		invalidOutput("Out", invalid(nothingToCorrect, noSuchKey, nothingFixed), true).text + errorsToCorrect(earlier),
		ofTool.toolReprompt() + confirmAnswer + writeWholeCall,
		// A policy may send the text of an error.
		ofTool.Error(),
		missingToolCall("Hello", "Out", tooMany).err.Error(),
	}
	messages := []chat.Message{
		{Role: chat.RoleTool, ToolName: "Out", Text: outputAccepted + "{}"},
		{Role: chat.RoleTool, ToolName: wire.DeclineName, Text: declineAccepted},
		{Role: chat.RoleTool, ToolName: "tool", Text: callPending},
	}
	for _, text := range failures {
		messages = append(messages, chat.Message{Role: chat.RoleTool, ToolName: "Out", Text: text, IsError: true})
	}
	return messages
}

// A recording must not depend on our wording, so package transcript has to know all of it.
func TestTranscriptKnowsEveryWordForAModel(t *testing.T) {
	var sent strings.Builder
	for _, m := range wordsForAModel() {
		sent.WriteString(m.Text)
		if text := transcript.UsersText(m); text != "" && text != "Mine." {
			t.Errorf("%q counts as the user's text: add its wording to internal/files/transcript", text)
		}
	}
	// Package transcript's own tests cover the tools and their descriptions.
	var req chat.Request
	if _, err := (ToolOutput[SnapshotBase]{AllowDecline: true, Optional: true}).Prepare(&req, chat.Profile{}); err != nil {
		t.Fatal(err)
	}
	for _, tool := range req.Tools {
		sent.WriteString(tool.Description)
	}

	// Each phrase in the source must be in those messages, so that a new one is tested too.
	file, err := parser.ParseFile(token.NewFileSet(), "formatting.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	verbs, phrase := regexp.MustCompile(`%[a-z]`), regexp.MustCompile(`\pL \pL|\pL\.$`)
	for node := range ast.Preorder(file) {
		literal, ok := node.(*ast.BasicLit)
		if !ok || !strings.HasPrefix(literal.Value, `"`) {
			continue
		}
		text, _ := strconv.Unquote(literal.Value) // the parser has checked it
		for _, part := range verbs.Split(text, -1) {
			if phrase.MatchString(part) && !strings.Contains(sent.String(), part) {
				t.Errorf("formatting.go has %q: add a message with it to wordsForAModel", part)
			}
		}
	}
}
