package batch

import (
	"context"
	"errors"
	"slices"

	"github.com/structout/structout"
	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/run/callback"
)

// isUnfinished reports whether err is not the fault of the model or the input, so
// that another try may end differently.
func isUnfinished(err error) bool {
	_, isStored := errors.AsType[*storedError](err)
	return err != nil && !isStored && !errors.Is(err, errStale) && causesOf(err) == nil
}

// A cause is a kind of failure that is the fault of the model or the input, and so
// is final.
type cause struct {
	name    string              // as journals store it
	in      func(error) bool    // reports whether an error has this cause
	restore func(*record) error // rebuilds the error; nil if only its text is kept
}

var causes = []cause{
	{"reprompts", hasError[*structout.UnexpectedModelBehaviorError], func(r *record) error {
		exhausted := &structout.UnexpectedModelBehaviorError{Message: r.Error}
		if r.LastFailure != "" {
			exhausted.Err = &structout.ToolRetryError{Retry: structout.RetryPrompt{Text: r.LastFailure}, Err: errors.New(r.LastFailure)}
		}
		return exhausted
	}},
	{"refusal", hasError[*structout.RefusalError], func(r *record) error { return &structout.RefusalError{Reason: r.Reason} }},
	{"invalid", hasError[*structout.StructuredOutputParsingError], nil},
	{"several_outputs", hasError[*structout.MultipleStructuredOutputsError], nil},
	{"retry", hasError[*structout.ModelRetry], nil},
	sentinel("no_output", structout.ErrNoOutput),
	sentinel("token_limit", structout.ErrTokenLimit),
	sentinel("limit", structout.ErrLimit),
	sentinel("context_length", chat.ErrContextLength),
}

func hasError[E error](err error) bool { return errors.As(err, new(E)) }

// sentinel returns the cause for a sentinel error.
func sentinel(name string, target error) cause {
	return cause{name, func(err error) bool { return errors.Is(err, target) }, func(*record) error { return target }}
}

// causesOf returns the names of the causes that err has. It returns nil if err is
// not final.
func causesOf(err error) (names []string) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || hasError[*callback.PanicError](err) {
		return nil
	}
	for _, c := range causes {
		if c.in(err) {
			names = append(names, c.name)
		}
	}
	return names
}

// A storedError is the error of an earlier batch: its text and its causes.
type storedError struct {
	text   string
	causes []error
}

func (e *storedError) Error() string   { return e.text }
func (e *storedError) Unwrap() []error { return e.causes }

// storedErrorOf rebuilds the error of a failed record.
func storedErrorOf(r *record) error {
	err := &storedError{text: r.Error}
	for _, c := range causes {
		if c.restore != nil && slices.Contains(r.Causes, c.name) {
			err.causes = append(err.causes, c.restore(r))
		}
	}
	return err
}
