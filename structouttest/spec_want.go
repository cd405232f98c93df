package structouttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/text/jsontree"
)

// The types here follow spec.schema.json. What is nil or empty is not checked,
// but a list that is there and empty is.
type (
	specWant struct {
		Mode         structout.Mode  `json:"mode"`
		OfferedTools []string        `json:"offered_tools"`
		ModelCalls   *int            `json:"model_calls"`
		Failures     []*wantedError  `json:"failures"`
		ToolRuns     []specCall      `json:"tool_runs"`
		Messages     []wantedMessage `json:"messages"`
		Output       wantedOutput    `json:"output"`
		Error        *wantedError    `json:"error"`
	}
	wantedOutput struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
	}
	wantedMessage struct {
		Call    int        `json:"call"`
		Tool    string     `json:"tool"`
		IsError bool       `json:"is_error"`
		Text    wantedText `json:"text"`
	}
	wantedError struct {
		Type   string                        `json:"type"`
		Text   wantedText                    `json:"text"`
		Errors []struct{ Path, Type string } `json:"errors"`
	}
	wantedText struct {
		whole *string
		parts struct {
			StartsWith string   `json:"starts_with"`
			Contains   []string `json:"contains"`
			EndsWith   string   `json:"ends_with"`
		}
	}
)

func (w *wantedText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &w.whole)
	}
	return json.Unmarshal(data, &w.parts)
}

// errorTypes maps the names of errors in a spec to Go errors, in the order of the
// list in spec.schema.json. A [structout.ErrorPolicy] serves as the test of whether
// an error has that type in its chain.
var errorTypes = []struct {
	name   string
	policy structout.ErrorPolicy
}{
	{"UnexpectedModelBehaviorError", structout.RepromptOn[*structout.UnexpectedModelBehaviorError]()},
	{"DirectReturnError", structout.RepromptOn[*structout.DirectReturnError]()},
	{"ToolError", structout.RepromptOn[*specToolError]()},
	{"RefusalError", structout.RepromptOn[*structout.RefusalError]()},
	{"TokenLimitError", repromptIs(structout.ErrTokenLimit)},
	{"ProviderError", structout.RepromptOn[*chat.ProviderError]()},
	{"MultipleStructuredOutputsError", structout.RepromptOn[*structout.MultipleStructuredOutputsError]()},
	{"StructuredOutputParsingError", structout.RepromptOn[*structout.StructuredOutputParsingError]()},
	{"NoOutputError", repromptIs(structout.ErrNoOutput)},
	{"ValidationError", structout.RepromptOn[*structout.ValidationError]()},
	{"ModelRetry", structout.RepromptOn[*structout.ModelRetry]()},
	{"LimitError", repromptIs(structout.ErrLimit)},
}

func repromptIs(target error) structout.ErrorPolicy {
	return func(err error) (string, bool) { return "", errors.Is(err, target) }
}

// errorTypeOf returns the first name in errorTypes that matches err, or else its Go
// type.
func errorTypeOf(err error) string {
	for _, t := range errorTypes {
		if _, is := t.policy(err); is {
			return t.name
		}
	}
	return fmt.Sprintf("%T", err)
}

// A specOutcome is all that a run of a spec did.
type specOutcome struct {
	result   structout.Result[any]
	err      error
	requests []chat.Request
	toolRuns []specCall
}

// mismatches collects the ways in which a run differs from its spec. Each starts with
// the spec's key, such as "want.model_calls".
type mismatches []string

