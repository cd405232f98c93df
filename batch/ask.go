package batch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/seam"
	"github.com/structout/structout/internal/run/tokens"
)

// progress is the part of an unfinished run that was paid for. A later batch
// continues from it.
type progress struct {
	// Messages come after the input's own in the last request.
	Messages []chat.Message `json:"messages,omitempty"`
	// Reply is the reply to that request, if it had one. It is read again.
	Reply *chat.Response `json:"reply,omitempty"`
	// Reprompted says that a reply in Messages was rejected.
	Reprompted bool `json:"reprompted,omitempty"`
	// Counts are as they stood before Reply was read, so that an outage gives the run no more of any limit.
	seam.Counts
}

func (p progress) isEmpty() bool { return len(p.Messages) == 0 && p.Reply == nil }

// errNoBudget ends a run that was started only to read a stored reply.
var errNoBudget = errors.New("batch: the input needs another model call, and the budget is spent; TokenBudget allows more")

// ask runs j, continuing from any progress that it has. It fills in j's outcome and
// returns its error. If the run fails, j.progress says how far it got.
func (r *runner[T]) ask(ctx context.Context, j *job[T]) error {
	earlier := j.progress
	calls := newModelCalls(earlier, j.withinBudget)
	model := r.model
	if earlier.Reply != nil {
		model = chat.Wrap(model, calls.complete)
	}
	opts := append([]structout.RunOption{
		new(structout.Reader[T]).Internal(seam.Token{}).ShareState(&calls.state),
	}, r.runOptions...)
	res, err := structout.Generate(ctx, model, r.output, slices.Concat(j.Input.Messages, earlier.Messages), opts...)

	res.Usage = res.Usage.Add(j.Result.Usage)
	j.Result, j.spent = res, tokens.Add(j.spent, calls.spent)
	j.FirstTry = err == nil && !earlier.Reprompted && !anyRejected(res.Attempts)
	j.answer, j.fields = calls.state.AnswerJSON, addFailedFields(j.fields, res.Attempts, calls.state.Fields.Name)
	if chat.NameOf(r.model) == "" {
		for _, attempt := range res.Attempts {
			if attempt.Response != nil {
				j.author = attempt.Response.Model
			}
		}
	}
	if err != nil && !slices.ContainsFunc(j.Input.Messages, isPending) {
		j.progress = calls.progress(res.Attempts)
	}
	return err
}

// isPending reports whether m waits for a decision. A run changes such a message,
// so what comes after it cannot be added to the input's own messages.
func isPending(m chat.Message) bool { return m.Pending != "" }

func anyRejected(attempts []structout.Attempt) bool {
	return slices.ContainsFunc(attempts, func(a structout.Attempt) bool { return a.Err != nil })
}

// modelCalls follows the model calls of one run, to count their tokens and to know
// from where a failed run can continue.
type modelCalls struct {
	earlier      progress // its Reply answers the first call, if it has one
	withinBudget bool

	state seam.RunState
	count int // the calls so far, with the one that is about to start
	given int // the number of messages in the first request
	spent int // tokens, as a budget counts them
	// last is the progress at the last call that was meant for the model, without the earlier messages.
	last *progress
}

func newModelCalls(earlier progress, withinBudget bool) *modelCalls {
	c := &modelCalls{earlier: earlier, withinBudget: withinBudget}
	c.state.Watcher, c.state.Counts = c, cloneCounts(earlier.Counts)
	if earlier.Reply != nil {
		c.state.ModelCalls, c.state.SpentTokens = 0, 0 // no limit keeps a reply that was paid for from being read
	}
	return c
}

func cloneCounts(counts seam.Counts) seam.Counts {
	counts.ToolReprompts = maps.Clone(counts.ToolReprompts)
	return counts
}

func (c *modelCalls) isAnsweredByJournal() bool { return c.earlier.Reply != nil && c.count == 1 }

// complete wraps the model in a run that has a stored reply. It answers the first
// call with that reply, and refuses later ones if the budget is spent.
func (c *modelCalls) complete(ctx context.Context, req *chat.Request, model chat.Model) (*chat.Response, error) {
	switch stored := c.earlier.Reply; {
	case c.isAnsweredByJournal():
		return &chat.Response{Message: stored.Message, Finish: stored.Finish, ID: stored.ID, Model: stored.Model}, nil
	case !c.withinBudget:
		return nil, errNoBudget
	}
	return model.Complete(ctx, req)
}

// BeforeCall implements [seam.Watcher].
func (c *modelCalls) BeforeCall(messages []chat.Message) {
	c.count++
	if c.count == 1 {
		c.given = len(messages)
	}
	if !c.isAnsweredByJournal() {
		c.last = &progress{Messages: messages[c.given:], Counts: cloneCounts(c.state.Counts)}
	}
}

// AfterCall implements [seam.Watcher].
func (c *modelCalls) AfterCall(reply *chat.Response, cost int) {
	if c.isAnsweredByJournal() {
		c.state.ModelCalls, c.state.SpentTokens = c.earlier.ModelCalls, c.earlier.SpentTokens // they include this reply
		return
	}
	c.spent = tokens.Add(c.spent, cost)
	c.last.Reply, c.last.ModelCalls, c.last.SpentTokens = reply, c.state.ModelCalls, c.state.SpentTokens
}

// progress returns how far the run got, given its attempts.
func (c *modelCalls) progress(attempts []structout.Attempt) progress {
	if c.last == nil {
		return c.earlier
	}
	p := *c.last
	p.Messages = slices.Concat(c.earlier.Messages, p.Messages)
	p.Reprompted = c.earlier.Reprompted || anyRejected(attempts[:c.count-1])
	return p
}
