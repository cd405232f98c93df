package structout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/origin"
	"github.com/structout/structout/internal/jsonschema/schemadoc"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/callid"
	"github.com/structout/structout/internal/run/seam"
	"github.com/structout/structout/internal/run/tokens"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/secret"
)

// Generate asks m for a T, runs the tools that m calls, and re-prompts it until a
// value fits. It always returns either a checked value or an error. It does not
// modify messages.
//
// # How a run can end
//
//   - [*UnexpectedModelBehaviorError]: the re-prompts ran out. For the output, it
//     wraps a [*ToolRetryError], which wraps the last failure, such as a
//     [*StructuredOutputParsingError] around a [*ValidationError].
//   - The failure itself, if the output's [ErrorPolicy] does not re-prompt it.
//   - [*RefusalError], [ErrTokenLimit] or [ErrLimit]. A reply that a token limit cut
//     off is not read, even if it would parse.
//   - [*PendingError] or [*DirectReturnError], from a tool.
//   - The model's error or the context's, if the exchange failed.
//   - An error from Check, a tool or a hook, as it is, or one that wraps a fatal error
//     from a method of T. A panic becomes an error with its stack.
//
// Only a normal finish reason can mean that there is no value; see [chat.Finish].
// After an unknown one, an empty answer ends the run with [ErrNoOutput], and a call to
// an ordinary tool with empty arguments is re-prompted while no call of that reply
// runs.
//
// # The conversation
//
// However a run ends, this is true of what it adds to [Result.Messages]:
//
//   - It only appends. Instructions, tools and earlier messages never change between
//     attempts.
//   - Every call has exactly one answer, right after its message and in the order of
//     the calls. If more than 20 calls of a reply fail in the same way, the rest are
//     answered with "Not executed."
//   - Every call has an id of its own. One that is empty or already in the
//     conversation is replaced.
//   - A re-prompt answers the call, or is a user message if there was none, and has
//     IsError set. Where a shorter answer would fit too, it ends by asking for the
//     whole answer.
//   - An empty reply is left out, since providers refuse it. It is still in
//     [Result.Attempts].
//
// If the model should have called the output's tool and wrote text, a valid value in
// that text is accepted. Text beside a tool call is never the output, but an answer
// beside a call to no_answer contradicts it, and is re-prompted.
//
// # Doubts
//
// An answer that fits is in doubt if reading it would drop or change something that
// may be meant. The run then asks the model, in an ordinary re-prompt that the policy
// sees and that counts. This applies to the arguments of tools too. These are in
// doubt:
//
//   - An unknown key that resembles an absent field, names an absent field of the
//     object around it or inside it, or has a value that would fit an absent field. A
//     key whose value is null or empty is never in doubt.
//   - An object that has unknown keys, and gives none of its fields a value.
//   - A string with a call's markup, a stray control code, or a backslash with two
//     readings.
//   - An answer whose unknown keys make it look like a call to a tool.
//   - After a re-prompt, an answer that has lost parts that had no error. For a list,
//     the error has the type "partial_list".
//
// Under [NoRepair] and [Strict] only the last applies. A schema with
// "additionalProperties": true is not asked about a key that merely has a fitting
// value, or about an object with only unknown keys.
//
// The same answer again is taken as meant. But two answers are never accepted: one
// that holds nothing but the parts that were wrong, and one whose only content is an
// object or a list under an unknown key. If there are more doubts than a re-prompt
// shows, the rest are settled only if the whole answer comes again unchanged.
//
// To find what was lost, items are paired by their content and members by their keys.
// A rejected reply counts even if its syntax was broken, [StopEarly] cut it, or it
// came in several calls. After an error with no place, every part counts as right.
// Nothing is lost if the new answer drops the wrong items and keeps at least as many
// others, is shorter after an error about its length, is an unrelated value, or
// answers a new message of the user's. But a wrong item that has right rows of its own
// may not simply be dropped.
//
// The conversation is the only state, so a [Reader], [Resume] and a stored
// conversation all decide alike. Its rejected replies are parsed again, which calls
// Validate methods but never ValidateContext or Check.
func Generate[T any](ctx context.Context, m chat.Model, out Output[T], messages []chat.Message, opts ...RunOption) (*Result[T], error) {
	res, err := newRun(m, untypedOutput(out), messages, opts).execute(ctx)
	return typedResult[T](res), err
}

