package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/structout/structout"
	"github.com/structout/structout/batch"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/eval/internal/score"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/seam"
	"github.com/structout/structout/internal/text/report"
	"github.com/structout/structout/internal/text/secret"
)

// Run asks m for a T for each case, as one [batch.Run], and scores each value
// against the wanted one. Cases and options are checked before the first request.
//
// A case that the model gets wrong is a result, not an error. A case is unfinished if it
// fails for another cause, such as a rate limit or an outage, or if ctx ends or a
// budget is spent first. It is then not scored, but listed in [Report.Unfinished],
// and Run returns an error with the report of the other cases. With a [batch.Journal],
// the next Run does only those that are unfinished.
//
// A score is a statement about one model, so stored replies count only if they are known
// to be that model's. Name a model of your own with [chat.WithName]. Without a name, only
// the same value of m, in the same process and under the same [WithName], can go on with a
// journal, and fake.RecordMissing returns an error in place of a recorded reply.
func Run[T any](ctx context.Context, m chat.Model, out structout.Output[T], cases []Case[T], opts ...Option) (*Report, error) {
	e, err := newRun(ctx, m, out, cases, opts)
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	modelName := chat.NameOf(m)
	if modelName == "" {
		m = transcript.Unnamed{Model: m, Label: e.name}
	}
	batchOptions := append(e.batchOptions, batch.WithRunOptions(structout.WithHooks(structout.Hooks{BeforeRun: noteInstructions})))
	summary, err := batch.Run(transcript.WithScoring(ctx), m, out, e.inputs, func(o batch.Outcome[T]) error {
		if o.Unfinished && ctx.Err() != nil {
			return nil // it was stopped, and the error of the batch says why
		}
		return e.take(o)
	}, batchOptions...)

	r := e.report()
	r.Model, r.Usage = secret.New().Text(cmp.Or(modelName, strings.Join(slices.Sorted(maps.Keys(e.authors)), " or "))), summary.Usage
	all := report.Plural(len(cases), "case")
	if err != nil {
		err = fmt.Errorf("eval: stopped after %d of %s: %w", r.Cases, all, err)
	} else if i := slices.IndexFunc(e.cases, func(c caseState[T]) bool { return c.unfinished != nil }); i >= 0 {
		err = fmt.Errorf("eval: %d of %s did not finish, by no fault of the model's; with a batch.Journal, the next run does only those: case %q: %w",
			len(r.Unfinished), all, e.cases[i].Name, e.cases[i].unfinished)
	}
	return r, secret.Error(err)
}

// An evaluation is the state of one Run or Score.
type evaluation[T any] struct {
	config
	scorer  *score.Scorer
	cases   []caseState[T]
	authors transcript.Authors // of the replies
}

// A caseState is a case with its wanted tree and, once it has run, its outcome.
type caseState[T any] struct {
	Case[T]
	want *score.Tree
	// zeroMeansNone says that Want is a zero struct, taken to ask for no answer.
	zeroMeansNone bool
	instructions  string
	result        *Result
	resumed       bool
	unfinished    error // why the case ran and has no result
}

// source returns the context in which the case's quotes are looked up, made on first use.
func (c *caseState[T]) source(ctx context.Context) func() context.Context {
	return sync.OnceValue(func() context.Context { return c.context(ctx) })
}

func newRun[T any](ctx context.Context, m chat.Model, out structout.Output[T], cases []Case[T], opts []Option) (*evaluation[T], error) {
	switch {
	case m == nil:
		return nil, errors.New("the model is nil")
	case out == nil:
		return nil, errors.New("the output is nil")
	case len(cases) == 0:
		return nil, errors.New("there are no cases")
	}
	output, err := outputOf(out, chat.Request{Messages: slices.Clone(cases[0].Messages)}, chat.ProfileOf(m))
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(cases, func(c Case[T]) bool { return c.Absent && reflect.ValueOf(&c.Want).Elem().IsZero() }); i >= 0 && !output.Optional {
		return nil, fmt.Errorf("case %q: it wants no answer, which the model can give only to an output with Optional set", cases[i].nameAt(i))
	}
	return newEvaluation(ctx, output, cases, opts)
}

func newEvaluation[T any](ctx context.Context, output seam.Output, cases []Case[T], opts []Option) (*evaluation[T], error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	e := &evaluation[T]{config: c, cases: make([]caseState[T], len(cases)), authors: transcript.Authors{}}
	if e.scorer, err = score.New(output.Contract, c.rules); err != nil {
		return nil, err
	}
	numbers := map[string]int{}
	for i, given := range cases {
		state := &e.cases[i]
		state.Case = given
		state.Name = given.nameAt(i)
		if first := numbers[state.Name]; first > 0 {
			return nil, fmt.Errorf("cases %d and %d are both named %q: reports are paired by name, so rename one", first, i+1, state.Name)
		}
		numbers[state.Name] = i + 1
		if err := e.setWant(ctx, state, output.Optional); err != nil {
			return nil, fmt.Errorf("case %q: %w", state.Name, err)
		}
	}
	return e, nil
}

