package structout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply/correction"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/callid"
	"github.com/structout/structout/internal/run/finish"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/prose"
)

// Reader reads the replies to a request that an [Output] prepared. It is for callers
// that have their own client and loop. It does not count re-prompts. It is safe for
// concurrent use, but Read must not run while that request is being changed.
//
// A Reader keeps no history of its own. It learns from the conversation which answers
// were rejected, so it notices when a new answer has lost parts of an earlier one. It
// also learns which doubts the model was already asked about. A doubt is about a
// value that fits but may not be what was meant, such as one with a misspelt
// optional key.
//
// For the Reader from Prepare, the conversation is that of the prepared request, with
// whatever the caller has appended to it. [Reader.Continue] and [Reading.Next] give
// a Reader for the conversation as it stands at that call. Use one of them if the
// conversation is kept anywhere else than in the request.
type Reader[T any] struct {
	core reader
}

// untyped returns r, which may be nil, without its type parameter.
func (r *Reader[T]) untyped() *reader {
	if r == nil {
		return nil
	}
	return &r.core
}

// typedReader returns r, which may be nil, as a Reader of T.
func typedReader[T any](r *reader) *Reader[T] {
	if r == nil {
		return nil
	}
	return &Reader[T]{*r}
}

// A reader is a [Reader] without its type parameter.
type reader struct {
	output   output
	whole    *binding // the union of the variants and the non-answers
	text     *binding // whole, in the form that the text of a reply has
	tools    []outputTool
	byTool   bool  // the output is expected as a tool call
	fallback error // why the request is not in the profile's dialect

	corrections *correctionSpecs // nil unless they are on
	messages    []chat.Message   // those after the user's last message
	// request holds the request that was prepared, whose messages Read uses in place
	// of those above, until Continue takes it over. It is nil in later readers.
	request *atomic.Pointer[chat.Request]
}

// An outputTool is a tool by which the model can answer.
type outputTool struct {
	toolSpec
	boundName string   // the binding's name, before it was made legal for a tool
	binding   *binding // nil for a non-answer
	union     bool     // its arguments pick the variant
	// read is nil for the tool that takes corrections.
	read func(args string) (parsed, error)
}

// Reading is the result of reading one reply with a [Reader]. It is filled in even
// if there is an error.
type Reading[T any] struct {
	_ struct{}

	// Value is the accepted value, if there is no error and Again is false.
	Value T
	// Absent reports that an optional output was left out.
	Absent bool
	// Name is the variant that the model chose.
	Name string
	// Repairs are the changes that were made to the output to read it.
	Repairs []Repair
	// IgnoredKeys are the places, such as "items.2.colour", of the keys that the
	// schema does not name. They are not listed in Repairs.
	IgnoredKeys []string
	// Corrected lists the paths that the reply changed, if it held corrections.
	Corrected []string
	// Calls are the calls to other tools, for the caller to answer.
	Calls []chat.ToolCall
	// Answers are the messages to send after the reply: the re-prompt, or the tool
	// message for an accepted call. Together with the caller's answers to Calls,
	// they answer every call.
	Answers []chat.Message
	// Again says to call the model again.
	Again bool
	// Retry is set if Answers is a re-prompt. Count these, to bound the loop.
	Retry *ToolRetryError
	// Next is set if Retry is. It is the Reader for the next reply, for a loop that
	// does not use [Reader.Continue]. Its conversation ends with this reply and Answers.
	Next *Reader[T]
}

var errNoReader = errors.New("structout: a Reader must come from an output's Prepare")

// isPrepared reports whether r, which may be nil, comes from an output's Prepare.
func (r *reader) isPrepared() bool { return r != nil && r.text != nil }

// Read checks one reply. A failure that the output's policy re-prompts is not
// returned as an error; the Reading has Again and Retry set instead.
//
// The error is a failure that the policy does not re-prompt, an error from Check, or
// a [*RefusalError]. It wraps [ErrTokenLimit] for a reply that a token limit cut
// off, and [ErrNoOutput] for an empty answer with an unknown finish reason.
func (r *Reader[T]) Read(ctx context.Context, resp *chat.Response) (Reading[T], error) {
	reading, next, err := r.untyped().readAndContinue(ctx, resp)
	return typedReading[T](reading, next), err
}

