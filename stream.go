package structout

import (
	"context"
	"iter"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/guard"
)

// Update is the state of a value that is being written.
type Update[T any] struct {
	_ struct{}

	// Value is what has arrived, unchecked until Result is set. Later updates
	// leave it alone, but share its finished parts, so do not change it.
	Value T
	// Open is the place of what is being written, as in [ErrorDetail]. What came
	// before it is whole.
	Open []any
	// Attempt counts the model calls, from 1. When it changes, drop what was shown.
	Attempt int
	// Result is set on the last update only, also beside an error.
	Result *Result[T]
}

// Stream is [Generate] with updates while the value arrives. The last update
// has the Result, and only it can have an error. Leaving the loop cancels the
// run, and each loop over the sequence starts a new one.
//
// A small value has an update for each chunk that changes it. As a value grows,
// updates are merged, so that the cost stays linear.
func Stream[T any](ctx context.Context, m chat.Model, out Output[T], messages []chat.Message, opts ...RunOption) iter.Seq2[Update[T], error] {
	return func(yield func(Update[T], error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		wanted := true
		r := &run[T]{runConfig: newRunConfig(opts), model: m}
		r.show = func(update Update[T]) bool {
			if wanted = wanted && yield(update, nil); !wanted {
				cancel()
			}
			return wanted
		}
		if res, err := r.execute(ctx, out, messages); wanted {
			yield(Update[T]{Value: res.Value, Attempt: len(res.Attempts), Result: res}, err)
		}
	}
}

// streamModel is callModel for a run that follows its replies as they arrive.
func (r *run[T]) streamModel(ctx context.Context, req *chat.Request) (resp *chat.Response, fault *failure, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	showing := false
	defer func() {
		// A panic in the body of the caller's loop is the caller's own.
		if !showing {
			if value := recover(); value != nil {
				resp, fault, err = nil, nil, guard.Recovered(value)
			}
		}
	}()

	f := &follower[T]{reader: r.reader, keepText: r.stopEarly}
	for delta, err := range chat.StreamOf(ctx, r.model, req) {
		if err != nil || delta.Response != nil {
			return delta.Response, nil, err
		}
		// The fault is that of earlier deltas: a reply that is complete anyway
		// keeps its usage and its finish reason.
		if r.stopEarly && f.continues(delta) {
			if fault := f.fault(); fault != nil {
				cancel()
				return f.stoppedReply(), fault, nil
			}
		}
		if !f.add(delta) || r.show == nil {
			continue
		}
		if update, ok := f.update(); ok {
			update.Attempt = len(r.result.Attempts) + 1
			showing = true
			wanted := r.show(update)
			if showing = false; !wanted {
				break
			}
		}
	}
	return nil, nil, context.Canceled
}