func (ms *mismatches) addf(key, format string, args ...any) {
	*ms = append(*ms, key+": "+strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
}

func (ms *mismatches) same(key string, got, want any) {
	if got != want {
		ms.addf(key, "got %#v, want %#v", got, want)
	}
}

func (ms *mismatches) sameCount(key string, got, want int) {
	if got != want {
		ms.addf(key, "got %d of them, want %d", got, want)
	}
}

func (ms *mismatches) noDiff(key, diff string) {
	if diff != "" {
		ms.addf(key, "(-want +got)\n%s", diff)
	}
}

func (w *specWant) check(got *specOutcome) error {
	var ms mismatches
	ms.error("want.error", got.err, w.Error)
	if got.err == nil && w.Error == nil {
		ms.output(&got.result, w.Output)
	}
	if w.Mode != "" {
		ms.same("want.mode", got.result.Mode, w.Mode)
	}
	if w.OfferedTools != nil {
		ms.noDiff("want.offered_tools", diffLines(w.OfferedTools, offeredIn(got.requests)))
	}
	if w.ModelCalls != nil {
		ms.same("want.model_calls", len(got.requests), *w.ModelCalls)
	}
	eachPair(&ms, "want.failures", got.result.Attempts, w.Failures, func(key string, got structout.Attempt, want *wantedError) {
		ms.error(key, got.Err, want)
	})
	eachPair(&ms, "want.tool_runs", got.toolRuns, w.ToolRuns, func(key string, got, want specCall) {
		ms.same(key+".name", got.Name, want.Name)
		ms.json(key+".args", got.Args, want.Args)
	})
	eachPair(&ms, "want.messages", answersIn(got.result.Messages), w.Messages, ms.message)
	ms.conversation(got)
	if ms == nil {
		return nil
	}
	return errors.New(strings.Join(append(ms, conversation(got.result.Messages)), "\n"))
}

// eachPair checks that got and want have the same length, and compares their items.
// It checks nothing if want is nil.
func eachPair[G, W any](ms *mismatches, key string, got []G, want []W, compare func(key string, got G, want W)) {
	if want == nil {
		return
	}
	ms.sameCount(key, len(got), len(want))
	for i := range min(len(got), len(want)) {
		compare(fmt.Sprint(key, ".", i), got[i], want[i])
	}
}

func offeredIn(requests []chat.Request) (names []string) {
	if len(requests) > 0 {
		for _, tool := range requests[0].Tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (ms *mismatches) output(got *structout.Result[any], want wantedOutput) {
	if want.Name != "" {
		ms.same("want.output.name", got.Name, want.Name)
	}
	value, err := json.Marshal(got.Value)
	if err != nil {
		ms.addf("want.output.value", "%v", err)
		return
	}
	ms.json("want.output.value", value, want.Value)
}

func (ms *mismatches) json(key string, got, want json.RawMessage) {
	if want != nil && !jsontree.Tree(string(got)).Equal(jsontree.Tree(string(want))) {
		diff, _ := transcript.Diff(transcript.JSON(jsontree.Tree(string(want))), transcript.JSON(jsontree.Tree(string(got))))
		ms.noDiff(key, diff)
	}
}

func (ms *mismatches) error(key string, got error, want *wantedError) {
	switch {
	case got == nil && want == nil:
	case got == nil:
		ms.addf(key, "got no error, want %s", want.Type)
	case want == nil:
		ms.addf(key, "want no error, got %s: %v", errorTypeOf(got), got)
	case errorTypeOf(got) != want.Type:
		ms.addf(key+".type", "want %s, got %s: %v", want.Type, errorTypeOf(got), got)
	default:
		ms.text(key+".text", got.Error(), want.Text)
		if want.Errors != nil {
			var wanted []string
			for _, e := range want.Errors {
				wanted = append(wanted, formatError(e.Path, e.Type))
			}
			ms.noDiff(key+".errors", diffSorted(wanted, validationErrors(got)))
		}
	}
}

func (ms *mismatches) text(key, got string, want wantedText) {
	if want.whole != nil && got != *want.whole {
		// The extra line end lets a difference in the last one show.
		diff, _ := transcript.Diff(*want.whole+"\n", got+"\n")
		ms.noDiff(key, diff)
	}
	if !strings.HasPrefix(got, want.parts.StartsWith) {
		ms.addf(key, "%q does not start with %q", got, want.parts.StartsWith)
	}
	for _, part := range want.parts.Contains {
		if !strings.Contains(got, part) {
			ms.addf(key, "%q does not contain %q", got, part)
		}
	}
	if !strings.HasSuffix(got, want.parts.EndsWith) {
		ms.addf(key, "%q does not end with %q", got, want.parts.EndsWith)
	}
}

// An answer is a re-prompt or a tool's result. call is the number of the call that it
// answers, from 1, or 0 if it answers none.
type answer struct {
	chat.Message
	call int
}

func answersIn(messages []chat.Message) []answer {
	var answers []answer
	var ids []string
	for i, m := range messages {
		for _, call := range m.ToolCalls {
			ids = append(ids, call.ID)
		}
		if i > 0 && m.Role != chat.RoleAssistant {
			answers = append(answers, answer{m, slices.Index(ids, m.ToolCallID) + 1})
		}
	}
	return answers
}

func (ms *mismatches) message(key string, got answer, want wantedMessage) {
	ms.same(key+".call", got.call, want.Call)
	if want.Tool != "" {
		ms.same(key+".tool", got.ToolName, want.Tool)
	}
	ms.same(key+".is_error", got.IsError, want.IsError)
	ms.text(key+".text", got.Text, want.Text)
}

// conversation checks what every run must do: answer each call once, and send the
// whole conversation so far in each request.
func (ms *mismatches) conversation(got *specOutcome) {
	messages := got.result.Messages
	answers := map[string]int{}
	for _, m := range messages {
		answers[m.ToolCallID]++
	}
	for _, m := range messages {
		for _, call := range m.ToolCalls {
			if n := answers[call.ID]; n != 1 {
				ms.addf("the run", "the call %q to %s has %d answers", call.ID, call.Name, n)
			}
		}
	}
	for i, req := range got.requests {
		sent := len(req.Messages)
		whole := sent <= len(messages) && transcript.Messages(messages[:sent]) == transcript.Messages(req.Messages)
		// What follows a request is the reply to it, unless that was empty or an error.
		lacksAnswer := sent < len(messages) && messages[sent].Role == chat.RoleTool
		if !whole || lacksAnswer {
			ms.addf("the run", "request %d does not hold the conversation so far", i+1)
		}
	}
}