// typedReading returns reading as one of T, whose Next is next.
func typedReading[T any](reading Reading[any], next *reader) Reading[T] {
	return Reading[T]{
		Value: typed[T](reading.Value), Absent: reading.Absent, Name: reading.Name,
		Repairs: reading.Repairs, IgnoredKeys: reading.IgnoredKeys, Corrected: reading.Corrected,
		Calls: reading.Calls, Answers: reading.Answers, Again: reading.Again, Retry: reading.Retry,
		Next: typedReader[T](next),
	}
}

// Continue turns req into the next request of the conversation, and returns the
// Reader for the reply to it. reading must be the result of r.Read for resp.
//
// As a run does, Continue appends the reply, and then an answer to each of its calls
// in order, or the re-prompt if it has no calls. If the re-prompt asks for
// corrections, it sets the format for them. After an accepted value, the new Reader
// has no history. A reply that ended with schema_enforcement_failed leaves req
// unchanged.
//
// results[i] answers reading.Calls[i], and needs only its Text and IsError. For a
// call with no result, the model is told that the tool is unknown or was not run.
func (r *Reader[T]) Continue(req *chat.Request, resp *chat.Response, reading Reading[T], results ...chat.Message) *Reader[T] {
	if r == nil || req == nil || resp == nil {
		return r
	}
	untyped := Reading[any]{Calls: reading.Calls, Answers: reading.Answers, Again: reading.Again}
	return typedReader[T](r.core.advance(req, resp, untyped, results))
}

// readAndContinue is [Reader.Read]. It returns the reading's Next separately.
func (r *reader) readAndContinue(ctx context.Context, resp *chat.Response) (reading Reading[any], next *reader, err error) {
	switch {
	case !r.isPrepared():
		return reading, nil, errNoReader
	case resp == nil:
		return reading, nil, errors.New("structout: the response is nil")
	}
	r = r.before(resp)
	reading, _, err = r.read(ctx, resp)
	if reading.Retry != nil {
		next = r.advance(&chat.Request{Messages: r.messages}, resp, reading, nil)
	}
	return reading, next, err
}

// advance is [Reader.Continue].
func (r *reader) advance(req *chat.Request, resp *chat.Response, reading Reading[any], results []chat.Message) *reader {
	if isDiscarded(resp) {
		return r
	}
	if r.request != nil {
		r.request.CompareAndSwap(req, nil)
	}
	turn := assistantTurn(resp.Message, callid.In(req.Messages...))
	req.Messages = slices.Clip(req.Messages)
	if !isEmptyTurn(turn) {
		req.Messages = append(req.Messages, turn)
	}
	// Ids may be empty or repeated, so only the order says which answer is whose.
	answers, others := reading.Answers, 0
	for i, call := range resp.Message.ToolCalls {
		result := chat.Message{Text: notExplained, IsError: true}
		switch {
		case others < len(reading.Calls) && reading.Calls[others] == call:
			if others < len(results) {
				result = results[others]
			} else if others < maxCallsExplained && !slices.ContainsFunc(req.Tools, func(t chat.Tool) bool { return t.Name == call.Name }) {
				result.Text = unknownTool(call.Name, req.Tools).text
			}
			others++
		case len(answers) > 0:
			result, answers = answers[0], answers[1:]
		}
		req.Messages = append(req.Messages, answer(turn.ToolCalls[i], result.Text, result.IsError))
	}
	req.Messages = append(req.Messages, answers...)
	next := r.after(nil)
	// The answer to a call shows whether it was accepted, but nothing shows that of a text.
	if reading.Again || len(reading.Answers) > 0 {
		next.messages = slices.Clone(afterLastUserMessage(req.Messages))
	}
	next.setFormat(req)
	return next
}

// read checks one reply, and leaves the reading's Next nil. It also
// returns the source of the output, if it got as far as judging one.
func (r *reader) read(ctx context.Context, resp *chat.Response) (Reading[any], source, error) {
	if reading, done, err := r.readFinish(resp); done {
		return reading, source{}, err
	}
	end, text := finish.Meaning(resp.Finish), resp.Message.Text
	outputs, others := r.splitCalls(resp.Message.ToolCalls)
	reading := Reading[any]{Calls: others}
	if outputs == nil && (others != nil || end == chat.FinishPaused) {
		// Text beside a call was written before the call's result was known.
		reading.Again = true
		return reading, source{}, nil
	}
	reject := func(f failure) (Reading[any], source, error) {
		reading, err := r.reject(reading, outputs, f)
		return reading, source{}, err
	}
	h := r.readHistory()
	if len(outputs) > 1 {
		return reject(severalOutputs(outputs, r.answersIn(h, text, outputs)))
	}
	got, err := r.readOutput(h, text, outputs)
	isAbsent := err == nil && got.other == (absent{})
	if isAbsent && outputs != nil && r.hasAnswer(text) {
		return reject(failure{err: &ModelRetry{Message: answerAndNone}, text: answerAndNone + fixErrors})
	}
	if outputs != nil {
		text = outputs[0].Args
	}
	if end == finish.Unknown && (isAbsent || (err == nil && isEmpty(text, got.name))) {
		return Reading[any]{Answers: answerEach(resp.Message.ToolCalls, notExecuted, true)}, source{}, unknownFinishError(resp)
	}
	reading, err = r.judge(ctx, h, reading, outputs, &got, err)
	return reading, got.source, err
}

