package structout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/dialect/wire"
	"github.com/structout/structout/internal/reply/correction"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/finish"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// This file has every word that the root sends to a model. The messages of single
// errors are in package report, the prompt for a schema in package wire, and the
// request for corrections in package correction.
//
// Users' recordings hold these words, and package transcript must tell them from
// the user's own. TestTranscriptKnowsEveryWordForAModel fails until it does.

// The description of an output's tool, and the answers to a call that succeeds.
const (
	defaultOutputDescription = "The final response which ends this conversation"
	outputAccepted           = "Returning structured response: "
	declineAccepted          = "Declined."
)

// The re-prompts, and the answers to calls that fail or do not run. The words are
// langchain's or pydantic-ai's, where they have any.
const (
	includeToolCall = "Please include your response in a tool call."
	fixErrors       = "\n\nFix the errors and try again."
	fixYourMistakes = "\n Please fix your mistakes."
	unreadableCall  = "the provider could not read the tool call"
	callCutShort    = "The reply ended early, so its calls were not run."
	answerAndNone   = "The reply gives an answer and also says that there is none. Give only one of the two."
	notExplained    = "Not executed."
	callDenied      = "The tool call was denied."
	callPending     = "Tool not executed yet - it is waiting for a decision."
	callFailed      = "Tool failed - the run ended with an error."
	notExecuted     = "Tool not executed - the run ended with an error."
	outputNotUsed   = "Output not used - the run ended with an error."
	outputDeferred  = "Output not used as the final result - addressing tool retries from this round first."
)

// Advice on how to answer, which follows a re-prompt.
const (
	writeWholeAnswer = "\nWrite the whole answer again, including every part that had no error."
	writeWholeCall   = "\nMake the whole call again, including every part that had no error."
	mergeCalls       = "\nWrite the whole answer again in one call, including the items of all these calls."
	notCorrectable   = "\nWrite the whole answer again, since " + unreadableCall + "."
	confirmAnswer    = "\nIf what you sent is right as it stands, send it again unchanged."
)

// The messages of the errors that the root itself finds in a reply.
const (
	invalidJSON      = "Invalid JSON: "
	endlessSpace     = "the reply falls into endless white space before its JSON value ends"
	nothingToCorrect = "There is no answer to correct; give the whole answer"
	noSuchKey        = "the schema has no such key"
	nothingFixed     = "none of them mends an error"
)

// The non-answers, which spare a model from inventing a value. AllowDecline offers
// the first, and Optional the second.
type (
	declined struct {
		Reason string `json:"reason" jsonschema:"description=Why no faithful answer can be given"`
	}
	absent struct{}
)

var (
	bindDeclined = sync.OnceValues(func() (*binding, error) {
		b, err := Bind[declined](WithName(wire.DeclineName),
			WithDescription("Use this when you cannot give a faithful answer. Never invent data to fill the schema."))
		return b.untyped(), err
	})
	bindAbsent = sync.OnceValues(func() (*binding, error) {
		b, err := Bind[absent](WithName(wire.AbsentName), WithDescription("Use this when there is nothing to report."))
		return b.untyped(), err
	})
)

var errDiscarded = fmt.Errorf("the provider could not make the reply fit its schema (%s)", finish.Discard)

// maxErrorsShown is how many errors a text lists; it counts the rest.
const maxErrorsShown = 20

// Error returns pydantic's text: "2 validation errors for Weather", and then the
// place and the message of each.
func (e *ValidationError) Error() string {
	var text strings.Builder
	text.WriteString(report.Plural(e.count(), "validation error") + " for " + e.Title)
	writeDetails(&text, e.Errors, e.count(), pydanticStyle)
	return text.String()
}

// Error returns the text that pydantic-ai has for this error: the list of errors if
// there are any, and otherwise the re-prompt's text.
func (e *ToolRetryError) Error() string {
	if len(e.Retry.Errors) == 0 {
		return e.Retry.Text
	}
	var text strings.Builder
	text.WriteString(report.Plural(e.count(), "validation error"))
	if e.Retry.ToolName != "" {
		text.WriteString(" for " + quoteName(e.Retry.ToolName))
	}
	writeDetails(&text, e.Retry.Errors, e.count(), retryStyle)
	return text.String()
}

// Error returns the text that langchain has for this error.
func (e *StructuredOutputParsingError) Error() string {
	return fmt.Sprintf("Failed to parse structured output for tool %s: %v.", quoteName(e.ToolName), e.Err)
}

// Error returns the text that langchain has for this error.
func (e *MultipleStructuredOutputsError) Error() string {
	names := report.Shorten(strings.Join(e.ToolNames, ", "), 1000)
	return "Model incorrectly returned multiple structured responses (" + names + ") when only one is expected."
}

// detailStyle picks between the two ways in which Python prints error details.
type detailStyle int

const (
	pydanticStyle detailStyle = iota // as pydantic's ValidationError
	retryStyle                       // as pydantic-ai's ToolRetryError
)

