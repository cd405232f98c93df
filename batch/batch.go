package batch

import (
	"context"
	"errors"
	"iter"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
)

// Input is the prompt for one run of a batch.
type Input struct {
	_ struct{}

	// ID names the input. The default is its position in the batch: "0", "1" and so
	// on. A [Journal] tells inputs with the same ID and Messages apart by their order.
	ID string
	// Messages are copied, but the data of their files is not. Do not modify that
	// data until the input has its outcome.
	Messages []chat.Message
	// Context, if set, derives the context of this run from that of the batch,
	// for example to give it a source for quotes.
	Context func(context.Context) context.Context

	wait bool
}

// Wait returns an Input that starts no run and has no outcome. When the iterator of a
// batch yields it, the yield returns only after every earlier input has been handled.
// Use it to make later inputs from earlier outcomes, on one budget and one journal.
func Wait() Input { return Input{wait: true} }

// Outcome is the result of one input.
type Outcome[T any] struct {
	_ struct{}

	Input Input
	// Index is the position of the input in the batch, from 0.
	Index int
	// Result and Err are those of [structout.Generate]. Result is never nil, and
	// Err holds no credentials.
	Result *structout.Result[T]
	Err    error
	// FirstTry reports that there is a value, and that it took no re-prompt.
	FirstTry bool
	// Resumed reports that the outcome comes from the journal. Result then has
	// no Messages, Attempts or Fallback.
	Resumed bool
	// Unfinished reports that Err is not the fault of the model or the input, as
	// with a rate limit, an outage or a cancellation. With a journal, the next
	// batch continues the input.
	Unfinished bool

	fields []string // those that failed in any attempt
}

// Run asks m for a T for each input, and passes each outcome to handle, which may be
// nil. Outcomes come in the order in which runs end, not in the order of the inputs.
// Both inputs and handle run on the caller's goroutine, so they need no lock.
//
// An input that fails or panics does not stop the others, and its error is only in
// its outcome. Run returns an error only if the batch ends early: ctx is done, the
// budget is spent, the journal cannot be used, or handle returned an error. Every
// input that was started gets an outcome, unless handle has failed. The Summary is
// never nil.
//
// If standard error is a terminal, Run shows its progress there; see [Quiet].
func Run[T any](ctx context.Context, m chat.Model, out structout.Output[T], inputs iter.Seq[Input], handle func(Outcome[T]) error, opts ...Option) (*Summary, error) {
	c, err := newConfig(opts)
	switch {
	case err != nil:
		return &Summary{}, err
	case m == nil:
		return &Summary{}, errors.New("batch: the model is nil")
	case out == nil:
		return &Summary{}, errors.New("batch: the output is nil")
	case inputs == nil:
		return &Summary{}, errors.New("batch: the inputs are nil")
	}
	modelName := chat.NameOf(m)
	if unnamed, ok := m.(transcript.Unnamed); ok {
		if m = unnamed.Model; c.journalPath != "" {
			modelName = unnamed.TemporaryName()
		}
	}
	r := &runner[T]{config: c, model: c.withRateLimit(m), output: out, handle: handle, ended: make(chan *job[T])}
	if c.journalPath != "" {
		if err := r.openJournal(modelName); err != nil {
			return &Summary{}, err
		}
	}
	r.run(ctx, inputs)
	return r.totals.summary(), r.err
}