// A prepareFunc is the Prepare method of an [Output], without its type parameter.
type prepareFunc func(*chat.Request, chat.Profile) (*reader, error)

// untypedOutput returns the Prepare method of out, or nil if out is nil.
func untypedOutput[T any](out Output[T]) prepareFunc {
	if out == nil {
		return nil
	}
	return func(req *chat.Request, p chat.Profile) (*reader, error) {
		r, err := out.Prepare(req, p)
		return r.untyped(), err
	}
}

// Result is the outcome of a run. It is non-nil even if the run fails, so usage
// and attempts are always available.
type Result[T any] struct {
	_ struct{}

	// Value is the checked value, or the zero T if the run failed.
	Value T
	// Absent reports that an optional output was left out.
	Absent bool
	// Name is the variant that the model chose.
	Name string
	// Messages is the whole conversation. Every call in it has one answer.
	Messages []chat.Message
	// Usage is summed over every attempt.
	Usage chat.Usage
	// Attempts are the model calls of the run, in order.
	Attempts []Attempt
	// Mode says how the output was asked for.
	Mode Mode
	// Fallback says why a schema of the output or of a tool was sent outside the
	// model's dialect, and so was not enforced by the provider. Replies were
	// checked all the same.
	Fallback error
}

// typedResult returns res as a Result of T.
func typedResult[T any](res *Result[any]) *Result[T] {
	return &Result[T]{
		Value: typed[T](res.Value), Absent: res.Absent, Name: res.Name, Messages: res.Messages,
		Usage: res.Usage, Attempts: res.Attempts, Mode: res.Mode, Fallback: res.Fallback,
	}
}

// forHook returns a copy of res for a hook to see. Its Value is nil unless hasValue is set.
func forHook(res Result[any], hasValue bool) *Result[any] {
	if !hasValue {
		res.Value = nil
	}
	return &res
}

// Attempt describes one call of the model.
type Attempt struct {
	_ struct{}

	// Response is nil if the call failed.
	Response *chat.Response
	// Repairs lists those that were made to the output and to the arguments of tools.
	Repairs []Repair
	// Corrected lists the paths that the reply changed, if it held corrections.
	Corrected []string
	// IgnoredKeys are as in [Reading], for the output and the arguments of tools.
	IgnoredKeys []string
	// Duration is how long the call took, with any retries inside the model. In a
	// stream it includes the time that the caller spent on updates.
	Duration time.Duration
	// Streamed reports that the reply was asked for as a stream, by [Stream] or
	// [StopEarly].
	Streamed bool
	// FirstDelta is how long a streamed call took to give its first delta. It is 0
	// if the call gave none, and otherwise at least a nanosecond.
	FirstDelta time.Duration
	// Err says why the call failed, or what was wrong with the reply.
	Err error
}

// A run is the state of one call of Generate, or of one loop over a Stream.
type run struct {
	runConfig
	model   chat.Model
	prepare prepareFunc
	show    func(Update[any]) bool // yields an update; nil for Generate

	// These are set when the run is prepared.
	profile     chat.Profile
	req         chat.Request // afterwards only its Messages change, and those only grow
	reader      *reader
	toolsByName map[string]*runTool // by name
	// The contracts of the schemas in req.
	outputContracts, toolContracts []*contract

	checks  *callback.Checks
	callIDs callid.Set // those that the conversation has used
	state   *seam.RunState
	result  Result[any]
	// firstDelta is the FirstDelta of the model call that is under way.
	firstDelta time.Duration
}