// writeDetails lists the first of total errors. Each starts with a newline.
func writeDetails(text *strings.Builder, details []ErrorDetail, total int, style detailStyle) {
	shown := details[:min(len(details), maxErrorsShown)]
	for _, detail := range shown {
		if len(detail.Loc) > 0 {
			text.WriteString("\n" + report.FormatLoc(detail.Loc))
		} else if style == retryStyle {
			text.WriteString("\n__root__")
		}
		input := "null"
		if len(detail.Input) > 0 {
			input = string(detail.Input)
		}
		fmt.Fprintf(text, "\n  %s [type=%s, input_value=%s", detail.Msg, detail.Type, report.Repr(input))
		if style == pydanticStyle {
			text.WriteString(", input_type=" + report.TypeName(input))
		}
		text.WriteByte(']')
	}
	if total > len(shown) {
		text.WriteString("\n... and " + report.Plural(total-len(shown), "more error"))
	}
}

// toolReprompt returns what the model is sent for an ordinary tool.
func (e *ToolRetryError) toolReprompt() string {
	if len(e.Retry.Errors) == 0 {
		return e.Retry.Text + fixErrors
	}
	shown := e.Retry.Errors[:min(len(e.Retry.Errors), maxErrorsShown)]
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

// A listedError is an ErrorDetail as the re-prompt for a tool shows it.
type listedError struct {
	Type  string `json:"type"`
	Loc   []any  `json:"loc"`
	Msg   string `json:"msg"`
	Input any    `json:"input"`
}

// listError returns detail with its input and keys shortened, since each error may
// repeat all of the model's text.
func listError(detail ErrorDetail) listedError {
	const maxInput, maxKey = 200, 80
	listed := listedError{Type: detail.Type, Loc: append([]any{}, detail.Loc...), Msg: detail.Msg, Input: detail.Input}
	if len(detail.Input) > maxInput || !json.Valid(detail.Input) {
		listed.Input = report.Shorten(string(detail.Input), maxInput)
	}
	for i, step := range listed.Loc {
		if key, ok := step.(string); ok {
			listed.Loc[i] = report.Shorten(key, maxKey)
		}
	}
	return listed
}

// A failure is an error to put to the output's policy, with the default re-prompt
// for it.
type failure struct {
	err     error
	text    string
	details []ErrorDetail
	// rejected is the value that corrections could fix, if there is one.
	rejected *rejectedValue
	// aboutEarlier says that rejected is an earlier value, not the one in this reply.
	aboutEarlier bool
	// advice follows the text, unless corrections are asked for.
	advice string
}

// mistake returns the failure whose re-prompt quotes err.
func mistake(err error) failure { return failure{err: err, text: fixMistakes(err)} }

func fixMistakes(err error) string { return "Error: " + err.Error() + fixYourMistakes }

// invalidOutput returns the failure for an output that does not fit. inCall says
// that the output was a call's arguments, not the reply's text.
func invalidOutput(name string, invalid *ValidationError, inCall bool) failure {
	f := mistake(&StructuredOutputParsingError{ToolName: name, Err: invalid, inCall: inCall})
	f.details = invalid.Errors
	return f
}

// severalOutputs returns the failure for a reply that has more than one call to an
// output. answers are the values of those calls.
func severalOutputs(calls []chat.ToolCall, answers []doubt.Answer) failure {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Name
	}
	f := mistake(&MultipleStructuredOutputsError{ToolNames: names})
	if len(answers) > 1 && doubt.MayShrink(answers...) {
		f.advice = mergeCalls
	}
	return f
}

// doubtfulOutput returns the failure for an output that fits but is in doubt. It
// asks for the whole answer, because a model that is held to the format of
// corrections could not confirm a value by repeating it. The exception is a doubt
// about what corrections have removed, which further corrections may answer.
func doubtfulOutput(h *history, got *parsed, review doubt.Review, inCall bool) failure {
	name := cmp.Or(got.name, wire.AbsentName)
	f := invalidOutput(name, issuesError(name, got.source.text, review.Doubts...), inCall)
	if !review.Firm {
		f.text += confirmAnswer
	}
	f.advice = writeWholeAnswer
	if got.applied != nil && review.Lost {
		f.rejected, f.aboutEarlier = h.rejected, true
	}
	return f
}

// uselessCorrections returns the failure for corrections that fixed none of the
// errors.
func uselessCorrections(h *history, got *parsed, inCall bool) failure {
	issue := report.Issue{Problem: correction.Refusal(nothingFixed), Input: jsontree.Quote(got.text())}
	f := invalidOutput(correction.Name, issuesError(correction.Name, got.text(), issue), inCall)
	f.rejected, f.aboutEarlier, f.advice = h.rejected, true, writeWholeAnswer
	return f
}

