package structouttest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
)

// conformanceRequest returns a second turn whose earlier call has invalid JSON as its
// arguments. An adapter must repair those before sending, and may wrongly do so in
// place.
func conformanceRequest() *chat.Request {
	schema := json.RawMessage(`{"type": "object", "properties": {"city": {"type": "string"}}}`)
	return &chat.Request{
		Instructions: "Be brief.",
		Messages: []chat.Message{
			{Role: chat.RoleUser, Text: "Weather in Oslo?"},
			{Role: chat.RoleAssistant, ToolCalls: []chat.ToolCall{{ID: "call_1", Name: "lookup", Args: `{"city": Oslo`}}},
			{Role: chat.RoleTool, ToolCallID: "call_1", ToolName: "lookup", Text: "Invalid JSON.", IsError: true},
		},
		Tools: []chat.Tool{{Name: "lookup", Schema: schema}, {Name: "now", Schema: slices.Clone(schema)}},
	}
}

// An asker puts one request to the model under test.
type asker func(context.Context, *chat.Request) (*chat.Response, error)

// withCompleteAndStream runs check on Complete and on the stream.
func withCompleteAndStream(m chat.Model, check func(asker) error) error {
	if err := check(m.Complete); err != nil {
		return fmt.Errorf("with Complete: %w", err)
	}
	err := check(func(ctx context.Context, req *chat.Request) (*chat.Response, error) { return drainStream(ctx, m, req) })
	if err != nil {
		return fmt.Errorf("with a stream: %w", err)
	}
	return nil
}

// drainStream reads a stream to its end and returns its response. It is an error if
// the deltas do not add up to that response.
func drainStream(ctx context.Context, m chat.Model, req *chat.Request) (*chat.Response, error) {
	var sum chat.Message
	for delta, err := range chat.StreamOf(ctx, m, req) {
		if err != nil {
			return nil, err
		}
		sum.Text += delta.Text
		switch c := delta.Call; {
		case c == nil:
		case c.Index == len(sum.ToolCalls):
			sum.ToolCalls = append(sum.ToolCalls, chat.ToolCall{ID: c.ID, Name: c.Name, Args: c.Args})
		case c.Index >= 0 && c.Index < len(sum.ToolCalls):
			sum.ToolCalls[c.Index].Args += c.Args
		default:
			return nil, fmt.Errorf("a delta has the index %d after %d calls", c.Index, len(sum.ToolCalls))
		}
		if resp := delta.Response; resp != nil {
			if resp.Finish == chat.FinishRefusal {
				return resp, nil // the reason may replace what came before
			}
			whole := chat.Message{Text: resp.Message.Text, ToolCalls: append([]chat.ToolCall(nil), resp.Message.ToolCalls...)}
			if diff := cmp.Diff(whole, sum); diff != "" {
				return nil, fmt.Errorf("the deltas differ from the response (-response +deltas):\n%s", diff)
			}
			return resp, nil
		}
	}
	return nil, errors.New("the stream ended without a response")
}

// askAndCompare sends req, and returns the response if it equals want. It ignores
// what a model may choose: ids, its name, state, the white space of arguments, and
// counts that not every API reports.
func askAndCompare(ask asker, req *chat.Request, want chat.Response) (*chat.Response, error) {
	resp, err := ask(context.Background(), req)
	if err != nil {
		return nil, err
	}
	if resp == nil {
		return nil, errors.New("neither a response nor an error")
	}
	got := *resp
	got.Message.State, got.Message.ToolCalls = nil, nil
	got.ID, got.Model, got.Usage.CacheWriteTokens = want.ID, want.Model, want.Usage.CacheWriteTokens
	if got.Usage.ReasoningTokens == 0 {
		got.Usage.ReasoningTokens = want.Usage.ReasoningTokens
	}
	if got.Finish == "" {
		got.Finish = chat.FinishStop
	}
	taken := map[string]bool{"": true}
	for _, m := range req.Messages {
		for _, call := range m.ToolCalls {
			taken[call.ID] = true
		}
	}
	for i, call := range resp.Message.ToolCalls {
		if taken[call.ID] {
			return nil, fmt.Errorf("call %d has the id %q, which is empty or taken", i, call.ID)
		}
		taken[call.ID] = true
		if i < len(want.Message.ToolCalls) {
			call.ID = want.Message.ToolCalls[i].ID
		}
		if compact := new(bytes.Buffer); json.Compact(compact, []byte(call.Args)) == nil {
			call.Args = compact.String()
		}
		got.Message.ToolCalls = append(got.Message.ToolCalls, call)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		return nil, fmt.Errorf("response (-want +got):\n%s", diff)
	}
	return resp, nil
}

