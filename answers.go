package structout

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/guard"
	"github.com/structout/structout/internal/report"
)

// What a model is told. The words are langchain's or pydantic-ai's, where
// they have any.
const (
	includeToolCall = "Please include your response in a tool call."
	fixErrors       = "\n\nFix the errors and try again."
	unreadableCall  = "the provider could not read the tool call"
	callDenied      = "The tool call was denied."
	callPending     = "Tool not executed yet - it is waiting for a decision."
	callFailed      = "Tool failed - the run ended with an error."
	notExecuted     = "Tool not executed - the run ended with an error."
	outputNotUsed   = "Output not used - the run ended with an error."
	outputPutOff    = "Output not used as the final result - addressing tool retries from this round first."
)

func fixMistakes(err error) string { return "Error: " + err.Error() + "\n Please fix your mistakes." }

func answer(call chat.ToolCall, text string, isError bool) chat.Message {
	return chat.Message{Role: chat.RoleTool, ToolCallID: call.ID, ToolName: call.Name, Text: text, IsError: isError}
}

func answerEach(calls []chat.ToolCall, text string, isError bool) []chat.Message {
	var answers []chat.Message
	for _, call := range calls {
		answers = append(answers, answer(call, text, isError))
	}
	return answers
}

// quoteName quotes a tool's name, which may be the model's own text.
func quoteName(name string) string {
	quoted := strconv.Quote(report.Shorten(name, 128))
	return "'" + quoted[1:len(quoted)-1] + "'"
}

func unknownTool(name string, known []chat.Tool) failure {
	var names []string
	for _, tool := range known {
		names = append(names, quoteName(tool.Name))
	}
	slices.Sort(names)
	available := "No tools available."
	if len(names) > 0 {
		available = "Available tools: " + strings.Join(names, ", ")
	}
	text := "Unknown tool name: " + quoteName(name) + ". " + available
	return failure{err: &ModelRetry{Message: text}, text: text + fixErrors}
}

// toolReprompt returns what the model is sent for an ordinary tool.
func (e *ToolRetryError) toolReprompt() string {
	if len(e.Retry.Errors) == 0 {
		return e.Retry.Text + fixErrors
	}
	shown := e.Retry.Errors[:min(len(e.Retry.Errors), errorsShown)]
	listed := make([]listedError, len(shown))
	for i, detail := range shown {
		listed[i] = listError(detail)
	}
	list, _ := marshal(listed, "  ") // it holds only strings, ints and valid JSON
	text := report.Plural(e.count(), "validation error") + ":\n```json\n" + list + "\n```"
	if rest := e.count() - len(shown); rest > 0 {
		text += "\n... and " + report.Plural(rest, "more error")
	}
	return text + fixErrors
}

type listedError struct {
	Type  string `json:"type"`
	Loc   []any  `json:"loc"`
	Msg   string `json:"msg"`
	Input any    `json:"input"`
}

// listError shortens the model's text, since each error may repeat all of it.
func listError(detail ErrorDetail) listedError {
	const mostInput, mostKey = 200, 80
	listed := listedError{Type: detail.Type, Loc: append([]any{}, detail.Loc...), Msg: detail.Msg, Input: detail.Input}
	if len(detail.Input) > mostInput || !json.Valid(detail.Input) {
		listed.Input = report.Shorten(string(detail.Input), mostInput)
	}
	for i, step := range listed.Loc {
		if key, ok := step.(string); ok {
			listed.Loc[i] = report.Shorten(key, mostKey)
		}
	}
	return listed
}

// marshal returns JSON for a model, which has no use for HTML escapes.
func marshal(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := guard.Do(func() error { return encoder.Encode(value) })
	return strings.TrimSuffix(text.String(), "\n"), err
}
