package structouttest

import (
	"errors"
	"testing"
	"time"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
)

// Scenario says how a model under test is to answer, whatever it is asked.
// [RunConformance] hands one to the function that makes the model.
type Scenario struct {
	_ struct{}

	// Response is the reply to give, unless Err is set. Send calls as they are:
	// one with no ID stands for a provider that gives none.
	Response chat.Response
	// Err is the fault to report: its Status, and RetryAfter in whole seconds.
	Err *chat.ProviderError
	// Stall is a reply that never ends. A stream may send Response.Message
	// first, but no finish reason.
	Stall bool
	// Requests is the most requests that the model will get. Each gets the
	// same answer, streamed or not.
	Requests int
}

// RunConformance checks that a model keeps the contract of [chat.Model] and of
// [chat.StreamOf], in one subtest for each rule. newModel returns a model that
// acts out the scenario, most often a real client of an httptest server; it
// may call t.Skip for one that it cannot stage.
//
// The rules cover text, calls, ids, usage, refusals, truncation, classes of error,
// cancellation, streams, names, an unchanged request and concurrency. A response's
// ID, Model and CacheWriteTokens are not compared, and ReasoningTokens may be 0,
// since not every API reports them.
func RunConformance(t *testing.T, newModel func(t *testing.T, s Scenario) chat.Model) {
	t.Helper()
	for _, rule := range conformanceRules() {
		t.Run(rule.name, func(t *testing.T) {
			if err := rule.run(newModel(t, rule.scenario())); err != nil {
				t.Errorf("%s:\n%v", rule.says, err)
			}
		})
	}
}

// A conformanceRule is one part of the contract, and the way to test it.
type conformanceRule struct {
	name  string // of the subtest
	says  string // the rule in words, for a failure
	given Scenario
	check func(chat.Model, Scenario) error
}

const (
	conformanceRequests = 16
	// conformanceTimeout turns a model that hangs into a failure.
	conformanceTimeout = time.Minute
)

// scenario returns a copy of the rule's scenario, which the model may keep or change.
func (r conformanceRule) scenario() Scenario {
	s := r.given
	s.Requests = conformanceRequests
	s.Response.Message.ToolCalls = append([]chat.ToolCall(nil), s.Response.Message.ToolCalls...)
	if s.Err != nil {
		s.Err = new(*s.Err)
	}
	return s
}

func (r conformanceRule) run(m chat.Model) error {
	done := make(chan error, 1)
	go func() { done <- callback.Do(func() error { return r.check(m, r.scenario()) }) }()
	select {
	case err := <-done:
		return err
	case <-time.After(conformanceTimeout):
		return errors.New("the model did not return")
	}
}

func conformanceRules() []conformanceRule {
	reply := func(finish chat.Finish, text string, calls ...chat.ToolCall) Scenario {
		return Scenario{Response: chat.Response{
			Message: chat.Message{Role: chat.RoleAssistant, Text: text, ToolCalls: calls},
			Finish:  finish,
			Usage:   chat.Usage{InputTokens: 30, OutputTokens: 12, CachedTokens: 10, ReasoningTokens: 4},
		}}
	}
	fault := func(status int, transient bool, wait time.Duration) Scenario {
		return Scenario{Err: &chat.ProviderError{Status: status, Transient: transient, RetryAfter: wait, Err: errors.New("scripted fault")}}
	}
	var (
		text = reply(chat.FinishStop, " <think>hm</think> Tromsø: \"−3 °C\" 🌨\n")
		// The keys are out of order, and the integer is too big for a float64.
		calls = reply(chat.FinishStop, "Looking.",
			chat.ToolCall{ID: "call_a", Name: "lookup", Args: `{"station":9007199254740993,"city":"Oslo"}`},
			chat.ToolCall{ID: "call_b", Name: "now", Args: `{}`})
		noIDs = reply(chat.FinishStop, "",
			chat.ToolCall{Name: "lookup", Args: `{"city":"Oslo"}`}, chat.ToolCall{Name: "lookup", Args: `{"city":"Bergen"}`})
		stall = reply("", "It is")
	)
	stall.Stall = true
	return []conformanceRule{
		{"text", "text and usage arrive as they were sent", text, conformReply},
		{"empty", "an empty reply is a response, not an error", reply(chat.FinishStop, ""), conformReply},
		{"calls", "calls keep their order, the order of their keys and their digits", calls, conformReply},
		{"ids", "every call has an id that no other call of the conversation has", noIDs, conformIDs},
		{"refusal", "a refusal is a response with FinishRefusal and the reason as its text", reply(chat.FinishRefusal, "I cannot help."), conformReply},
		{"truncation", "a cut-off reply is a response with FinishLength, and is not repaired", reply(chat.FinishLength, `{"x":48151`), conformReply},
		{"rate_limit", "a rate limit is a transient ProviderError with its wait", fault(429, true, 7*time.Second), conformFault},
		{"server_error", "a 5xx is a transient ProviderError", fault(503, true, 0), conformFault},
		{"bad_request", "a bad request is a permanent ProviderError", fault(400, false, 0), conformFault},
		{"bad_key", "a bad key is a permanent ProviderError", fault(401, false, 0), conformFault},
		{"cancelled_before", "a context that has ended gives its error, which is not transient", text, conformCancelled},
		{"cancelled_during", "a model stops when its context ends, with the context's error", stall, conformStall},
		{"request_unchanged", "a model leaves its request as it was", calls, conformRequestKept},
		{"name", "a model's name, if it has one, is the same before and after a request", text, conformName},
		{"concurrency", "a model is safe for concurrent use", calls, conformConcurrent},
		{"early_exit", "a stream can be left at any point, and the model used again", calls, conformEarlyExit},
	}
}
