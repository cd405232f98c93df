package retry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/structout/structout/chat"
)

// Transient reports whether err is a network fault, a time-out, or a
// [*chat.ProviderError] that is marked transient, such as a rate limit or most
// 5xx. Bad arguments, auth, a used-up quota, a cancelled context and unknown
// errors are not.
func Transient(err error) bool {
	if _, ok := errors.AsType[*timeoutError](err); ok {
		return true
	}
	if errors.Is(err, context.Canceled) {
		return false
	}
	if fault, ok := errors.AsType[*chat.ProviderError](err); ok {
		return fault.Transient
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	if _, ok := errors.AsType[*net.AddrError](err); ok {
		return false
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // that is a TLS alert, such as a refused certificate
	}
	if exchange, ok := errors.AsType[*url.Error](err); ok && errors.Is(exchange, io.EOF) {
		return true // the server closed the connection
	}
	if fault, ok := errors.AsType[net.Error](err); ok && fault.Timeout() {
		return true
	}
	return slices.ContainsFunc(networkFaults, func(fault error) bool { return errors.Is(err, fault) })
}

var networkFaults = []error{
	context.DeadlineExceeded, io.ErrUnexpectedEOF,
	syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.ECONNABORTED, syscall.EPIPE,
}

// timeoutError is an attempt that outlasted AttemptTimeout, whatever it then returned.
type timeoutError struct {
	limit time.Duration
	err   error
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("retry: the attempt timed out after %v: %v", e.limit, e.err)
}

func (e *timeoutError) Unwrap() error        { return e.err }
func (e *timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }
