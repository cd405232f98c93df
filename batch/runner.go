package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/files/transcript"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/run/tokens"
	"github.com/structout/structout/internal/text/secret"
)

// A runner is the state of one batch.
type runner[T any] struct {
	config
	model   chat.Model
	output  structout.Output[T]
	journal *journal // nil if there is none
	ended   chan *job[T]

	// The rest belongs to the caller's goroutine.
	handle  func(Outcome[T]) error
	cancel  context.CancelFunc
	running int
	// runningDigests has the digests of the running inputs, if there is a journal.
	runningDigests map[string]bool
	totals         totals
	err            error // why no more inputs start
	// overBudget says that an input was left undone for lack of tokens, and
	// skipped counts those since the last that the journal had.
	overBudget bool
	skipped    int
	// writeFailed keeps err from listing the same fault for each input under way.
	writeFailed bool
}

// A job is an input on its way to an outcome.
type job[T any] struct {
	Outcome[T]
	identity     identity // set if there is a journal
	final        *record  // nil unless the journal has the outcome
	withinBudget bool     // the budget allows model calls

	progress progress
	answer   string // the plain JSON of the value
	author   string // what a model with no name called itself in its last reply
	spent    int    // tokens, as a budget counts them
	writeErr error  // from the journal
}

// openJournal opens the journal, checks that it belongs to this batch, and counts
// its usage against the budget.
func (r *runner[T]) openJournal(modelName string) error {
	p, err := r.prepare(chat.Prompt("input"))
	if err != nil {
		return err
	}
	j := &journal{path: r.journalPath, header: newHeader(modelName, p), instructions: p.Request.Instructions, fieldName: p.Fields.Name}
	if err := j.open(); err != nil {
		return err
	}
	if chat.NameOf(r.model) == "" && len(j.authors) > 0 {
		r.model = chat.Wrap(r.model, j.refuseOtherModel)
	}
	r.journal, r.runningDigests = j, map[string]bool{}
	r.totals.Usage, r.totals.spent = j.usage, j.spent
	return nil
}

// run starts a job for each input, and returns when all that were started have
// ended. Its error is left in r.err.
func (r *runner[T]) run(parent context.Context, inputs iter.Seq[Input]) {
	ctx, cancel := context.WithCancel(parent)
	r.cancel = cancel
	defer r.close()
	r.console.Progress(&r.totals)
	index := 0
	for in := range inputs {
		if in.wait {
			if r.drain(parent); r.err != nil {
				break
			}
			continue
		}
		j := r.newJob(in, index)
		r.waitForSlot(parent, j)
		if r.err == nil {
			r.err = contextError(parent)
		}
		if r.err == nil {
			r.start(ctx, j)
		}
		if r.err != nil || (r.overBudget && !r.mayFindStored()) {
			break
		}
		index++
	}
	// Inputs that watch ctx end quietly when it does.
	if r.err == nil {
		r.err = contextError(parent)
	}
	r.drain(parent)
	if r.overBudget {
		r.stop(fmt.Errorf("%w: the batch has used %d tokens of %d; TokenBudget allows more", structout.ErrLimit, r.totals.spent, r.budget))
	}
}

// drain delivers the outcome of every input that is under way.
func (r *runner[T]) drain(ctx context.Context) {
	for r.running > 0 {
		r.receive(ctx, <-r.ended)
	}
}

// mayFindStored reports whether later inputs may have an outcome in the journal.
// The search has a bound, since the inputs may have no end.
func (r *runner[T]) mayFindStored() bool {
	const maxSkipped = 1_000_000
	return r.journal != nil && !r.journal.index.isEmpty() && r.skipped < maxSkipped
}

// close waits for any running jobs, and closes the journal. Jobs are still running
// only if inputs or handle panicked.
func (r *runner[T]) close() {
	r.cancel()
	for ; r.running > 0; r.running-- {
		<-r.ended
	}
	r.console.Erase()
	if r.journal != nil {
		r.stop(r.journal.close())
	}
}

// stop adds err to the batch's error, so that no more inputs start. It does nothing
// if err is nil.
func (r *runner[T]) stop(err error) {
	if r.err == nil {
		r.err = err
	} else if err != nil {
		r.err = errors.Join(r.err, err)
	}
}

func (r *runner[T]) newJob(in Input, index int) *job[T] {
	unnamed := in.ID == ""
	if unnamed {
		in.ID = strconv.Itoa(index)
	}
	in.Messages = slices.Clone(in.Messages) // an iterator may fill one slice again and again
	j := &job[T]{Outcome: Outcome[T]{Input: in, Index: index, Result: &structout.Result[T]{}}}
	if r.journal != nil {
		j.identity = identity{ID: in.ID, Unnamed: unnamed, Digest: inputDigest(in)}
	}
	return j
}

