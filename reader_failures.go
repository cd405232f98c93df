package structout

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/guard"
	"github.com/structout/structout/internal/report"
)

// A failure is an error for the policy, with the re-prompt that it has by default.
type failure struct {
	err     error
	text    string
	details []ErrorDetail
}

func mistake(err error) failure { return failure{err: err, text: fixMistakes(err)} }

func misfit(name string, invalid *ValidationError, inCall bool) failure {
	f := mistake(&StructuredOutputParsingError{ToolName: name, Err: invalid, inCall: inCall})
	f.details = invalid.Errors
	return f
}

// callWasDue also tells the model what is wrong with its text, if that was
// meant as the value, so that the call is not wrong in the same way.
func callWasDue(text, name string, invalid *ValidationError) failure {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "```json") {
		return failure{err: fmt.Errorf("%w: a tool call was due, but the reply is %q", ErrNoOutput, report.Shorten(text, 80)), text: includeToolCall}
	}
	f := misfit(name, invalid, false)
	f.err, f.text = fmt.Errorf("%w: %w", ErrNoOutput, f.err), includeToolCall+"\n"+f.text
	return f
}

// badCall is the failure for calls that the provider could not read. What is
// left of them is never trusted, but it can show what was wrong.
func (r *Reader[T]) badCall(calls []chat.ToolCall) failure {
	name := r.text.Name()
	if len(calls) == 1 && calls[0].Name != "" {
		name = calls[0].Name
		if tool := r.tool(name); tool != nil {
			_, err := tool.read(calls[0].Args)
			if invalid, ok := errors.AsType[*ValidationError](err); ok {
				return misfit(name, invalid, true)
			}
		}
	}
	return mistake(&StructuredOutputParsingError{ToolName: name, Err: errors.New(unreadableCall)})
}

// reject puts f to the policy, and answers calls with the outcome. With no
// call, the re-prompt is a user message.
func (r *Reader[T]) reject(reading Reading[T], calls []chat.ToolCall, f failure) (Reading[T], error) {
	message, again, err := r.output.HandleErrors.decide(f.err)
	message = cmp.Or(message, f.text)
	reading.Answers = answerEach(calls, message, true)
	if !again {
		return reading, guard.Replace(f.err, err)
	}
	retry := RetryPrompt{Text: message, Errors: f.details}
	if len(calls) == 0 {
		reading.Answers = []chat.Message{{Role: chat.RoleUser, Text: message, IsError: true}}
	} else {
		retry.ToolName, retry.ToolCallID = calls[0].Name, calls[0].ID
	}
	reading.Again, reading.Retry = true, &ToolRetryError{Retry: retry, Err: f.err}
	return reading, nil
}