// readFinish settles a reply by its finish reason, where that is enough: a refusal,
// a token limit, or a call that the provider could not read. If done is false, the
// reply is still to be read.
func (r *reader) readFinish(resp *chat.Response) (reading Reading[any], done bool, err error) {
	calls := resp.Message.ToolCalls
	var f failure
	switch finish.Meaning(resp.Finish) {
	case chat.FinishRefusal:
		err = &RefusalError{Reason: resp.Message.Text}
	case chat.FinishLength:
		err = r.tokenLimit(resp.Message)
	case finish.Discard:
		f = mistake(&StructuredOutputParsingError{ToolName: r.text.contract.Name, Err: errDiscarded})
	case chat.FinishBadCall:
		f = r.badCall(calls)
	case finish.Unknown:
		// Some clients turn arguments that were cut off into {}.
		mayBeCutOff := func(call chat.ToolCall) bool { return r.tool(call.Name) == nil && isEmpty(call.Args, "") }
		if slices.ContainsFunc(calls, mayBeCutOff) {
			f = failure{err: unknownFinishError(resp), text: callCutShort + fixErrors}
		}
	}
	switch {
	case err != nil:
		return Reading[any]{Answers: answerEach(calls, notExecuted, true)}, true, err
	case f.err != nil:
		reading, err = r.reject(reading, calls, f)
		return reading, true, err
	}
	return reading, false, nil
}