func conformReply(m chat.Model, s Scenario) error {
	return withCompleteAndStream(m, func(ask asker) error {
		_, err := askAndCompare(ask, &chat.Request{Messages: chat.Prompt("Weather in Oslo?")}, s.Response)
		return err
	})
}

func conformIDs(m chat.Model, s Scenario) error {
	return withCompleteAndStream(m, func(ask asker) error {
		req := conformanceRequest()
		for range 2 {
			resp, err := askAndCompare(ask, req, s.Response)
			if err != nil {
				return err
			}
			req.Messages = append(req.Messages, resp.Message)
			for _, call := range resp.Message.ToolCalls {
				req.Messages = append(req.Messages, chat.Message{Role: chat.RoleTool, ToolCallID: call.ID, ToolName: call.Name, Text: "Rain."})
			}
		}
		return nil
	})
}

func conformFault(m chat.Model, s Scenario) error {
	return withCompleteAndStream(m, func(ask asker) error {
		_, err := ask(context.Background(), conformanceRequest())
		got, ok := errors.AsType[*chat.ProviderError](err)
		if !ok {
			return fmt.Errorf("got the error %v, want a *chat.ProviderError", err)
		}
		if want := s.Err; got.Status != want.Status || got.Transient != want.Transient || got.RetryAfter != want.RetryAfter {
			return fmt.Errorf("got Status %d, Transient %t, RetryAfter %v; want %d, %t, %v",
				got.Status, got.Transient, got.RetryAfter, want.Status, want.Transient, want.RetryAfter)
		}
		return nil
	})
}

func conformCancelled(m chat.Model, _ Scenario) error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return withCompleteAndStream(m, func(ask asker) error { return endsWithContext(ctx, ask) })
}

func conformStall(m chat.Model, _ Scenario) error {
	return withCompleteAndStream(m, func(ask asker) error {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
		defer cancel()
		return endsWithContext(ctx, ask)
	})
}

func endsWithContext(ctx context.Context, ask asker) error {
	_, err := ask(ctx, conformanceRequest())
	if err == nil || !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("got the error %v, want the context's", err)
	}
	if e, ok := errors.AsType[*chat.ProviderError](err); ok && e.Transient {
		return fmt.Errorf("the error is marked as transient: %w", err)
	}
	return nil
}

func conformRequestKept(m chat.Model, s Scenario) error {
	return withCompleteAndStream(m, func(ask asker) error {
		req := conformanceRequest()
		if _, err := askAndCompare(ask, req, s.Response); err != nil {
			return err
		}
		if diff := cmp.Diff(conformanceRequest(), req); diff != "" {
			return fmt.Errorf("request (-before +after):\n%s", diff)
		}
		return nil
	})
}

// conformConcurrent sends one request from many goroutines, so that the race detector
// sees any write to it.
func conformConcurrent(m chat.Model, s Scenario) error {
	req := conformanceRequest()
	errs := make([]error, s.Requests/2)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() {
			errs[i] = callback.Do(func() error {
				return withCompleteAndStream(m, func(ask asker) error {
					_, err := askAndCompare(ask, req, s.Response)
					return err
				})
			})
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// conformEarlyExit leaves a stream after each number of deltas, and then uses the
// model again. The runtime panics if a stream goes on after its loop was left.
func conformEarlyExit(m chat.Model, s Scenario) error {
	for after := range s.Requests - 2 {
		seen := 0
		for _, err := range chat.StreamOf(context.Background(), m, conformanceRequest()) {
			if err != nil {
				return err
			}
			seen++
			if seen > after {
				break
			}
		}
	}
	return conformReply(m, s)
}

// conformName checks that a request does not change the model's name. Journals and
// recordings read the name before the first request.
func conformName(m chat.Model, _ Scenario) error {
	before := chat.NameOf(m)
	return withCompleteAndStream(m, func(ask asker) error {
		if _, err := ask(context.Background(), conformanceRequest()); err != nil {
			return err
		}
		if after := chat.NameOf(m); after != before {
			return fmt.Errorf("the name was %q, and is now %q", before, after)
		}
		return nil
	})
}
