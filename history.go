package structout

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/reply/correction"
	"github.com/structout/structout/internal/reply/doubt"
	"github.com/structout/structout/internal/text/report"
)

// This file rebuilds a Reader's history from its conversation, which is its only
// state. Before a reply is read, the earlier ones are read again, to learn what was
// rejected and what the model was asked. A run, a caller's own loop and a stored
// conversation therefore all make the same decisions. Checks that may have side
// effects do not run again; their errors are parsed from the re-prompts.

// afterLastUserMessage returns the messages after the last one that the user wrote.
// A re-prompt does not count as the user's.
func afterLastUserMessage(messages []chat.Message) []chat.Message {
	for i, m := range slices.Backward(messages) {
		if m.Role == chat.RoleUser && !isRejection(m) {
			return messages[i+1:]
		}
	}
	return messages
}

// after returns the Reader for the reply that follows messages, which must not change.
func (r *reader) after(messages []chat.Message) *reader {
	next := *r
	next.messages, next.request = afterLastUserMessage(messages), nil
	return &next
}

// follow makes the messages of req, which r has just prepared, its conversation.
func (r *reader) follow(req *chat.Request) {
	r.messages, r.request = slices.Clone(afterLastUserMessage(req.Messages)), new(atomic.Pointer[chat.Request])
	r.request.Store(req)
}

// before returns the reader for resp: r itself, or one with the messages that the
// request has now, if r follows one. The caller may have appended resp already.
func (r *reader) before(resp *chat.Response) *reader {
	var req *chat.Request
	if r.request != nil {
		req = r.request.Load()
	}
	if req == nil {
		return r
	}
	messages := req.Messages
	if n := len(messages); n > 0 && reflect.DeepEqual(messages[n-1], resp.Message) {
		messages = messages[:n-1]
	}
	return r.after(messages)
}

// A turn is a reply of the model, with what it was told in return.
type turn struct {
	start    int // the index of its first message
	reply    chat.Message
	reprompt *chat.Message             // for a reply with no call
	answers  map[string][]chat.Message // by call id, which a caller's own loop may repeat
}

// turnsOf groups messages into turns.
func turnsOf(messages []chat.Message) (turns []*turn) {
	last := &turn{answers: map[string][]chat.Message{}}
	begin := func(start int, reply chat.Message) {
		last = &turn{start: start, reply: reply, answers: map[string][]chat.Message{}}
		turns = append(turns, last)
	}
	for i, m := range messages {
		switch m.Role {
		case chat.RoleAssistant:
			begin(i, m)
		case chat.RoleTool:
			last.answers[m.ToolCallID] = append(last.answers[m.ToolCallID], m)
		case chat.RoleUser:
			if turns == nil || last.reprompt != nil || len(last.reply.ToolCalls) > 0 {
				begin(i, chat.Message{}) // an empty reply is not stored
			}
			last.reprompt = &messages[i]
		}
	}
	return turns
}

// answerTo returns the answer to one of the turn's calls, or nil.
func (t *turn) answerTo(call chat.ToolCall) *chat.Message {
	answers := t.answers[call.ID]
	if i := slices.IndexFunc(answers, func(m chat.Message) bool { return m.ToolName == call.Name || m.ToolName == "" }); i >= 0 {
		return &answers[i]
	}
	return nil
}

// history is what the messages say of the earlier outputs.
type history struct {
	doubt.History
	// last is the JSON of the latest value that was rejected.
	last string
	// rejected is the value that corrections apply to. It is nil if the model has
	// since written one that could not be kept, whose paths would be others.
	rejected *rejectedValue
}

// readHistory reads the earlier outputs in r's conversation again, and returns what
// became of them.
func (r *reader) readHistory() *history {
	h := &history{}
	for _, t := range turnsOf(r.messages) {
		outputs, others := r.splitCalls(t.reply.ToolCalls)
		told := t.reprompt
		if outputs != nil {
			told = t.answerTo(outputs[0])
		}
		earlier := r.after(r.messages[:t.start])
		switch {
		case outputs == nil && others != nil: // it only called ordinary tools
		case told == nil:
			// A run that ends on a faulty text does not add the re-prompt.
			earlier.addUnread(h, t.reply.Text, outputs)
		case !isRejection(*told): // it was accepted, so the history starts again
			h = &history{}
		case len(outputs) > 1 || rejectsUnread(told.Text):
			earlier.addUnread(h, t.reply.Text, outputs)
		default:
			earlier.addRejected(h, t.reply.Text, outputs, told.Text)
		}
	}
	return h
}

// addUnread adds to h a reply that was rejected before its value was checked.
func (r *reader) addUnread(h *history, text string, calls []chat.ToolCall) {
	if answers := r.answersIn(h, text, calls); answers != nil {
		h.RejectPieces(answers...)
		h.rejected = nil
	}
}

