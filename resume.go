package structout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/schema"
)

// Decision answers a pending call. Set at most one field. The zero Decision denies
// the call, and the model is told so.
//
// Approve checks the arguments again, in the new context, and runs the tool between
// its hooks. For Result and Err, the only tool hook that runs is AroundToolCall.
type Decision struct {
	_ struct{}

	// Approve runs the tool.
	Approve bool
	// Result answers for the tool, which does not run.
	Result string
	// Err answers as if the tool had returned it: a [*ModelRetry] or a
	// [*ToolFailure] goes to the model, and any other error ends the run.
	Err error
}

// setsSeveral reports whether more than one field of d is set.
func (d Decision) setsSeveral() bool {
	hasResult := d.Result != ""
	if d.Err != nil {
		return d.Approve || hasResult
	}
	return d.Approve && hasResult
}

// resume returns the step at which the conversation was paused, with a job for each
// decision, or nil if it was not paused. It returns an error unless the decisions
// and the pending calls match exactly.
func (r *run) resume(ctx context.Context) (*step, error) {
	s, earlier := lastStep(r.req.Messages)
	unused := maps.Clone(r.decisions)
	calls := s.attempt.Response.Message.ToolCalls
	for _, call := range calls {
		placeholder := s.answers[call.ID]
		if placeholder == nil || placeholder.Pending == "" {
			continue
		}
		r.state.SpentTokens = max(r.state.SpentTokens, placeholder.SpentTokens)
		decision, decided := unused[call.ID]
		delete(unused, call.ID)
		tool := r.toolsByName[call.Name]
		switch {
		case !decided:
			return nil, fmt.Errorf("structout: the pending call %.128q has no decision: give one by Resume", call.ID)
		case decision.setsSeveral():
			return nil, fmt.Errorf("structout: the decision for %.128q sets more than one of Approve, Result and Err", call.ID)
		case tool == nil:
			return nil, fmt.Errorf("structout: the pending call %.128q is to %s, which is not among the run's tools", call.ID, quoteName(call.Name))
		}
		args, err := tool.args.readToolArgs(call.Args)
		if decision.Approve {
			stored, formErr := bindingForStored(tool.args, call)
			if formErr != nil {
				return nil, formErr
			}
			args, err = stored.checkToolArgs(ctx, call.Args, nil) // the pause came after any doubts
		}
		s.addJob(tool, call, placeholder.Pending, args, err).decision = &decision
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("structout: Resume has decisions for %.128q, but no such call is pending", slices.Sorted(maps.Keys(unused)))
	}
	if len(s.jobs) == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(calls, func(call chat.ToolCall) bool { return s.answers[call.ID] == nil }); i >= 0 {
		return nil, fmt.Errorf("structout: the paused conversation has lost the answer to the call %.128q", calls[i].ID)
	}
	hasLaterMessages := r.req.Messages[len(r.req.Messages)-1].Role != chat.RoleTool
	if err := r.checks.Wait(); err != nil || s.failed() || hasLaterMessages {
		return s, err
	}
	// The paused reply may also have an output. It was paid for, so use it if it passes.
	stored, err := r.reader.after(earlier).forStored(calls)
	if err != nil {
		return nil, err
	}
	var reading Reading[any]
	reading, s.source, err = stored.read(ctx, s.attempt.Response)
	s.applyReading(reading, err)
	return s, err
}

// lastStep returns the last assistant message, with the answers after it, and the
// messages before it.
func lastStep(messages []chat.Message) (s *step, earlier []chat.Message) {
	s = &step{attempt: Attempt{Response: &chat.Response{}}}
	for i, message := range slices.Backward(messages) {
		if message.Role == chat.RoleAssistant {
			s.attempt.Response.Message, s.answers = message, answersByID(messages[i+1:])
			return s, messages[:i]
		}
	}
	return s, nil
}

// plainForm is the Form of a call that was written in no dialect.
const plainForm = "plain"

func formName(d schema.Dialect) string { return cmp.Or(d.String(), plainForm) }

// markForms records in the conversation the dialect that each call of a paused step
// was written in, so that a run with another model can still read it.
func (r *run) markForms(s *step) {
	calls := s.attempt.Response.Message.ToolCalls // the conversation shares them
	for i, call := range calls {
		tool, output := r.toolsByName[call.Name], r.reader.tool(call.Name)
		switch {
		case tool != nil:
			calls[i].Form = formName(tool.args.contract.Dialect)
		case output != nil && output.binding != nil:
			calls[i].Form = formName(output.binding.contract.Dialect)
		case output != nil:
			calls[i].Form = plainForm // a non-answer is written alike in every dialect
		}
	}
}

// markSpent records the tokens spent so far in the pending answers of a paused step,
// if the run has a budget.
func (r *run) markSpent(s *step) {
	for _, message := range s.answers {
		if message.Pending != "" && r.maxTotalTokens < math.MaxInt {
			message.SpentTokens = r.state.SpentTokens
		}
	}
}

// forStored returns a reader for the output among the calls of an earlier run.
func (r *reader) forStored(calls []chat.ToolCall) (*reader, error) {
	stored := *r
	stored.tools = slices.Clone(r.tools)
	for _, call := range calls {
		if tool := stored.tool(call.Name); tool != nil && tool.binding != nil {
			wired, err := bindingForStored(tool.binding, call)
			if err != nil {
				return nil, err
			}
			tool.read = wired.readArgs
		}
	}
	return &stored, nil
}

// bindingForStored returns current in the form that call was written in.
func bindingForStored(current *binding, call chat.ToolCall) (*binding, error) {
	if call.Form == "" {
		return inferForm(current, call)
	}
	wired, err := inForm(current, call.Form)
	if err != nil {
		return nil, fmt.Errorf("structout: cannot read the stored call %.128q in its form: %w", call.ID, err)
	}
	return wired, nil
}

// inForm returns b in the form that a call's Form names.
func inForm(b *binding, form string) (*binding, error) {
	var d schema.Dialect
	if form != plainForm {
		if err := d.UnmarshalText([]byte(form)); err != nil {
			return nil, err
		}
	}
	plain, err := b.adapted(schema.Dialect{})
	if err != nil {
		return nil, err
	}
	return plain.forRequest(d)
}

// inferForm returns current in the form of a call that was stored without one. It
// takes the first form that can read the call, trying the current one first. It
// returns an error if another form gives a different value, unless the current form
// reads the call with fewer repairs.
func inferForm(current *binding, call chat.ToolCall) (*binding, error) {
	chosen := current
	first, firstErr := current.readArgs(call.Args)
	for _, d := range []schema.Dialect{{}, schema.OpenAI, schema.Anthropic, schema.Gemini, schema.Basic} {
		other, err := inForm(current, formName(d))
		if err != nil || d == current.contract.Dialect {
			continue
		}
		got, err := other.readArgs(call.Args)
		switch {
		case err != nil: // it is not in this form
		case firstErr != nil:
			chosen, first, firstErr = other, got, nil
		case chosen == current && len(got.repairs) > len(first.repairs): // the current form reads it better
		case !reflect.DeepEqual(got.value, first.value):
			return nil, fmt.Errorf("structout: the stored call %.128q does not say which form it is in, and its arguments differ as %q and as %q: set its Form to that of the model that made it",
				call.ID, formName(chosen.contract.Dialect), formName(d))
		}
	}
	return chosen, nil
}