// outputOf returns the contract of out, by preparing a request that is never sent.
func outputOf[T any](out structout.Output[T], req chat.Request, profile chat.Profile) (output seam.Output, err error) {
	err = callback.Do(func() error {
		reader, err := out.Prepare(&req, profile)
		if err != nil {
			return err
		}
		var ok bool
		if output, ok = reader.Internal(seam.Token{}).Output(); !ok {
			return errors.New("the output's Prepare returned no Reader")
		}
		return nil
	})
	return output, err
}

func (e *evaluation[T]) setWant(ctx context.Context, c *caseState[T], optional bool) (err error) {
	want := reflect.ValueOf(&c.Want).Elem()
	switch {
	case c.Absent && !want.IsZero():
		return errors.New("it has both Absent and a Want: keep one")
	case c.Absent:
		return nil
	case optional && want.Kind() == reflect.Struct && want.IsZero() && !c.loaded:
		c.zeroMeansNone = true
	}
	c.want, err = e.scorer.Want(want, c.source(ctx))
	if err != nil {
		return fmt.Errorf("the wanted value: %w", err)
	}
	return nil
}

type instructionsKey struct{}

// noteInstructions keeps the part of a request that a run's result does not have.
func noteInstructions(ctx context.Context, req chat.Request) error {
	if instructions, ok := ctx.Value(instructionsKey{}).(*string); ok {
		*instructions = req.Instructions
	}
	return nil
}

func (e *evaluation[T]) inputs(yield func(batch.Input) bool) {
	for i := range e.cases {
		c := &e.cases[i]
		derive := func(ctx context.Context) context.Context {
			return c.context(context.WithValue(ctx, instructionsKey{}, &c.instructions))
		}
		if !yield(batch.Input{ID: c.Name, Messages: c.Messages, Context: derive}) {
			return
		}
	}
}

// take scores the outcome of a case, or marks the case as unfinished.
func (e *evaluation[T]) take(o batch.Outcome[T]) error {
	c := &e.cases[o.Index]
	if o.Unfinished {
		c.unfinished = o.Err
		return nil
	}
	for _, attempt := range o.Result.Attempts {
		if attempt.Response != nil {
			e.authors.Add(attempt.Response.Model)
		}
	}
	value := &o.Result.Value
	if o.Err != nil || o.Result.Absent {
		value = nil
	}
	if err := e.score(c, value, nil, o.Err); err != nil {
		return err
	}
	c.result.FirstTry, c.resumed = o.FirstTry, o.Resumed
	if !c.result.Exact {
		messages := o.Result.Messages
		if len(messages) == 0 { // a journal does not keep them
			messages = c.Messages
		}
		c.result.Conversation = conversation(c.instructions, messages)
	}
	return nil
}

// score sets the result of c. value is nil if there is none, and failure then says why, if it is one.
func (e *evaluation[T]) score(c *caseState[T], value *T, source func() context.Context, failure error) (err error) {
	var got *score.Tree
	if value != nil {
		if got, err = e.scorer.Got(reflect.ValueOf(value).Elem(), source); err != nil {
			return fmt.Errorf("case %q: the value to score: %w", c.Name, err)
		}
	}
	want := c.want
	if c.zeroMeansNone && got.Digest() != want.Digest() {
		want = nil
	}
	s, err := score.Compare(want, got)
	if err != nil {
		return fmt.Errorf("case %q: %w", c.Name, err)
	}
	c.result = newResult(c.Name, s, failure)
	if !c.result.Exact {
		c.result.Input = inputText(c.Messages, c.Source)
	}
	c.result.want, c.want = c.want.Digest(), nil
	return nil
}

func (e *evaluation[T]) report() *Report {
	secrets := secret.New()
	r := &Report{Name: secrets.Text(e.name)}
	for _, c := range e.cases {
		if c.result != nil {
			r.Results, r.Resumed = append(r.Results, *c.result), r.Resumed+count(c.resumed)
			continue
		}
		r.Unfinished = append(r.Unfinished, secrets.Text(c.Name))
		if c.unfinished != nil && r.UnfinishedError == "" {
			r.UnfinishedError = errorText(c.unfinished, secrets)
		}
	}
	r.total()
	return r
}