// A runTool is a tool with its state in one run.
type runTool struct {
	Tool
	args *binding // in the form that was sent
}

func newRun(m chat.Model, prepare prepareFunc, messages []chat.Message, opts []RunOption) *run {
	r := &run{runConfig: newRunConfig(opts), model: m, prepare: prepare}
	r.req = r.request
	r.req.Messages = slices.Clone(messages)
	r.state = cmp.Or(r.sharedState, &seam.RunState{})
	r.state.Fields = sync.OnceValue(r.fields)
	return r
}

// execute prepares the run, runs its loop within the hooks of a whole run, and
// returns what the caller gets.
func (r *run) execute(ctx context.Context) (*Result[any], error) {
	unprepared := callback.Do(func() error {
		if err := r.prepareOutput(); err != nil {
			return err
		}
		return r.completeRequest()
	})
	_, err := r.hooks.aroundRun(seam.WithFields(ctx, r.state.Fields), r.nextRequest(), func(ctx context.Context) (*Result[any], error) {
		if unprepared != nil {
			return forHook(*r.resultSoFar(), false), unprepared
		}
		err := r.loopWithChecks(ctx)
		res := forHook(*r.resultSoFar(), err == nil)
		return res, callback.Replace(err, r.hooks.AfterRun(ctx, res, err))
	})
	res := r.resultSoFar()
	if err != nil {
		res.Value, res.Name, res.Absent = nil, "", false
		err = callback.Replace(err, r.hooks.OnError(ctx, err))
	}
	return res, err
}

// loopWithChecks runs the loop with a context in which hooks can start checks that
// run beside it, such as parallel guardrails.
func (r *run) loopWithChecks(ctx context.Context) error {
	ctx, r.checks = callback.WithChecks(ctx)
	defer r.checks.Close()
	err := r.loop(ctx)
	if blocked := r.checks.Failure(); blocked != nil && errors.Is(err, context.Canceled) {
		return blocked // it is what cancelled the run
	}
	return err
}

// loop asks the model and answers its calls, until there is a value or an error.
func (r *run) loop(ctx context.Context) error {
	if err := r.hooks.BeforeRun(ctx, r.nextRequest()); err != nil {
		return err
	}
	s, err := r.resume(ctx)
	if s == nil && err == nil {
		s, err = r.ask(ctx)
	}
	for ; err == nil; s, err = r.ask(ctx) {
		pending, err := r.runTools(ctx, s)
		if err != nil {
			s.dropOutput(outputNotUsed)
			return err
		}
		if s.failed() {
			// The model gave its value before it knew that a call would fail.
			s.dropOutput(outputDeferred)
		}
		if len(pending) > 0 {
			r.markForms(s)
			r.markSpent(s)
			return &PendingError{Calls: pending}
		}
		if s.accepted != nil {
			r.result.Value, r.result.Name, r.result.Absent = s.accepted.Value, s.accepted.Name, s.accepted.Absent
			r.state.AnswerJSON = s.source.outcome.Value().Plain
			return nil
		}
		if direct := r.directReturn(s); direct != nil {
			return direct
		}
	}
	return err
}

