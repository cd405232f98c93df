package structout

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/finish"
	"github.com/structout/structout/internal/run/tokens"
)

// A step is one reply of the model, with the answers to its calls.
type step struct {
	attempt Attempt
	// answers points into the conversation, by call id. Each call has an answer
	// from the start, which is replaced as more is known, so the conversation
	// is whole however the step ends.
	answers  map[string]*chat.Message
	accepted *Reading[any] // the output, if it passed
	source   source        // what the output was read from
	jobs     []*job        // the calls to ordinary tools
	badArgs  int           // how many jobs have arguments that do not fit
}

// record appends a reply to the conversation, with a provisional answer to each of
// its calls, and returns its step. reply is nil if the call failed.
func (r *run) record(reply *chat.Response) *step {
	if reply == nil {
		return &step{}
	}
	resp := *reply
	resp.Message = assistantTurn(resp.Message, r.callIDs)
	r.result.Usage = r.result.Usage.Add(tokens.Reported(resp.Usage))

	if isDiscarded(&resp) {
		// The answers are not those of the conversation, which stays as it is.
		return &step{attempt: Attempt{Response: &resp}, answers: answersByID(answerEach(resp.Message.ToolCalls, notExecuted, true))}
	}
	if !isEmptyTurn(resp.Message) {
		r.req.Messages = append(r.req.Messages, resp.Message)
	}
	first := len(r.req.Messages)
	r.req.Messages = append(r.req.Messages, answerEach(resp.Message.ToolCalls, notExecuted, true)...)
	return &step{attempt: Attempt{Response: &resp}, answers: answersByID(r.req.Messages[first:])}
}

// answersByID returns pointers to the tool messages in messages, by their call ids.
func answersByID(messages []chat.Message) map[string]*chat.Message {
	answers := map[string]*chat.Message{}
	for i, message := range messages {
		if message.Role == chat.RoleTool {
			answers[message.ToolCallID] = &messages[i]
		}
	}
	return answers
}

// read checks the output, the tool names and the arguments in a reply, and adds a
// job for each call to an ordinary tool. If the output or a tool name must be
// re-prompted, that counts once against MaxReprompts. earlier is the conversation
// before the reply, and fault is set if the reply was stopped early.
func (r *run) read(ctx context.Context, earlier []chat.Message, s *step, fault *failure) error {
	if r.takeBadToolCall(s) {
		return nil
	}
	var reading Reading[any]
	var err error
	if fault != nil {
		reading, err = r.reader.reject(reading, nil, *fault)
	} else {
		reading, s.source, err = r.reader.after(earlier).read(ctx, s.attempt.Response)
	}
	s.attempt.Corrected = reading.Corrected
	s.attempt.Repairs, s.attempt.IgnoredKeys = slices.Clip(reading.Repairs), slices.Clip(reading.IgnoredKeys)
	s.applyReading(reading, err)
	if err != nil {
		return err
	}
	retry, unknowns := reading.Retry, 0
	histories := map[*runTool]*doubt.History{}
	for _, call := range reading.Calls {
		if tool := r.toolsByName[call.Name]; tool != nil {
			if histories[tool] == nil {
				histories[tool] = toolHistory(earlier, call.Name, tool.args)
			}
			args, err := tool.args.checkToolArgs(ctx, call.Args, histories[tool])
			s.addJob(tool, call, rand.Text(), args, err).questioned = args.inDoubt || histories[tool].HasAsked()
			continue
		}
		unknowns++
		if unknowns > maxCallsExplained {
			s.answer(answer(call, notExplained, true))
			continue
		}
		unknown, err := r.reader.reject(Reading[any]{}, []chat.ToolCall{call}, unknownTool(call.Name, r.req.Tools))
		s.applyReading(unknown, err)
		if err != nil {
			return err
		}
		retry = cmp.Or(retry, unknown.Retry)
	}
	if retry == nil {
		return nil
	}
	r.state.Reprompts++
	if r.state.Reprompts > r.maxReprompts {
		return &UnexpectedModelBehaviorError{Message: fmt.Sprintf("Exceeded maximum output retries (%d)", r.maxReprompts), Err: retry}
	}
	if len(s.answers) == 0 && !isDiscarded(s.attempt.Response) {
		r.req.Messages = append(r.req.Messages, reading.Answers...)
	}
	return nil
}