// answersIn reads each of the calls to an output, or else the text. It leaves out
// corrections, non-answers and prose.
func (r *reader) answersIn(h *history, text string, calls []chat.ToolCall) (answers []doubt.Answer) {
	for i := range max(len(calls), 1) {
		got, err := r.readOutput(h, text, calls[i:min(i+1, len(calls))])
		isValue := got.source.contract != nil && got.applied == nil && got.other == nil
		if isValue && !errors.Is(err, ErrNoJSON) {
			answers = append(answers, got.answer())
		}
	}
	return answers
}

// addRejected adds to h a reply whose one output was read and rejected. told is the
// re-prompt that it got.
func (r *reader) addRejected(h *history, text string, calls []chat.ToolCall, told string) {
	got, err := r.readOutput(h, text, calls)
	if errors.Is(err, ErrNoJSON) || correction.WereRefused(told) {
		return
	}
	review := got.review(&h.History)
	if isInDoubt(&got, err, review) {
		h.Asked(review, maxErrorsShown)
		if review.Lost {
			return // the earlier value still stands
		}
	}
	if got.source.contract == nil || got.other != nil {
		return
	}
	answer := got.answer()
	answer.Errors = append(checkErrorsTold(told, &got.source), review.Doubts...)
	issues := slices.Concat(got.source.outcome.Issues, answer.Errors)
	if h.rejected.isUnfixedBy(got.applied, issues) {
		return
	}
	h.Reject(review, answer)
	if value := got.source.outcome.Value(); value.Inner != "" {
		h.last = value.Inner
	}
	h.rejected = r.correctable(&got, calls, issues)
	if told == outputDeferred && got.applied == nil {
		h.rejected = nil // it was not wrong
	}
}

// toolHistory returns the history of the calls to the ordinary tool with this name.
func toolHistory(messages []chat.Message, name string, args *binding) *doubt.History {
	h := &doubt.History{}
	for _, t := range turnsOf(afterLastUserMessage(messages)) {
		var rejected []doubt.Answer
		var reviews []doubt.Review
		var accepted []chat.ToolCall
		for _, call := range t.reply.ToolCalls {
			switch told := t.answerTo(call); {
			case call.Name != name || told == nil:
			case !isRejection(*told):
				accepted = append(accepted, call)
			case strings.Contains(told.Text, fixErrors):
				got, err := args.readToolArgs(call.Args)
				answer, review := got.answer(), got.review(h)
				answer.Errors = checkErrorsTold(told.Text, &got.source)
				if isInDoubt(&got, err, review) && !rejectsUnread(told.Text) {
					reviews, answer.Errors = append(reviews, review), review.Doubts
					if review.Lost {
						continue
					}
				}
				rejected = append(rejected, answer)
			}
		}
		for _, call := range accepted {
			if !h.HasRejected() {
				break
			}
			if got, err := args.readToolArgs(call.Args); err == nil {
				h.AcceptCall(got.answer())
			}
		}
		for _, review := range reviews {
			h.Asked(review, maxErrorsShown)
		}
		h.RejectCalls(rejected...)
	}
	return h
}

// answer returns the reading as package doubt takes it.
func (p *parsed) answer() doubt.Answer {
	a := doubt.Answer{Contract: p.source.contract, Text: p.source.text, Outcome: &p.source.outcome}
	if p.applied != nil {
		a.Removed = p.applied.Removed
	}
	return a
}

// review returns the doubts about the reading, given the history h.
func (p *parsed) review(h *doubt.History) doubt.Review {
	switch {
	case p.other == (absent{}):
		return h.Review(doubt.Answer{})
	case p.other != nil || p.source.contract == nil:
		return doubt.Review{}
	}
	return h.Review(p.answer())
}

// isInDoubt reports whether the re-prompt for a reading should be the doubts of its
// review. err is the reading's error. Errors come before doubts, except after
// corrections, which may have lost a part of the value.
func isInDoubt(got *parsed, err error, review doubt.Review) bool {
	_, isInvalid := asInvalid(err)
	return len(review.Doubts) > 0 && (err == nil || (isInvalid && got.applied != nil))
}

// checkErrorsTold returns the errors from users' checks that a re-prompt lists, and
// that reading the reply again does not find.
func checkErrorsTold(reprompt string, reply *source) (issues []report.Issue) {
	found := map[string]bool{}
	for _, issue := range reply.outcome.Issues {
		found[report.FormatLoc(issue.Loc)] = true
	}
	paths := report.Paths{JSON: reply.outcome.Value().Written}
	for path, message := range checkErrorsIn(reprompt) {
		if !found[path] && paths.JSON != "" {
			issue := report.Issue{Problem: report.ValueError(message)}
			issue.Loc, issue.Input = paths.Find(path)
			issues = append(issues, issue)
		}
	}
	return issues
}
