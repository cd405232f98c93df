package structout

import (
	"cmp"
	"context"
	"slices"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
)

// Hooks are functions that watch and steer a run. Any of them may be nil. An error
// or a panic from a hook ends the run, except that a [*ModelRetry] or a
// [*ToolFailure] from a tool hook goes to the model. Hooks must not modify the
// requests, attempts and results that they see.
//
// A hook whose name starts with Around encloses the other hooks of its run, model
// call or tool call. It must call next once, with the context for the work, or else
// return an error. next returns however the work ends, unless the caller's loop over
// a [Stream] panics. If the hook returns an error, that replaces the error of next,
// as with OnError. If it returns nil, the error of next stands.
type Hooks struct {
	_ struct{}

	// AroundRun encloses every other hook except OnError. It runs even if the request
	// could not be prepared. The result of next is never nil.
	AroundRun func(ctx context.Context, req chat.Request, next func(context.Context) (*Result[any], error)) error
	// AroundModelCall encloses a call and the checks of its reply, but not its
	// tools. The error of next is one that ends the run; a reply that is re-prompted
	// has only the attempt's Err. A call that a hook blocked has the zero Attempt.
	AroundModelCall func(ctx context.Context, req chat.Request, next func(context.Context) (Attempt, error)) error

	// BeforeRun sees the prepared request, before any model call or tool.
	BeforeRun func(context.Context, chat.Request) error
	// BeforeModelCall sees each request.
	BeforeModelCall func(context.Context, chat.Request) error
	// AfterModelCall sees each attempt, failed or not, before its tools run.
	AfterModelCall func(context.Context, Attempt) error
	// AfterRun sees the result and the error, if any, of a run that began. An
	// error from it withholds the value.
	AfterRun func(context.Context, *Result[any], error) error
	// OnError sees any error that ends the run. Returning nil keeps that error.
	// Returning another replaces it, with the original still in its chain.
	OnError func(context.Context, error) error

	// Tools names the tools that the next four hooks see. If it is empty, they see all.
	Tools []string
	// AroundToolCall encloses the answering of a call whose arguments fit, by the
	// tool or by a [Decision]. A blocked or denied call gives a [*ToolFailure]. A
	// call that pauses the run is seen after [Resume].
	AroundToolCall func(ctx context.Context, call Call, next func(context.Context) (string, error)) error
	// BeforeToolCall runs just before a tool, so after any approval. It may set
	// the call's Args to another value of their type, or block the call with a
	// [*ToolFailure].
	BeforeToolCall func(context.Context, *Call) error
	// OnToolError sees the tool's error, and keeps or replaces it as OnError does.
	OnToolError func(context.Context, Call, error) error
	// AfterToolCall sees the result of a tool that succeeded, and returns what
	// the model is sent.
	AfterToolCall func(context.Context, Call, string) (string, error)
}

// Then returns hooks that run both h and next. None of their functions is nil.
//
// Before-hooks and error hooks run first to last, and after-hooks last to first. The
// first error wins and skips the rest, but every AfterRun runs. The around-hooks of
// h enclose those of next.
func (h Hooks) Then(next Hooks) Hooks {
	a, b := h.guarded(), next.guarded()
	return Hooks{
		AroundRun: func(ctx context.Context, req chat.Request, work func(context.Context) (*Result[any], error)) error {
			_, err := h.aroundRun(ctx, req, func(ctx context.Context) (*Result[any], error) { return next.aroundRun(ctx, req, work) })
			return err
		},
		AroundModelCall: func(ctx context.Context, req chat.Request, work func(context.Context) (Attempt, error)) error {
			_, err := h.aroundModelCall(ctx, req, func(ctx context.Context) (Attempt, error) { return next.aroundModelCall(ctx, req, work) })
			return err
		},
		AroundToolCall: func(ctx context.Context, call Call, work func(context.Context) (string, error)) error {
			_, err := h.aroundToolCall(ctx, call, func(ctx context.Context) (string, error) { return next.aroundToolCall(ctx, call, work) })
			return err
		},
		BeforeRun:       sequence(a.BeforeRun, b.BeforeRun),
		BeforeModelCall: sequence(a.BeforeModelCall, b.BeforeModelCall),
		AfterModelCall:  sequence(b.AfterModelCall, a.AfterModelCall),
		OnError:         sequence(a.OnError, b.OnError),
		BeforeToolCall:  sequence(a.BeforeToolCall, b.BeforeToolCall),
		AfterRun: func(ctx context.Context, res *Result[any], err error) error {
			first := b.AfterRun(ctx, res, err)
			if second := a.AfterRun(ctx, res, callback.Replace(err, first)); first == nil {
				return second
			}
			return first
		},
		OnToolError: func(ctx context.Context, call Call, err error) error {
			if replacement := a.OnToolError(ctx, call, err); replacement != nil {
				return replacement
			}
			return b.OnToolError(ctx, call, err)
		},
		AfterToolCall: func(ctx context.Context, call Call, result string) (string, error) {
			result, err := b.AfterToolCall(ctx, call, result)
			if err != nil {
				return "", err
			}
			return a.AfterToolCall(ctx, call, result)
		},
	}
}