// takeBadToolCall handles a reply whose one call the provider could not read, if
// that call names an ordinary tool, and reports whether it did. The call counts as
// one with bad arguments, so the tool does not run.
func (r *run) takeBadToolCall(s *step) bool {
	calls := s.attempt.Response.Message.ToolCalls
	if finish.Meaning(s.attempt.Response.Finish) != chat.FinishBadCall || len(calls) != 1 || r.toolsByName[calls[0].Name] == nil {
		return false
	}
	tool := r.toolsByName[calls[0].Name]
	args, err := tool.args.readToolArgs(calls[0].Args)
	j := s.addJob(tool, calls[0], "", args, err)
	if err == nil {
		j.argsErr = &ModelRetry{Message: unreadableCall}
		s.noteError(j.argsErr)
	}
	return true
}

// applyReading records the reading of the reply, or of one call in it.
func (s *step) applyReading(reading Reading[any], err error) {
	for _, message := range reading.Answers {
		if message.Role == chat.RoleTool {
			s.answer(message)
		}
	}
	switch {
	case reading.Retry != nil:
		s.noteError(reading.Retry.Err)
	case err == nil && !reading.Again:
		s.accepted = &reading
	}
}

// answer replaces the provisional answer to a call with message.
func (s *step) answer(message chat.Message) { *s.answers[message.ToolCallID] = message }

// noteError adds err to the error of the step's attempt.
func (s *step) noteError(err error) {
	if s.attempt.Err != nil {
		err = errors.Join(s.attempt.Err, err)
	}
	s.attempt.Err = err
}

// addJob adds a job for a call to tool. got and err are the result of reading its
// arguments, and key is its idempotency key.
func (s *step) addJob(tool *runTool, call chat.ToolCall, key string, got parsed, err error) *job {
	s.attempt.Repairs = append(s.attempt.Repairs, got.repairs...)
	s.attempt.IgnoredKeys = append(s.attempt.IgnoredKeys, got.ignored...)
	j := &job{
		tool: tool, call: Call{ID: call.ID, Name: call.Name, Args: got.value}, key: key,
		source: got.source, argsErr: err, mayConfirm: got.mayConfirm,
		answer: s.answers[call.ID],
	}
	if err != nil {
		s.badArgs++
		j.unexplained = s.badArgs > maxCallsExplained && !j.mayConfirm // a doubt is settled only by asking
		if !j.unexplained {
			s.noteError(err)
		}
	}
	s.jobs = append(s.jobs, j)
	return j
}

// failed reports whether any call was answered with an error.
func (s *step) failed() bool {
	for _, message := range s.answers {
		if message.IsError {
			return true
		}
	}
	return false
}

// dropOutput withdraws the step's accepted output, if it has one, and tells the
// model why.
func (s *step) dropOutput(why string) {
	if s.accepted == nil {
		return
	}
	for _, message := range s.accepted.Answers {
		message.Text, message.IsError = why, true
		s.answer(message)
	}
	s.accepted = nil
}

// directReturn returns the error that ends the run if the step called only tools
// with ReturnDirect, and all of them succeeded. Otherwise it returns nil.
func (r *run) directReturn(s *step) *DirectReturnError {
	var direct *DirectReturnError
	for _, call := range s.attempt.Response.Message.ToolCalls {
		tool, message := r.toolsByName[call.Name], s.answers[call.ID]
		if tool == nil || !tool.ReturnDirect || message.IsError {
			return nil
		}
		direct = &DirectReturnError{ToolName: call.Name, Result: message.Text}
	}
	return direct
}