// waitForSlot waits until j may run, and receives every job that has ended. Inputs
// with the same digest run one after another, so that their records are in the order
// of the inputs.
func (r *runner[T]) waitForSlot(ctx context.Context, j *job[T]) {
	for r.running == r.concurrency || r.runningDigests[j.identity.Digest] {
		r.receive(ctx, <-r.ended)
	}
	for {
		select {
		case ended := <-r.ended:
			r.receive(ctx, ended)
		default:
			return
		}
	}
}

// start runs j, unless it needs the model and the budget is spent.
func (r *runner[T]) start(ctx context.Context, j *job[T]) {
	j.withinBudget = r.totals.spent < r.budget
	if r.journal != nil {
		stored, err := r.journal.take(&j.identity, j.Input.Messages)
		switch {
		case err != nil:
			r.stop(err)
			return
		case stored == nil:
		case stored.Status == statusUnfinished:
			j.progress, j.fields = stored.Progress, stored.Fields
		default:
			j.final = stored
		}
	}
	if !j.withinBudget && j.final == nil && j.progress.Reply == nil {
		r.overBudget = true
		r.skipped++
		return
	}
	r.skipped = 0
	r.running++
	if r.journal != nil {
		r.runningDigests[j.identity.Digest] = true
	}
	go r.work(ctx, j)
}

var errGoexit = errors.New("batch: the run called runtime.Goexit")

// work runs j on its own goroutine. It writes the record itself, so that slow inputs
// or a slow handle cannot delay that and lose it in a crash.
func (r *runner[T]) work(ctx context.Context, j *job[T]) {
	j.Err, j.Resumed = errGoexit, j.final != nil
	defer func() {
		j.Unfinished = isUnfinished(j.Err)
		if errors.Is(j.Err, transcript.ErrOtherModel) {
			j.writeErr = j.Err // it ends the batch, and the journal stays as it is
		} else if r.journal != nil && !j.Resumed {
			j.writeErr = callback.Do(func() error { return r.journal.add(newRecord(j), j.Input.Messages) })
		}
		r.ended <- j
	}()
	j.Err = secret.Error(callback.Do(func() error { return r.resolve(ctx, j) }))
}

// resolve fills j's outcome from the journal or by a run, and returns its error.
func (r *runner[T]) resolve(ctx context.Context, j *job[T]) error {
	if j.Input.Context != nil {
		if ctx = j.Input.Context(ctx); ctx == nil {
			return errors.New("batch: the input's Context returned nil")
		}
	}
	var err error
	var isStuck bool // the stored record leads nowhere, so only a new conversation can give a value
	switch {
	case j.final != nil:
		err = r.restore(ctx, &j.Outcome, j.final)
		isStuck = err != nil && !isUnfinished(err)
	case !j.progress.isEmpty():
		err = r.ask(ctx, j)
		isStuck = isUnfinished(err) && ctx.Err() == nil && !isTransient(err) && !errors.Is(err, transcript.ErrOtherModel)
	default:
		return r.ask(ctx, j)
	}
	if !isStuck || !r.retryFailed || !j.withinBudget {
		return err
	}
	if j.Resumed {
		j.Resumed, j.Result = false, &structout.Result[T]{}
	}
	j.progress, j.fields = progress{}, nil
	return r.ask(ctx, j)
}

func isTransient(err error) bool {
	provider, ok := errors.AsType[*chat.ProviderError](err)
	return ok && provider.Transient
}

// receive accounts for a job that has ended, and delivers its outcome.
func (r *runner[T]) receive(ctx context.Context, j *job[T]) {
	r.running--
	delete(r.runningDigests, j.identity.Digest)
	r.totals.spent = tokens.Add(r.totals.spent, j.spent)
	if j.Err != nil && r.err == nil {
		r.err = contextError(ctx)
	}
	wantedRetry := r.retryFailed && j.Err != nil
	if !j.withinBudget && (wantedRetry || errors.Is(j.Err, errNoBudget)) {
		r.overBudget = true
	}
	if j.writeErr != nil && !r.writeFailed {
		r.writeFailed = true
		r.stop(j.writeErr)
	}
	r.deliver(j.Outcome)
}

// deliver counts o and passes it to handle. After handle fails, it is not called
// again.
func (r *runner[T]) deliver(o Outcome[T]) {
	countOutcome(&r.totals, o)
	defer r.console.Progress(&r.totals)
	if r.handle == nil {
		return
	}
	r.console.Erase() // handle may print
	err := r.handle(o)
	if err == nil {
		return
	}
	r.stop(err)
	r.handle = nil
	if r.journal == nil {
		r.cancel() // nothing would keep what the other runs give
	}
}

// contextError returns nil, or an error with both ctx's error and its cause.
func contextError(ctx context.Context) error {
	err := ctx.Err()
	if cause := context.Cause(ctx); err != nil && !errors.Is(cause, err) {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}
