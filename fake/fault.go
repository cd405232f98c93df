package fake

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

// Fault is a way in which a [FaultyModel] goes wrong.
//
// By default a run repairs FaultFence and accepts FaultAwkwardChunks. It ends with
// structout.ErrTokenLimit for FaultCutOff, with a *structout.RefusalError for
// FaultRefusal, and with the provider's error for FaultRateLimit, unless retry.Model
// wraps the model. It re-prompts for the others, except for FaultTwoOutputs as text
// if your checks refuse the made-up value.
type Fault string

// The faults.
const (
	// FaultMissingField leaves out a required field.
	FaultMissingField Fault = "missing_field"
	// FaultWrongType gives a value of a type that no coercion repairs.
	FaultWrongType Fault = "wrong_type"
	// FaultBrokenBound puts a number, a length or a count just beyond its bound.
	FaultBrokenBound Fault = "broken_bound"
	// FaultTwoOutputs calls the output twice. Where text was asked for, it adds
	// a second, made-up value.
	FaultTwoOutputs Fault = "two_outputs"
	// FaultProse replies with a sentence and no JSON.
	FaultProse Fault = "prose"
	// FaultFence puts the right answer in a Markdown code fence.
	FaultFence Fault = "fence"
	// FaultCutOff stops halfway, with [chat.FinishLength].
	FaultCutOff Fault = "cut_off"
	// FaultRefusal refuses, with [chat.FinishRefusal].
	FaultRefusal Fault = "refusal"
	// FaultRateLimit fails with a transient [*chat.ProviderError] of status 429.
	FaultRateLimit Fault = "rate_limit"
	// FaultAwkwardChunks streams the right answer a byte at a time, which cuts
	// through every key, number, escape and character.
	FaultAwkwardChunks Fault = "awkward_chunks"
)

// Faults returns every fault, for a table test.
func Faults() []Fault {
	return []Fault{
		FaultMissingField, FaultWrongType, FaultBrokenBound, FaultTwoOutputs, FaultProse,
		FaultFence, FaultCutOff, FaultRefusal, FaultRateLimit, FaultAwkwardChunks,
	}
}

// ErrInapplicable is wrapped by the error for a fault that cannot be made in the
// output, such as [FaultBrokenBound] if the schema has no bound.
var ErrInapplicable = errors.New("fake: the fault does not apply")

// An answer is a reply that gives the output.
type answer struct {
	reply  chat.Response
	output offer
	call   int // the index of the output's call, unless it is given as text
}

// answerIn returns the answer in resp, or nil if resp does not give the output.
func answerIn(req *chat.Request, resp *chat.Response) *answer {
	outputs, _ := offersOf(req)
	calls := resp.Message.ToolCalls
	for _, output := range outputs {
		call := slices.IndexFunc(calls, func(c chat.ToolCall) bool { return c.Name == output.Name })
		if (output.asText && len(calls) == 0) || (!output.asText && call >= 0) {
			return &answer{*cloneResponse(resp), output, call}
		}
	}
	return nil
}

// text returns where resp, a version of a, has the output.
func (a *answer) text(resp *chat.Response) *string {
	if a.output.asText || a.call >= len(resp.Message.ToolCalls) {
		return &resp.Message.Text
	}
	return &resp.Message.ToolCalls[a.call].Args
}

// withFault returns a copy of the reply that has the fault.
func (a *answer) withFault(fault Fault) (chat.Response, error) {
	resp := *cloneResponse(&a.reply)
	text := a.text(&resp)
	var err error
	switch fault {
	case FaultMissingField, FaultWrongType, FaultBrokenBound:
		*text, err = a.output.invalidValue(*text, fault)
	case FaultTwoOutputs:
		if a.output.asText {
			var second string
			second, err = a.output.secondValue(*text)
			*text += "\n" + second
		} else {
			resp.Message.ToolCalls = append(resp.Message.ToolCalls, chat.ToolCall{Name: a.output.Name, Args: *text})
		}
	case FaultProse:
		resp.Message = Text("I have looked into it, and all is as you would expect.").Message
	case FaultFence:
		*text = "```json\n" + *text + "\n```"
	case FaultCutOff:
		*text, resp.Finish = (*text)[:jsontree.RuneStart(*text, len(*text)/2)], chat.FinishLength
	case FaultRefusal:
		resp.Message, resp.Finish = Text("I cannot help with that.").Message, chat.FinishRefusal
	case FaultRateLimit:
		err = &chat.ProviderError{Status: 429, Transient: true, Err: errors.New("rate limit exceeded")}
	case FaultAwkwardChunks:
	default:
		err = fmt.Errorf("fake: unknown fault %q: use one of %v", fault, Faults())
	}
	return resp, err
}

// secondValue makes up a value that differs from the one in text.
func (t offer) secondValue(text string) (string, error) {
	const tries = 20
	first, _ := jsontree.ParseDocument([]byte(text)) // any value differs from what is not JSON
	for seed := range uint64(tries) {
		resp, err := t.fill(rand.New(rand.NewPCG(seed, seed)))
		if second := resp.Message.Text; err == nil && (first == nil || !first.Equal(jsontree.Tree(second))) {
			return second, nil
		}
	}
	return "", fmt.Errorf("%w: %s: no second value was found for %s", ErrInapplicable, FaultTwoOutputs, t.Name)
}

func (t offer) invalidValue(text string, fault Fault) (string, error) {
	s, err := t.compile(t.Strict)
	if err != nil {
		return "", fmt.Errorf("fake: %s: %w", t.Name, err)
	}
	v, err := jsontree.ParseDocument([]byte(text))
	if err != nil {
		return "", fmt.Errorf("fake: %s needs a correct answer to start from, but the one for %s is %w", fault, t.Name, err)
	}
	if issue := s.Validate(v); issue != nil {
		return "", fmt.Errorf("fake: %s needs a correct answer to start from, but the one for %s is wrong at %q: %s", fault, t.Name, report.FormatLoc(issue.Loc), issue.Msg)
	}
	var lacks string
	switch fault {
	case FaultMissingField:
		v, lacks = s.DropField(v, t.Strict), "required field"
	case FaultWrongType:
		v, lacks = s.ChangeType(v), "field with a fixed type"
	default:
		v, lacks = s.BreakBound(v), "bound to break"
	}
	if v == nil {
		return "", fmt.Errorf("%w: %s: the answer for %s has no %s", ErrInapplicable, fault, t.Name, lacks)
	}
	return v.JSON(), nil
}