// sequence returns a hook that calls first and then, if that succeeds, second.
func sequence[A any](first, second func(context.Context, A) error) func(context.Context, A) error {
	return func(ctx context.Context, arg A) error {
		if err := first(ctx, arg); err != nil {
			return err
		}
		return second(ctx, arg)
	}
}

func (h *Hooks) aroundRun(ctx context.Context, req chat.Request, work func(context.Context) (*Result[any], error)) (*Result[any], error) {
	if h.AroundRun == nil {
		return work(ctx)
	}
	return callback.Around("AroundRun", work, func(next func(context.Context) (*Result[any], error)) error {
		return h.AroundRun(ctx, req, func(ctx context.Context) (*Result[any], error) {
			// An inner hook may have blocked the run, or withheld its value.
			res, err := next(ctx)
			return forHook(*cmp.Or(res, &Result[any]{}), err == nil), err
		})
	})
}

func (h *Hooks) aroundModelCall(ctx context.Context, req chat.Request, work func(context.Context) (Attempt, error)) (Attempt, error) {
	if h.AroundModelCall == nil {
		return work(ctx)
	}
	return callback.Around("AroundModelCall", work, func(next func(context.Context) (Attempt, error)) error {
		return h.AroundModelCall(ctx, req, next)
	})
}

func (h *Hooks) aroundToolCall(ctx context.Context, call Call, work func(context.Context) (string, error)) (string, error) {
	if h.AroundToolCall == nil || !h.appliesTo(call) {
		return work(ctx)
	}
	return callback.Around("AroundToolCall", work, func(next func(context.Context) (string, error)) error {
		return h.AroundToolCall(ctx, call, next)
	})
}

// appliesTo reports whether the tool hooks of h see call.
func (h *Hooks) appliesTo(call Call) bool {
	return len(h.Tools) == 0 || slices.Contains(h.Tools, call.Name)
}

// guarded returns the hooks of h other than the around-hooks. Each function in the
// result is non-nil, returns a panic as an error, and applies the filter h.Tools
// itself.
func (h Hooks) guarded() Hooks {
	return Hooks{
		BeforeRun:       guardHook(h.BeforeRun),
		BeforeModelCall: guardHook(h.BeforeModelCall),
		AfterModelCall:  guardHook(h.AfterModelCall),
		OnError:         guardHook(h.OnError),
		AfterRun: func(ctx context.Context, res *Result[any], err error) error {
			return callIf(h.AfterRun != nil, func() error { return h.AfterRun(ctx, res, err) })
		},
		BeforeToolCall: func(ctx context.Context, call *Call) error {
			// Only Args can change: under another name, a call would slip past later hooks.
			edited := *call
			err := callIf(h.BeforeToolCall != nil && h.appliesTo(*call), func() error { return h.BeforeToolCall(ctx, &edited) })
			call.Args = edited.Args
			return err
		},
		OnToolError: func(ctx context.Context, call Call, err error) error {
			return callIf(h.OnToolError != nil && h.appliesTo(call), func() error { return h.OnToolError(ctx, call, err) })
		},
		AfterToolCall: func(ctx context.Context, call Call, result string) (string, error) {
			err := callIf(h.AfterToolCall != nil && h.appliesTo(call), func() (err error) {
				result, err = h.AfterToolCall(ctx, call, result)
				return err
			})
			return result, err
		},
	}
}

func guardHook[A any](hook func(context.Context, A) error) func(context.Context, A) error {
	return func(ctx context.Context, arg A) error {
		return callIf(hook != nil, func() error { return hook(ctx, arg) })
	}
}

// callIf calls f if wanted is set, and returns its panic as an error.
func callIf(wanted bool, f func() error) error {
	if !wanted {
		return nil
	}
	return callback.Do(f)
}