// A job is one call to an ordinary tool.
type job struct {
	tool        *runTool
	call        Call
	source      source        // of the arguments
	argsErr     error         // from reading them
	mayConfirm  bool          // argsErr is a doubt, which the same call again would settle
	questioned  bool          // the model is or was asked about a doubt in this tool's arguments
	unexplained bool          // too many calls before this one had bad arguments to explain argsErr
	key         string        // the idempotency key
	decision    *Decision     // set after Resume
	answer      *chat.Message // its place in the conversation
	reprompts   int           // the steps in a row before this one in which the tool failed

	outcome outcome
	fatal   error // what ends the run
}

// An outcome says what became of a job.
type outcome uint8

const (
	notDone outcome = iota // not run, or failed without counting against MaxReprompts
	succeeded
	reprompted
	paused
)

// runTools answers the step's ordinary calls, and returns those that need a
// decision. After an error that ends the run, no further call starts.
func (r *run) runTools(ctx context.Context, s *step) (pending []Call, err error) {
	var ended atomic.Bool
	do := func(j *job) {
		if !ended.Load() {
			if j.fatal = j.do(ctx, &r.runConfig); j.fatal != nil {
				ended.Store(true)
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(r.maxConcurrentTools)
	for _, j := range s.jobs {
		j.reprompts = r.state.ToolReprompts[j.tool.name]
		if r.maxConcurrentTools == 1 {
			do(j)
		} else {
			group.Go(func() error { do(j); return nil })
		}
	}
	_ = group.Wait() // each job keeps its error, so that the first in call order wins

	for _, j := range s.jobs {
		if j.fatal != nil {
			return nil, j.fatal
		}
	}
	r.countReprompts(s.jobs)
	for _, j := range s.jobs {
		if j.outcome == paused {
			j.reply(callPending, false)
			j.answer.Pending = j.key
			pending = append(pending, j.call)
		}
	}
	return pending, nil
}

// countReprompts counts a step once for each tool that failed in it, and clears
// the count of those that only succeeded.
func (r *run) countReprompts(jobs []*job) {
	failed := map[*runTool]bool{}
	for _, j := range jobs {
		if j.outcome == reprompted && !failed[j.tool] {
			failed[j.tool] = true
			if r.state.ToolReprompts == nil {
				r.state.ToolReprompts = map[string]int{}
			}
			r.state.ToolReprompts[j.tool.name]++
		}
	}
	for _, j := range jobs {
		if j.outcome == succeeded && !failed[j.tool] {
			delete(r.state.ToolReprompts, j.tool.name)
		}
	}
}

// do answers the call, by a decision, a re-prompt or the tool itself, or marks it as
// paused. It returns only an error that ends the run.
func (j *job) do(ctx context.Context, c *runConfig) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var result string
	var err error
	switch {
	case j.argsErr != nil && j.isDecided():
		result, err = j.decided()
	case j.argsErr != nil:
		if invalid, ok := asInvalid(j.argsErr); ok {
			return j.reprompt(c, RetryPrompt{Errors: invalid.Errors}, invalid)
		}
		err = j.argsErr
	case j.decision == nil && j.tool.NeedsApproval:
		j.outcome = paused
		return nil
	default:
		result, err = j.withinHooks(ctx, &c.hooks)
	}
	if err != nil {
		return j.fail(c, err)
	}
	j.succeed(result)
	return nil
}

// isDecided reports whether a decision answers in the tool's place.
func (j *job) isDecided() bool { return j.decision != nil && !j.decision.Approve }

// decided returns the result or the error that the job's decision gives in place of
// the tool's.
func (j *job) decided() (string, error) {
	if d := j.decision; d.Err != nil || d.Result != "" {
		return d.Result, d.Err
	}
	return "", &ToolFailure{Message: callDenied}
}

// withinHooks returns the answer to a call whose arguments fit, from within
// AroundToolCall.
func (j *job) withinHooks(ctx context.Context, hooks *Hooks) (string, error) {
	withKey := func(ctx context.Context) context.Context { return context.WithValue(ctx, idempotencyKey{}, j.key) }
	began := false
	result, err := hooks.aroundToolCall(withKey(ctx), j.call, func(ctx context.Context) (string, error) {
		began = true
		if j.isDecided() {
			return j.decided()
		}
		return j.invoke(withKey(ctx), hooks) // again, in case a hook made a context of its own
	})
	if !began {
		err = j.blocked(err)
	}
	return result, err
}

// invoke runs the tool between its before-hook and its after-hooks.
func (j *job) invoke(ctx context.Context, hooks *Hooks) (result string, err error) {
	call := j.call
	if err := hooks.BeforeToolCall(ctx, &call); err != nil {
		return "", j.blocked(err)
	}
	err = callback.Do(func() (err error) {
		result, err = j.tool.run(ctx, call)
		return err
	})
	if err != nil {
		return "", callback.Replace(err, hooks.OnToolError(ctx, call, err))
	}
	return hooks.AfterToolCall(ctx, call, result)
}

// blocked returns the error for a call that a hook kept from running by returning
// err.
func (j *job) blocked(err error) error {
	if _, block := errorForModel(err); block != nil {
		return &ToolFailure{Message: blockedText(j.call.Name, block.Message)}
	}
	return err
}

// fail answers a call that failed with err. It returns nil if err was meant for the
// model, unless the tool's re-prompts have run out.
func (j *job) fail(c *runConfig, err error) error {
	switch retry, failed := errorForModel(err); {
	case retry != nil:
		prompt := RetryPrompt{Text: retry.Message}
		if placed := j.source.placedErrors(j.call.Name, err); placed != nil {
			prompt.Errors = placed.Errors
		}
		return j.reprompt(c, prompt, err)
	case failed != nil:
		j.reply(failed.Message, true)
		return nil
	}
	j.reply(callFailed, true) // the error's text was not written for a model
	return err
}

// reprompt answers the call with a re-prompt. It returns an error if the run must
// end instead, because of RawToolErrors or the tool's MaxReprompts.
func (j *job) reprompt(c *runConfig, prompt RetryPrompt, cause error) error {
	prompt.ToolName, prompt.ToolCallID = j.call.Name, j.call.ID
	retry := &ToolRetryError{Retry: prompt, Err: cause}
	if j.unexplained {
		j.reply(notExplained, true)
	} else {
		j.reply(retry.toolReprompt()+j.advice(prompt), true)
	}
	j.outcome = reprompted
	switch limit := j.tool.maxReprompts(j.questioned); {
	case c.rawToolErrors && j.decision != nil && j.decision.Err != nil:
		return retry
	case c.rawToolErrors:
		return cause
	case j.reprompts >= limit:
		message := fmt.Sprintf("Tool %s exceeded max retries count of %d: %v", quoteName(j.call.Name), limit, cause)
		return &UnexpectedModelBehaviorError{Message: message, Err: retry}
	}
	return nil
}

// advice returns the text that follows a re-prompt that lists errors. A tool's own
// message gets none, since it may ask for fewer arguments.
func (j *job) advice(prompt RetryPrompt) (text string) {
	if len(prompt.Errors) == 0 {
		return ""
	}
	if j.mayConfirm {
		text = confirmAnswer
	}
	if doubt.MayShrink(doubt.Answer{Contract: j.source.contract, Text: j.source.text, Outcome: &j.source.outcome, Errors: issuesOf(prompt.Errors)}) {
		text += writeWholeCall
	}
	return text
}

func (j *job) succeed(result string) {
	j.reply(result, false)
	j.outcome = succeeded
}

// reply sets the call's answer in the conversation.
func (j *job) reply(text string, isError bool) {
	*j.answer = answer(chat.ToolCall{ID: j.call.ID, Name: j.call.Name}, text, isError)
}
