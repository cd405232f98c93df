package structout

import (
	"context"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/seam"
)

// Internal is for the other packages of this module, such as batch and eval.
// Programs cannot call it, since they cannot make its argument.
func (r *Reader[T]) Internal(seam.Token) internalAPI[T] { return internalAPI[T]{r.untyped()} }

// internalAPI is all that the root shares with the rest of the module beyond its
// public API. Only Output and Recheck use the reader. For the other methods it
// only supplies T, and an empty Reader will do.
type internalAPI[T any] struct{ reader *reader }

// Output describes what the reader reads. It returns false if the reader does not
// come from an output's Prepare.
func (api internalAPI[T]) Output() (seam.Output, bool) {
	return api.reader.describe()
}

// Recheck returns the value of an answer that a run accepted earlier, after running
// its rules, its ValidateContext methods and the output's Check again. A rejection
// means that the answer no longer passes, and err that a check could not be made.
func (api internalAPI[T]) Recheck(ctx context.Context, answer seam.Answer) (value T, rejection, err error) {
	untyped, rejection, err := api.reader.output.recheck(ctx, answer)
	return typed[T](untyped), rejection, err
}

// PrepareRun does what [Generate] does before its first hook, and calls no hook,
// model or tool. The Reader is the one that out's Prepare returned.
func (internalAPI[T]) PrepareRun(m chat.Model, out Output[T], messages []chat.Message, opts []RunOption) (*Reader[T], seam.PreparedRun, error) {
	r, prepared, err := newRun(m, untypedOutput(out), messages, opts).prepareOnly()
	return typedReader[T](r), prepared, err
}

// ShareState returns an option with which one run keeps its state in state.
func (internalAPI[T]) ShareState(state *seam.RunState) RunOption {
	return RunOption{func(c *runConfig) { c.sharedState = state }}
}

// ListOf returns b as the binding of a list whose entries are read by item.
func (internalAPI[T]) ListOf(b *Binding[T], item *contract) *Binding[T] {
	return &Binding[T]{b.contract.ListOf(item)}
}

// describe is [internalAPI.Output].
func (r *reader) describe() (seam.Output, bool) {
	if !r.isPrepared() {
		return seam.Output{}, false
	}
	return seam.Output{Contract: r.output.binding.contract.Plain(), Optional: r.output.optional, AllowDecline: r.output.allowDecline}, true
}

// recheck is [internalAPI.Recheck].
func (o output) recheck(ctx context.Context, answer seam.Answer) (value any, rejection, err error) {
	var got parsed
	if !answer.Absent {
		into := o.binding.newValue()
		c, outcome := o.binding.contract.ReadAccepted(answer.Name, answer.JSON, into)
		got.source = source{contract: c, text: answer.JSON, outcome: outcome}
		err = got.validateContext(ctx, got.complete(into))
	}
	if _, invalid := asInvalid(err); invalid {
		return nil, err, nil
	}
	if err == nil && o.check != nil {
		err = callback.Do(func() error { return o.check(ctx, got.value) })
		if retryIn(err) != nil {
			return nil, err, nil
		}
	}
	return got.value, nil, err
}

// prepareOnly is [internalAPI.PrepareRun].
func (r *run) prepareOnly() (own *reader, p seam.PreparedRun, err error) {
	err = callback.Do(func() error {
		if err := r.prepareOutput(); err != nil {
			return err
		}
		own, p.Request = r.reader, r.req
		p.Request.Tools = slices.Clone(r.req.Tools)
		return r.completeRequest()
	})
	if err != nil {
		return nil, seam.PreparedRun{}, err
	}
	p.Profile, p.Mode, p.Fields = r.profile, string(r.result.Mode), r.state.Fields
	p.OutputContracts, p.ToolContracts = r.outputContracts, r.toolContracts
	p.Output, _ = own.describe() // prepareOutput has checked the reader
	return own, p, nil
}
