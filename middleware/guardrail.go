package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
)

// Timing says when a run waits for a [Guardrail].
type Timing uint8

// The timings. Only Blocking passes OnToolError on to the guardrail.
const (
	// Blocking runs each hook at its usual point, and the run waits for it.
	Blocking Timing = iota
	// Concurrent runs BeforeRun at the same time as the first model call. The run waits
	// for it before reading the reply, and so before any tool runs. If it fails, the model
	// call is cancelled.
	Concurrent
	// AfterTheFact runs AfterRun in the background, after a run that succeeded. An error
	// cannot change the run. It is passed to the guardrail's own OnError hook; if there is
	// none, the kind of error is logged to the default slog logger.
	AfterTheFact
)

// Guardrail returns checks with a time limit, run at the given [Timing]. The timing
// affects one hook, BeforeRun or AfterRun; the others run as usual.
//
// Each hook's context ends after timeout, and a hook that takes that long fails,
// whatever it returns. A timeout of 0 means no limit, except that a check in the
// background gets one minute. An around-hook gets the timeout once before it calls
// next and once after; the time in next does not count.
//
// The run still waits for a hook that is past its time limit, so each hook must
// honour its context. With [Concurrent], a stream may show updates before BeforeRun
// has ended.
func Guardrail(name string, timing Timing, timeout time.Duration, checks structout.Hooks) structout.Hooks {
	g := guardrail{name, timeout, Chain(checks)}
	h := g.timed()
	switch timing {
	case Concurrent:
		check := h.BeforeRun
		h.OnToolError = nil
		h.BeforeRun = func(ctx context.Context, req chat.Request) error {
			return callback.Alongside(ctx, func(ctx context.Context) error { return check(ctx, req) })
		}
	case AfterTheFact:
		h.OnToolError, h.AfterRun = nil, nil
		if checks.AfterRun != nil {
			h.AfterRun = g.inBackground(checks.OnError != nil)
		}
	}
	return h
}

// A guardrail wraps each hook of checks in a time limit.
type guardrail struct {
	name    string
	timeout time.Duration
	checks  structout.Hooks
}

func (g guardrail) timed() structout.Hooks {
	return structout.Hooks{
		AroundRun:       limitAround(g, g.checks.AroundRun),
		AroundModelCall: limitAround(g, g.checks.AroundModelCall),
		AroundToolCall:  limitAround(g, g.checks.AroundToolCall),
		BeforeRun:       limit(g, g.checks.BeforeRun),
		BeforeModelCall: limit(g, g.checks.BeforeModelCall),
		AfterModelCall:  limit(g, g.checks.AfterModelCall),
		OnError:         limit(g, g.checks.OnError),
		BeforeToolCall:  limit(g, g.checks.BeforeToolCall),
		AfterRun: func(ctx context.Context, res *structout.Result[any], err error) error {
			return g.within(ctx, func(ctx context.Context) error { return g.checks.AfterRun(ctx, res, err) })
		},
		OnToolError: func(ctx context.Context, call structout.Call, err error) error {
			return g.within(ctx, func(ctx context.Context) error { return g.checks.OnToolError(ctx, call, err) })
		},
		AfterToolCall: func(ctx context.Context, call structout.Call, result string) (string, error) {
			err := g.within(ctx, func(ctx context.Context) (err error) {
				result, err = g.checks.AfterToolCall(ctx, call, result)
				return err
			})
			return result, err
		},
	}
}

func limit[A any](g guardrail, hook func(context.Context, A) error) func(context.Context, A) error {
	return func(ctx context.Context, arg A) error {
		return g.within(ctx, func(ctx context.Context) error { return hook(ctx, arg) })
	}
}

type aroundHook[A, R any] = func(context.Context, A, func(context.Context) (R, error)) error

// limitAround returns hook with the guardrail's time limit, which is paused during
// next. It uses a timer and not a deadline, since next inherits the hook's context.
func limitAround[A, R any](g guardrail, hook aroundHook[A, R]) aroundHook[A, R] {
	if g.timeout <= 0 {
		return hook
	}
	return func(ctx context.Context, arg A, next func(context.Context) (R, error)) error {
		limited, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		late := g.timedOut()
		timer := time.AfterFunc(g.timeout, func() { cancel(late) })
		defer timer.Stop()
		err := hook(limited, arg, func(ctx context.Context) (none R, _ error) {
			if !timer.Stop() {
				return none, late
			}
			defer timer.Reset(g.timeout)
			return next(ctx)
		})
		if errors.Is(context.Cause(limited), late) {
			return callback.Replace(err, late)
		}
		return err
	}
}

func (g guardrail) timedOut() error {
	return fmt.Errorf("guardrail %q timed out after %v: %w", g.name, g.timeout, context.DeadlineExceeded)
}

// within calls check with the time limit. It waits for check even after the limit, so
// that no goroutine is left behind.
func (g guardrail) within(ctx context.Context, check func(context.Context) error) error {
	if g.timeout <= 0 {
		return check(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	err := check(limited)
	if limited.Err() != nil && ctx.Err() == nil {
		return callback.Replace(err, g.timedOut())
	}
	return err
}

// inBackground returns an AfterRun hook that starts the check on a copy of the result,
// and returns at once.
func (g guardrail) inBackground(hasOnError bool) func(context.Context, *structout.Result[any], error) error {
	g.timeout = cmp.Or(max(g.timeout, 0), time.Minute)
	timed := g.timed()
	return func(ctx context.Context, res *structout.Result[any], err error) error {
		if err != nil {
			return nil
		}
		ctx, own := context.WithoutCancel(ctx), *res
		own.Messages, own.Attempts = slices.Clone(res.Messages), slices.Clone(res.Attempts)
		go func() {
			switch err := timed.AfterRun(ctx, &own, nil); {
			case err != nil && hasOnError:
				_ = timed.OnError(ctx, err) // there is no run left to take another error
			case err != nil:
				slog.WarnContext(ctx, "guardrail failed", "guardrail", g.name, "error_kind", errorKind(err))
			}
		}()
		return nil
	}
}