// missingToolCall returns the failure for a reply of text that does not fit, where a
// tool call was expected. If the text was meant as the value, the re-prompt also
// lists its errors, so that the call does not repeat them.
func missingToolCall(text, name string, invalid *ValidationError) failure {
	text = strings.TrimSpace(text)
	isCall := len(invalid.Errors) > 0 && invalid.Errors[0].Type == wire.CallAsText
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "```json") && !isCall {
		return failure{err: fmt.Errorf("%w: a tool call was due, but the reply is %q", ErrNoOutput, report.Shorten(text, 80)), text: includeToolCall}
	}
	f := invalidOutput(name, invalid, false)
	f.err, f.text = fmt.Errorf("%w: %w", ErrNoOutput, f.err), includeToolCall+"\n"+f.text
	return f
}

// errorsToCorrect lists the errors of f's rejected value that f's text does not
// show, so that the model can correct all of them at once.
func errorsToCorrect(f failure) string {
	var text strings.Builder
	if f.aboutEarlier {
		text.WriteString("\nYour earlier answer still stands, with all its items and these errors:")
		for _, issue := range f.rejected.Issues {
			text.WriteString("\n" + report.FormatLoc(issue.Loc) + ": " + issue.Msg)
		}
	} else {
		for _, detail := range f.details[min(len(f.details), maxErrorsShown):min(len(f.details), correction.MaxErrors)] {
			text.WriteString("\n" + detail.Path() + ": " + detail.Msg)
		}
	}
	return text.String()
}

// blockedText is the answer to a call that a hook kept from running.
func blockedText(tool, why string) string { return "Tool " + quoteName(tool) + " blocked: " + why }

// unknownTool returns the failure for a call to a tool that is not among known.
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

// successText returns the answer to the call whose output was accepted.
func (r *reader) successText(reading Reading[any], call chat.ToolCall) string {
	if r.output.toolMessageContent != "" {
		return r.output.toolMessageContent
	}
	text := "null"
	if !reading.Absent {
		var err error
		if text, err = marshal(reading.Value, ""); err != nil {
			text = call.Args // a type can be read and yet not be written
		}
	}
	return outputAccepted + text
}

// quoteName quotes a tool's name, which may be the model's own text.
func quoteName(name string) string {
	quoted := strconv.Quote(report.Shorten(name, 128))
	return "'" + quoted[1:len(quoted)-1] + "'"
}

// marshal returns value as JSON for a model, without HTML escapes. A panic in a
// marshalling method is returned as an error.
func marshal(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := callback.Do(func() error { return encoder.Encode(value) })
	return strings.TrimSuffix(text.String(), "\n"), err
}

// isRejection reports whether m is a re-prompt or the answer to a call that failed. It
// goes by the default words too, since a conversation that was stored in a provider's
// shape, such as OpenAI's, has lost IsError.
func isRejection(m chat.Message) bool {
	if m.IsError || m.Text == includeToolCall || m.Text == outputDeferred {
		return true
	}
	// Unlike a tool's answer, a user's message may quote a re-prompt amid words of its own.
	startsAsOurs := strings.HasPrefix(m.Text, "Error: ") || strings.HasPrefix(m.Text, includeToolCall)
	return (startsAsOurs && strings.Contains(m.Text, fixYourMistakes)) || (m.Role == chat.RoleTool && strings.Contains(m.Text, fixErrors))
}

// rejectsUnread reports whether a re-prompt rejects a reply without regard to its
// value, as for a call that was cut short.
func rejectsUnread(reprompt string) bool {
	return slices.ContainsFunc([]string{unreadableCall, callCutShort, answerAndNone, notExecuted}, func(words string) bool {
		return strings.Contains(reprompt, words)
	})
}

// checkErrorsIn parses a re-prompt, and yields the path and the message of each
// error that came from a user's check. It knows the three layouts that this file
// writes: pydantic's text, one line for each error, and the JSON for a tool.
func checkErrorsIn(reprompt string) iter.Seq2[string, string] {
	opening := report.ValueError("").Msg
	return func(yield func(path, message string) bool) {
		if _, list, isJSON := strings.Cut(reprompt, ":\n```json\n"); isJSON {
			var listed []listedError
			decoder := json.NewDecoder(strings.NewReader(list))
			decoder.UseNumber()
			_ = decoder.Decode(&listed) // other words list nothing
			for _, e := range listed {
				if message, ok := strings.CutPrefix(e.Msg, opening); ok && !yield(report.FormatLoc(e.Loc), message) {
					return
				}
			}
			return
		}
		previous := ""
		for line := range strings.SplitSeq(reprompt, "\n") {
			path, message, found := strings.Cut(line, ": "+opening)
			if indented, ok := strings.CutPrefix(line, "  "+opening); ok {
				path, found = previous, true
				message, _, _ = strings.Cut(indented, " [type=value_error, ")
			}
			if found && !yield(path, message) {
				return
			}
			// An error of the root has no line for its path, and follows the title or another error.
			previous = line
			if strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "  ") {
				previous = ""
			}
		}
	}
}
