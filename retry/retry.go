// Package retry waits out the transient faults of a model or a tool, with
// exponential backoff.
//
// Let only one layer retry. The provider adapters turn off their SDK's retries;
// if you wrap an SDK yourself, do the same.
//
// Three attempts here over three in an SDK would make nine requests. For openai-go
// and anthropic-sdk-go, build the client with option.WithMaxRetries(0). For genai,
// leave HTTPOptions.RetryOptions nil.
//
// A fault that was retried is not among a run's Attempts. To log each one, do so in a
// [Policy.RetryOn] that returns Transient(err).
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/structout/structout/chat"
)

// Policy says what is retried, how often and how soon. The zero Policy has
// LangGraph's defaults. A Policy keeps no state, so it can be shared.
type Policy struct {
	_ struct{}

	// MaxAttempts counts the first attempt too. The default is 3.
	MaxAttempts int
	// InitialInterval is the first wait. The default is 0.5 s.
	InitialInterval time.Duration
	// MaxInterval caps each wait, including its jitter. It does not cap a provider's
	// RetryAfter, which replaces the computed wait. The default is 128 s.
	MaxInterval time.Duration
	// AttemptTimeout ends the context of each attempt. The default is none.
	AttemptTimeout time.Duration
	// BackoffFactor multiplies the wait after each attempt. The default is 2.
	BackoffFactor float64
	// NoJitter makes the waits exact. Otherwise each varies by up to half.
	NoJitter bool
	// RetryOn says which errors are retried. The default is [Transient].
	RetryOn func(error) bool
	// OnExhausted runs when the last attempt has failed with an error that RetryOn
	// accepts. If it returns an error, that replaces the last attempt's. If it returns
	// nil, the original error is kept.
	OnExhausted func(context.Context, error) error
}

// Do calls f until it succeeds, returns an error that p does not retry, or runs out of
// attempts, and returns the last result. If ctx ends, or its deadline would pass
// during a wait, Do fails at once with an error that wraps both the context's error
// and f's.
func Do[T any](ctx context.Context, p Policy, f func(context.Context) (T, error)) (T, error) {
	var value T
	end, err := p.run(ctx, func(ctx context.Context) (final bool, err error) {
		value, err = f(ctx)
		return false, err
	})
	if err != nil {
		return *new(T), p.finish(ctx, end, err)
	}
	return value, nil
}

// An attempt reports final if it must not be repeated, whatever its error.
type attempt func(context.Context) (final bool, err error)

// An ending says why the attempts stopped.
type ending uint8

const (
	finished  ending = iota // by success, a lasting error or the context
	exhausted               // no attempt is left
	outOfTime               // the wait would outlast the deadline
)

func (p Policy) run(ctx context.Context, try attempt) (ending, error) {
	if err := ctx.Err(); err != nil {
		return finished, err
	}
	p = p.withDefaults()
	intervals := p.intervals()
	for n := 1; ; n++ {
		final, err := p.once(ctx, try)
		switch {
		case err == nil || final:
			return finished, err
		case ctx.Err() != nil:
			return finished, interrupted(ctx, err)
		case !p.RetryOn(err):
			return finished, err
		case n >= p.MaxAttempts:
			return exhausted, err
		}
		wait := p.wait(intervals.NextBackOff(), err)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= wait {
			return outOfTime, fmt.Errorf("retry: a wait of %v would end in %w: %w", wait, context.DeadlineExceeded, err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return finished, interrupted(ctx, err)
		}
	}
}

// wait returns the pause after err: what the provider asked for, or else interval.
func (p Policy) wait(interval time.Duration, err error) time.Duration {
	if fault, ok := errors.AsType[*chat.ProviderError](err); ok && fault.RetryAfter > 0 {
		return fault.RetryAfter
	}
	// Jitter is folded back under the cap. Cut off there, it would bring half
	// of all waiting clients back at the same instant.
	if over := interval - p.MaxInterval; over > 0 {
		return p.MaxInterval - over
	}
	return interval
}

func (p Policy) once(ctx context.Context, try attempt) (final bool, err error) {
	if p.AttemptTimeout <= 0 {
		return try(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, p.AttemptTimeout)
	defer cancel()
	if final, err = try(limited); err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = &timeoutError{p.AttemptTimeout, err}
	}
	return final, err
}

func (p Policy) finish(ctx context.Context, end ending, err error) error {
	if end == exhausted && p.OnExhausted != nil {
		if replacement := p.OnExhausted(ctx, err); replacement != nil {
			return replacement
		}
	}
	return err
}

func interrupted(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("retry: %w after: %w", ctx.Err(), err)
}

func (p Policy) withDefaults() Policy {
	if p.MaxAttempts == 0 {
		p.MaxAttempts = 3
	}
	if p.InitialInterval <= 0 {
		p.InitialInterval = 500 * time.Millisecond
	}
	if p.MaxInterval <= 0 {
		p.MaxInterval = 128 * time.Second
	}
	if !(p.BackoffFactor > 0) {
		p.BackoffFactor = 2
	}
	if p.RetryOn == nil {
		p.RetryOn = Transient
	}
	return p
}

func (p Policy) intervals() *backoff.ExponentialBackOff {
	b := &backoff.ExponentialBackOff{InitialInterval: min(p.InitialInterval, p.MaxInterval), MaxInterval: p.MaxInterval, Multiplier: p.BackoffFactor}
	if !p.NoJitter {
		b.RandomizationFactor = backoff.DefaultRandomizationFactor
	}
	return b
}
