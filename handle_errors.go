package structout

import (
	"errors"
	"slices"

	"github.com/structout/structout/internal/gotype/fatal"
	"github.com/structout/structout/internal/run/callback"
	"github.com/structout/structout/internal/text/report"
)

// ErrorPolicy decides what happens after the output fails. Such a failure is a reply
// that does not fit, a reply with several outputs or with none, a call to an unknown
// tool, or a [*ModelRetry] from Check. The policy does not see the failures of
// ordinary tools.
//
// If again is true, the model is sent message, or the default text if message is
// empty. Otherwise the run ends with err. A nil policy is the same as
// Reprompt(true).
//
// The policy is given a [*StructuredOutputParsingError] for a reply that does not fit,
// a [*MultipleStructuredOutputsError] for several outputs, an error that wraps
// [ErrNoOutput] for none, a [*ModelRetry] for an unknown tool, and Check's error as it
// is.
type ErrorPolicy func(err error) (message string, again bool)

// Reprompt returns a policy that re-prompts every failure with the default text if
// on is true, and no failure if it is false.
func Reprompt(on bool) ErrorPolicy {
	return func(error) (string, bool) { return "", on }
}

// RepromptWith re-prompts every failure with exactly this message.
func RepromptWith(message string) ErrorPolicy {
	return func(error) (string, bool) { return message, true }
}

// RepromptOn re-prompts the failures that have an E anywhere in their chain.
// Join several with [ErrorPolicy.Or].
func RepromptOn[E error]() ErrorPolicy {
	return func(err error) (string, bool) {
		_, found := errors.AsType[E](err)
		return "", found
	}
}

// RepromptFunc re-prompts every failure with the message that f returns.
func RepromptFunc(f func(error) string) ErrorPolicy {
	if f == nil {
		return Reprompt(true)
	}
	return func(err error) (string, bool) { return f(err), true }
}

// Or returns a policy that asks p first, and asks q about the failures that p does
// not re-prompt.
func (p ErrorPolicy) Or(q ErrorPolicy) ErrorPolicy {
	return func(err error) (string, bool) {
		if message, again := p.orDefault()(err); again {
			return message, true
		}
		return q.orDefault()(err)
	}
}

func (p ErrorPolicy) orDefault() ErrorPolicy {
	if p == nil {
		return Reprompt(true)
	}
	return p
}

// decide calls p on a failure. It returns an error only if p panics.
func (p ErrorPolicy) decide(failure error) (message string, again bool, err error) {
	err = callback.Do(func() error {
		message, again = p.orDefault()(failure)
		return nil
	})
	return message, again, err
}

// modelErrors returns each [*ModelRetry] and [*ToolFailure] in the tree of err.
// Unlike errors.As, it skips one that a hook replaced, that was the value of a
// panic, or that belongs to an inner run.
func modelErrors(err error) (found []error) {
	callback.WalkCurrent(err, func(err error) bool {
		switch e := err.(type) { //nolint:errorlint // WalkCurrent does the unwrapping
		case *ModelRetry:
			if e != nil {
				found = append(found, e)
			}
		case *ToolFailure:
			if e != nil {
				found = append(found, e)
			}
		case *callback.PanicError, *ToolRetryError, *fatal.MethodError:
			// What these wrap is not meant for this run's model.
		default:
			return true
		}
		return false
	})
	return found
}

// errorForModel merges the errors for the model in a tool's err into one retry or
// one failure. The first of them decides which, and the message has a line for each.
// Both results are nil if err should end the run.
func errorForModel(err error) (*ModelRetry, *ToolFailure) {
	switch found := modelErrors(err); {
	case found == nil || fatal.Marked(err):
		return nil, nil
	case isRetry(found[0]):
		return &ModelRetry{Message: errors.Join(found...).Error()}, nil
	default:
		return nil, &ToolFailure{Message: errors.Join(found...).Error()}
	}
}

// retryIn returns the retry that an error from an output's Check asks for, or nil if
// the error should end the run. Unlike for a tool, a [*ToolFailure] alone ends the
// run.
func retryIn(err error) *ModelRetry {
	found := modelErrors(err)
	if !slices.ContainsFunc(found, isRetry) || fatal.Is(err) {
		return nil
	}
	return &ModelRetry{Message: errors.Join(found...).Error()}
}

func isRetry(err error) bool { return errors.As(err, new(*ModelRetry)) }

// placedRetries returns the errors for the model in err, each as a retry. It returns
// nil if none of them has a Path.
func placedRetries(err error) (retries []*ModelRetry) {
	for _, e := range modelErrors(err) {
		retry, ok := errors.AsType[*ModelRetry](e)
		if !ok {
			retry = &ModelRetry{Message: e.Error()}
		}
		retries = append(retries, retry)
	}
	if !slices.ContainsFunc(retries, func(r *ModelRetry) bool { return r.Path != "" }) {
		return nil
	}
	return retries
}

// retryIssues converts retries to issues, and uses find to locate their paths in the
// reply.
func retryIssues(retries []*ModelRetry, find func(path string) (loc []any, input string)) []report.Issue {
	issues := make([]report.Issue, len(retries))
	for i, retry := range retries {
		issues[i] = report.Issue{Problem: report.ValueError(retry.Message), Cause: retry}
		issues[i].Loc, issues[i].Input = find(retry.Path)
	}
	return issues
}

// placedErrors returns the retries in err as errors at their locations in the reply.
// It returns nil if none of them has a Path.
func (s *source) placedErrors(title string, err error) *ValidationError {
	retries := placedRetries(err)
	if retries == nil || s.contract == nil {
		return nil
	}
	return valueError(title, len(s.text), &report.Report{Issues: retryIssues(retries, s.contract.Finder(&s.outcome))})
}
