package chat

import (
	"errors"
	"fmt"
	"time"
)

// ErrContextLength is wrapped by the [*ProviderError] for a prompt that is too
// long for the model. The same request will fail again, so shorten it.
var ErrContextLength = errors.New("the prompt is too long for the model")

// ProviderError is a failed exchange with a provider.
//
// The adapters set Transient for a lost connection, the client's own time-out, a
// stream that ends early, a body that cannot be read, and the statuses 408, 409, 429,
// Groq's 498 and 5xx. They do not set it for a used-up quota or spend limit, even as
// a 429, nor for any other status, a bad certificate, a bad base URL or an unknown
// host. The header x-should-retry overrides the status. An error that comes after a
// 200 gets the status that its code stands for, such as 529 for overloaded_error.
// RetryAfter comes from Retry-After-Ms, Retry-After or Gemini's RetryInfo.
//
// The SDK's error is in the chain of Err, if there is one. Credentials, such as a key
// that a 401 echoes, are removed from every error of the chain. The text is shortened
// to 2,000 bytes, and an error of over 32 KiB keeps no chain. If the context has
// ended, a model returns the context's error instead.
type ProviderError struct {
	_ struct{}

	// Status is the HTTP status, or 0 if there was none.
	Status int
	// Transient reports whether the same request may succeed later.
	Transient bool
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration
	Err        error
}

// Error gives the status and the cause.
func (e *ProviderError) Error() string {
	text := "provider error"
	if e.Status != 0 {
		text += fmt.Sprintf(" (status %d)", e.Status)
	}
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

// Unwrap returns the cause.
func (e *ProviderError) Unwrap() error { return e.Err }