// ask checks the run's limits, calls the model and reads its reply. It runs no tool.
// The step is nil if the run is already over a limit or cancelled.
func (r *run) ask(ctx context.Context) (*step, error) {
	if w := r.state.Watcher; w != nil {
		w.BeforeCall(slices.Clip(r.req.Messages))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.state.ModelCalls >= r.maxModelCalls {
		return nil, fmt.Errorf("%w: the run needs more than %d model calls; MaxModelCalls allows more", ErrLimit, r.maxModelCalls)
	}
	if r.state.SpentTokens >= r.maxTotalTokens {
		return nil, fmt.Errorf("%w: the run has used %d tokens of %d; MaxTotalTokens allows more", ErrLimit, r.state.SpentTokens, r.maxTotalTokens)
	}
	req := r.nextRequest()
	s := &step{}
	_, err := r.hooks.aroundModelCall(ctx, req, func(ctx context.Context) (_ Attempt, err error) {
		s, err = r.attempt(ctx, req)
		return s.attempt, err
	})
	if err != nil {
		s.dropOutput(outputNotUsed)
	}
	return s, err
}

// attempt makes one model call between its before-hook and its after-hook, and
// records it.
func (r *run) attempt(ctx context.Context, req chat.Request) (*step, error) {
	if err := r.hooks.BeforeModelCall(ctx, req); err != nil {
		return &step{}, err
	}
	start := time.Now()
	r.firstDelta = 0
	resp, fault, err := r.callModel(ctx, &req)
	err = secret.Error(err) // a user's own model may quote its key
	earlier := slices.Clip(r.req.Messages)
	s := r.record(resp)
	r.countCall(s.attempt.Response, tokens.Of(&req, resp), err)
	s.attempt.Duration, s.attempt.Streamed, s.attempt.FirstDelta = time.Since(start), r.isStreamed(), r.firstDelta
	if blocked := r.checks.Wait(); blocked != nil {
		err = blocked
	}
	if err == nil {
		err = r.read(ctx, earlier, s, fault)
	}
	if s.attempt.Err == nil {
		s.attempt.Err = err
	}
	r.result.Attempts = append(r.result.Attempts, s.attempt)
	return s, callback.Replace(err, r.hooks.AfterModelCall(ctx, s.attempt))
}

// countCall counts a model call against the run's limits. A call that failed counts
// only its tokens, so an outage takes no call from a run that a batch continues.
func (r *run) countCall(reply *chat.Response, cost int, err error) {
	r.state.SpentTokens = tokens.Add(r.state.SpentTokens, cost)
	if err == nil {
		r.state.ModelCalls++
	} else {
		reply = nil
	}
	if w := r.state.Watcher; w != nil {
		w.AfterCall(reply, cost)
	}
}

// callModel returns the model's reply. If the reply was stopped early, fault is the
// reason.
func (r *run) callModel(ctx context.Context, req *chat.Request) (resp *chat.Response, fault *failure, err error) {
	ctx = origin.NewContext(ctx, r.contracts())
	if r.isStreamed() {
		return r.streamModel(ctx, req)
	}
	err = callback.Do(func() (err error) {
		resp, err = r.model.Complete(ctx, req)
		return err
	})
	if resp == nil && err == nil {
		err = errors.New("structout: the model returned neither a response nor an error")
	}
	return resp, nil, err
}

// nextRequest returns the request for the next model call, as a copy that later
// steps do not modify.
func (r *run) nextRequest() chat.Request {
	req := r.req
	req.Messages, req.Tools = slices.Clone(req.Messages), slices.Clone(req.Tools)
	if r.reader != nil {
		r.reader.after(req.Messages).setFormat(&req)
	}
	return req
}

func (r *run) resultSoFar() *Result[any] {
	res := r.result
	res.Messages = slices.Clip(r.req.Messages)
	return &res
}

// prepareOutput is the first half of building the request that every attempt
// sends. It adds the run's tools, and has the output add its own tools or format.
func (r *run) prepareOutput() (err error) {
	switch {
	case r.model == nil:
		return errors.New("structout: the model is nil")
	case r.prepare == nil:
		return errors.New("structout: the output is nil")
	case len(r.request.Messages) > 0 || len(r.request.Tools) > 0 || r.request.Format != nil:
		return errors.New("structout: WithRequest takes no Messages, Tools or Format: give them as the messages, by WithTools and as the output")
	}
	r.profile = chat.ProfileOf(r.model)
	if err := r.addTools(); err != nil {
		return err
	}
	if r.reader, err = r.prepare(&r.req, r.profile); err != nil {
		return err
	}
	if !r.reader.isPrepared() {
		return errors.New("structout: the output's Prepare returned no Reader")
	}
	return nil
}

// completeRequest is the second half of building the request. It applies the options
// that come after the output, and puts the run's tools in the model's dialect.
func (r *run) completeRequest() (err error) {
	if r.cache != nil {
		r.req.Cache = *r.cache
	}
	if r.corrections {
		if r.reader, err = r.reader.withCorrections(&r.req, r.profile); err != nil {
			return err
		}
	}
	r.req.Messages, r.req.Tools = slices.Clone(r.req.Messages), slices.Clone(r.req.Tools)
	r.result.Mode, r.result.Fallback = r.mode(), r.reader.fallback
	r.callIDs = callid.In(r.req.Messages...)
	for _, tool := range r.reader.tools {
		if r.reader.byTool && tool.binding != nil {
			r.outputContracts = append(r.outputContracts, tool.binding.contract)
		}
	}
	if !r.reader.byTool {
		r.outputContracts = append(r.outputContracts, r.reader.text.contract)
	}
	return r.adaptTools()
}

// addTools adds the run's tools to the request, in no dialect. They are adapted only
// after the output, so that the output comes first if a provider limits its strict
// schemas.
func (r *run) addTools() error {
	if r.profile.NoTools && len(r.tools) > 0 {
		return errors.New("structout: the run has tools, but the model's profile says that it cannot call any; OpenAI's gpt-5.6 and later call them only with openai.WithResponses")
	}
	r.toolsByName = map[string]*runTool{}
	for i, tool := range r.tools {
		switch {
		case tool.run == nil:
			return fmt.Errorf("structout: tool %d of the run is the zero Tool: make it with NewTool", i+1)
		case r.toolsByName[tool.name] != nil:
			return fmt.Errorf("structout: two tools are named %q: rename one", tool.name)
		}
		spec, args, err := tool.plainSpec()
		if err != nil {
			return err
		}
		r.req.Tools = append(r.req.Tools, spec)
		r.toolsByName[tool.name] = &runTool{Tool: tool, args: args}
	}
	return nil
}

// adaptTools puts each tool in the model's dialect, as far as the provider's limits
// allow.
func (r *run) adaptTools() error {
	if len(r.toolsByName) == 0 {
		return nil
	}
	strict := strictSetOf(&r.req, r.profile.Dialect)
	for i, spec := range r.req.Tools {
		tool := r.toolsByName[spec.Name]
		if tool == nil {
			continue
		}
		args, offered, err := argsSpecFor(strict, tool.binding, tool.DistinctNull)
		if err != nil {
			return fmt.Errorf("tool %q: %w", spec.Name, err)
		}
		if offered.fallback != nil {
			r.result.Fallback = errors.Join(r.result.Fallback, fmt.Errorf("tool %q: %w", spec.Name, offered.fallback))
		}
		r.req.Tools[i], tool.args = offered.chatTool(spec.Description), args
		r.toolContracts = append(r.toolContracts, args.contract)
	}
	return nil
}

// mode returns how the output is asked for. It looks at the request, since a user's
// Output may change what a basic one prepared.
func (r *run) mode() Mode {
	switch {
	case r.reader.byTool:
		return ModeTool
	case r.req.Format != nil:
		return ModeNative
	}
	return ModePrompted
}

// isStreamed reports whether the run asks for its replies as streams.
func (r *run) isStreamed() bool { return r.show != nil || r.stopEarly }

// contracts returns those of the schemas that the run sends: the output's, and then the tools'.
func (r *run) contracts() []*contract { return slices.Concat(r.outputContracts, r.toolContracts) }

// fields indexes the fields of the run's schemas. It covers both the form that was
// sent and the plain one, since a model may write either.
func (r *run) fields() *schemadoc.Fields {
	var schemas []*jsontree.Value
	contracts := r.contracts()
	if r.reader.isPrepared() {
		contracts = append(contracts, r.reader.text.contract)
	}
	for _, c := range contracts {
		schemas = append(schemas, c.Schema, c.Plain().Schema)
	}
	return schemadoc.NewFields(schemas...)
}