// tokenLimit returns the error for a reply that a token limit cut off. It returns
// nil if the reply can still be used: if only endless white space after a complete
// value was cut, or if the reply is a list whose complete entries are kept.
func (r *reader) tokenLimit(m chat.Message) error {
	last := m.Text
	if n := len(m.ToolCalls); n > 0 {
		last = m.ToolCalls[n-1].Args
	}
	if outputs, others := r.splitCalls(m.ToolCalls); r.text.contract.Item != nil && len(outputs) <= 1 && others == nil {
		if got, err := r.readOutput(r.readHistory(), m.Text, outputs); err == nil && got.source.outcome.BrokeOff {
			return nil
		}
	}
	if !prose.EndsInEndlessSpace(last) {
		return fmt.Errorf("%w: raise MaxTokens or ask for less", ErrTokenLimit)
	}
	if outputs, others := r.splitCalls(m.ToolCalls); len(outputs) <= 1 && others == nil && !isBlankOrNull(last) {
		if _, err := r.readOutput(r.readHistory(), m.Text, outputs); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: the model fell into endless white space, so a higher limit will not help; ask again, or use StopEarly", ErrTokenLimit)
}

// unknownFinishError returns the error for an empty reply whose finish reason is
// unknown.
func unknownFinishError(resp *chat.Response) error {
	return fmt.Errorf("%w: the reply ended for the unknown reason %.64q, so what is empty in it may have been cut off", ErrNoOutput, resp.Finish)
}

// badCall returns the failure for calls that the provider could not read. What is
// left of their arguments is never accepted, but its errors can show the model what
// went wrong.
func (r *reader) badCall(calls []chat.ToolCall) failure {
	name := r.text.contract.Name
	if len(calls) == 1 && calls[0].Name != "" {
		name = calls[0].Name
		if tool := r.tool(name); tool != nil {
			_, err := r.readOutput(r.readHistory(), "", calls)
			if invalid, ok := errors.AsType[*ValidationError](err); ok {
				f := invalidOutput(name, invalid, true)
				if r.corrections != nil {
					f.advice = notCorrectable
				}
				return f
			}
		}
	}
	return mistake(&StructuredOutputParsingError{ToolName: name, Err: errors.New(unreadableCall)})
}

// splitCalls sorts calls into those to an output and those to other tools.
func (r *reader) splitCalls(calls []chat.ToolCall) (outputs, others []chat.ToolCall) {
	for _, call := range calls {
		if r.tool(call.Name) != nil {
			outputs = append(outputs, call)
		} else {
			others = append(others, call)
		}
	}
	return outputs, others
}

// tool returns the output's tool with this name, or nil if it has none.
func (r *reader) tool(name string) *outputTool {
	if name == correction.Name && r.corrections != nil {
		return &outputTool{}
	}
	i := slices.IndexFunc(r.tools, func(t outputTool) bool { return t.name == name || t.boundName == name })
	if i < 0 {
		return nil
	}
	return &r.tools[i]
}

// readOutput reads the one call in calls or, if there is none, the text. It runs no
// check that takes a context, and it allows doubts.
func (r *reader) readOutput(h *history, text string, calls []chat.ToolCall) (parsed, error) {
	if len(calls) == 0 {
		switch {
		case r.output.optional && isBlankOrNull(text) && !r.askedForCorrections():
			return parsed{other: absent{}}, nil
		case r.areCorrections(h, text):
			return r.readCorrections(h, text)
		}
		return r.text.readAllowingDoubts(text)
	}
	call := calls[0]
	tool := r.tool(call.Name)
	if tool.read == nil || (tool.binding != nil && r.areCorrections(h, call.Args)) {
		return r.readCorrections(h, call.Args)
	}
	got, err := tool.read(call.Args)
	if !tool.union {
		got.name = call.Name
	}
	return got, err
}

// judge accepts or rejects an output. got and err are what readOutput returned for
// calls. Doubts are raised before the user's checks run, since those may have side
// effects.
func (r *reader) judge(ctx context.Context, h *history, reading Reading[any], calls []chat.ToolCall, got *parsed, err error) (Reading[any], error) {
	review := got.review(&h.History)
	inDoubt := isInDoubt(got, err, review)
	if !inDoubt {
		err = got.validateContext(ctx, err)
	}
	reading.Name, reading.Repairs, reading.IgnoredKeys = got.name, got.repairs, got.ignored
	if inDoubt {
		return r.reject(reading, calls, doubtfulOutput(h, got, review, calls != nil))
	}
	if why, ok := got.other.(declined); ok && err == nil {
		reading.Answers = answerEach(calls, declineAccepted, false)
		return reading, &RefusalError{Reason: why.Reason}
	}
	f, err := r.check(ctx, got, err, calls != nil)
	if f != nil && h.rejected.isUnfixedBy(got.applied, issuesOf(f.details)) {
		return r.reject(reading, calls, uselessCorrections(h, got, calls != nil))
	}
	if got.applied != nil {
		reading.Corrected = got.applied.Paths
	}
	switch {
	case f != nil:
		r.advise(f, h, got, calls, review)
		return r.reject(reading, calls, *f)
	case err != nil:
		reading.Answers = answerEach(calls, outputNotUsed, true)
		return reading, err
	}
	reading.Value = got.value
	_, reading.Absent = got.other.(absent)
	if reading.Absent {
		reading.Value, reading.Name = r.whole.zero(), ""
	}
	if len(calls) > 0 {
		reading.Answers = answerEach(calls, r.successText(reading, calls[0]), false)
	}
	return reading, nil
}

// check runs the output's Check on got, if err, the error from reading it, is nil.
// It returns what is wrong either as a failure for the model or as an error for the
// caller. Both are nil if the output passes.
func (r *reader) check(ctx context.Context, got *parsed, err error, inCall bool) (*failure, error) {
	invalid, isInvalid := asInvalid(err)
	switch {
	case isInvalid && r.byTool && !inCall:
		return new(missingToolCall(got.text(), got.name, invalid)), nil
	case isInvalid:
		return new(invalidOutput(got.name, invalid, inCall)), nil
	case err != nil || r.output.check == nil:
		return nil, err
	}
	err = callback.Do(func() error { return r.output.check(ctx, got.value) })
	retry := retryIn(err)
	if retry == nil {
		return nil, err
	}
	f := &failure{err: err, text: fixMistakes(retry)}
	if placed := got.source.placedErrors(got.name, err); placed != nil {
		f.text, f.details = fixMistakes(placed), placed.Errors
	}
	return f, nil
}

// advise adds to f how the model should answer it: with corrections if possible, and
// otherwise with the whole value.
func (r *reader) advise(f *failure, h *history, got *parsed, calls []chat.ToolCall, review doubt.Review) {
	switch {
	case got.other != nil: // a non-answer needs no advice
	case got.source.contract == nil: // the corrections failed, so the value stands as it was
		f.rejected = h.rejected
	default:
		answer := got.answer()
		answer.Errors = issuesOf(f.details)
		if doubt.MayShrink(answer) {
			f.advice = writeWholeAnswer
		}
		if !review.Lost {
			f.rejected = r.correctable(got, calls, issuesOf(f.details))
		}
	}
}

// reject asks the policy about f, and answers calls with the re-prompt. If there is
// no call, the re-prompt is a user message. It returns f's error if the policy does
// not re-prompt.
func (r *reader) reject(reading Reading[any], calls []chat.ToolCall, f failure) (Reading[any], error) {
	message, again, err := r.output.handleErrors.decide(f.err)
	if message == "" {
		message = f.text + cmp.Or(r.askForCorrections(f), f.advice)
	}
	reading.Answers = answerEach(calls, message, true)
	if !again {
		return reading, callback.Replace(f.err, err)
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

// hasAnswer reports whether the text beside a call has a value for the output,
// or an object that may be a faulty one.
func (r *reader) hasAnswer(text string) bool {
	if isEmpty(text, "") {
		return false
	}
	got, err := r.text.readAllowingDoubts(text)
	if err == nil {
		return got.other == nil
	}
	return !errors.Is(err, ErrNoJSON) && strings.Contains(prose.AfterReasoning(text), "{")
}

// isBlankOrNull reports whether text, apart from any reasoning, is empty or null.
// That is how a model gives no value when it has not been told how to.
func isBlankOrNull(text string) bool {
	text = prose.AfterReasoning(text)
	return text == "" || text == "null"
}

// isEmpty reports whether text is blank or null, or has only JSON objects and arrays
// that hold nothing but null and name, the name of the variant.
func isEmpty(text, name string) bool {
	const maxDepth = 8
	found := isBlankOrNull(text)
	finder := prose.NewFinder(text, jsontree.Object|jsontree.Array, maxDepth)
	for event, _ := finder.Next(); event != prose.End; event, _ = finder.Next() {
		if event == prose.Discard {
			continue
		}
		if c, ok := finder.Repair(); ok {
			if c.Err != nil || hasValue(jsontree.Tree(c.JSON), name) {
				return false
			}
			found = true
		}
	}
	return found
}

// hasValue reports whether v holds any scalar other than null and name.
func hasValue(v *jsontree.Value, name string) bool {
	if v.Is(jsontree.Object | jsontree.Array) {
		return slices.ContainsFunc(v.Items, func(item *jsontree.Value) bool { return hasValue(item, "") }) ||
			slices.ContainsFunc(v.Members, func(m jsontree.Member) bool { return hasValue(m.Value, name) })
	}
	return v.Kind != jsontree.Null && (name == "" || v.Text != name)
}

// maxCallsExplained is how many calls of one reply get the full text of one kind of
// failure. The others get notExplained, so that the answers to thousands of calls
// are not far longer than the reply.
const maxCallsExplained = 20

// answerEach returns the same answer for each of calls, up to maxCallsExplained.
func answerEach(calls []chat.ToolCall, text string, isError bool) []chat.Message {
	var answers []chat.Message
	for i, call := range calls {
		if i == maxCallsExplained {
			text = notExplained
		}
		answers = append(answers, answer(call, text, isError))
	}
	return answers
}

// answer returns the tool message that answers call.
func answer(call chat.ToolCall, text string, isError bool) chat.Message {
	return chat.Message{Role: chat.RoleTool, ToolCallID: call.ID, ToolName: call.Name, Text: text, IsError: isError}
}

// assistantTurn returns a reply as a conversation holds it: with its role set, and
// with call ids that are not already in taken. It adds those ids to taken.
func assistantTurn(m chat.Message, taken callid.Set) chat.Message {
	m.Role, m.ToolCalls = chat.RoleAssistant, slices.Clone(m.ToolCalls)
	taken.Assign(m.ToolCalls)
	return m
}

// isDiscarded reports whether resp, and what answers it, must be left out of the conversation.
func isDiscarded(resp *chat.Response) bool { return finish.Meaning(resp.Finish) == finish.Discard }

// isEmptyTurn reports whether m is empty. Providers refuse such a message, so it is
// left out of the conversation.
func isEmptyTurn(m chat.Message) bool {
	return strings.TrimSpace(m.Text) == "" && len(m.ToolCalls)+len(m.Files)+len(m.State) == 0
}
