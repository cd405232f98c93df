package completions

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/structout/structout/internal/adapter"
	"github.com/structout/structout/internal/run/limit"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/secret"
)

// A Reader turns the bodies of one API into a reply. [Chat] is one, and
// providers/openai has another for the Responses API. The JSON that a method is given
// is valid only during the call; to keep a part of it, use [adapter.JSON.Detach].
type Reader interface {
	// Whole reads a body that is not a stream.
	Whole(body adapter.JSON) error
	// Event reads one event of a stream, and reports whether it was the last.
	Event(data adapter.JSON) (last bool, err error)
	// End follows the last event, [DONE] or the end of the body. marked is
	// false if the body ended with no marker, which does not show that the reply is whole.
	End(marked bool) error
}

// ErrNoResponse is the cause where a client gave neither a response nor an error.
var ErrNoResponse = errors.New("no response")

// Receive reads and closes resp. err is the error of the call that gave it;
// beside a bad status, it becomes the cause.
func Receive(ctx context.Context, resp *http.Response, err error, r Reader, reply *adapter.Reply) error {
	if resp != nil && resp.Request != nil {
		secret.RememberRequest(resp.Request.Header, resp.Request.URL)
	}
	if resp == nil || resp.Body == nil {
		return adapter.Unanswered(Provider, cmp.Or(err, ErrNoResponse))
	}
	defer resp.Body.Close() //nolint:errcheck // only read
	if resp.StatusCode >= 300 {
		body, readErr := io.ReadAll(reply.LimitBody(resp.Body, resp.StatusCode, adapter.WholeBody))
		if errors.Is(readErr, limit.Err) { // after any other, the status alone will do
			return readErr
		}
		return ReadFailure(resp.StatusCode, resp.Header, string(body), err, reply)
	}
	if err != nil {
		return adapter.Unanswered(Provider, err)
	}
	// Servers mislabel streams, and some answer a stream with a whole body.
	const peekSize = 16 // longer reads bypass the buffer
	body := bufio.NewReaderSize(resp.Body, peekSize)
	if !startsAsJSON(body, reply) {
		return readEvents(ctx, reply.LimitBody(body, resp.StatusCode, adapter.Lines), r, reply)
	}
	text, err := readText(reply.LimitBody(body, resp.StatusCode, adapter.WholeBody))
	if err != nil {
		return adapter.Broken(Provider, err)
	}
	return ReadWhole(text, r, reply)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readText returns all of body.
func readText(body io.Reader) (string, error) {
	const maxPooled = 1 << 20
	buffer := buffers.Get().(*bytes.Buffer)
	_, err := buffer.ReadFrom(body)
	text := buffer.String()
	if buffer.Cap() <= maxPooled {
		buffer.Reset()
		buffers.Put(buffer)
	}
	return text, err
}

// startsAsJSON skips white space, and reports whether the body is a whole document
// (JSON, or an HTML error page) and not a stream of events.
func startsAsJSON(body *bufio.Reader, reply *adapter.Reply) bool {
	for skipped := 0; ; skipped++ {
		c, _, err := body.ReadRune()
		if err != nil || reply.CheckEvent(skipped) != nil {
			return true // no events either
		}
		if !strings.ContainsRune(" \t\r\n\ufeff", c) {
			_ = body.UnreadRune()
			return c == '{' || c == '[' || c == '<'
		}
	}
}

// ReadWhole reads a body that is not a stream.
func ReadWhole(text string, r Reader, reply *adapter.Reply) error {
	parser := jsontree.NewParser()
	defer parser.Release()
	body, err := adapter.ParseWith(parser, text)
	if err != nil {
		return adapter.Broken(Provider, fmt.Errorf("the response %q is not JSON: %w", adapter.Excerpt(text, 80), err))
	}
	if object := errorIn(body); object.Exists() {
		return ReadError(0, nil, object, nil, reply)
	}
	return r.Whole(body)
}

// readEvents passes each event of a stream to r, until the end or the first error.
func readEvents(ctx context.Context, body io.Reader, r Reader, reply *adapter.Reply) error {
	for e, err := range events(body, reply) {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return adapter.Broken(Provider, err)
		case e.done:
			return r.End(true)
		}
		object := errorIn(e.data)
		if e.name == "error" {
			object = object.Or(e.data)
		}
		if object.Exists() {
			return ReadError(0, nil, object, nil, reply)
		}
		last, err := r.Event(e.data)
		if err != nil {
			return err
		}
		if last {
			return r.End(true)
		}
	}
	return r.End(false)
}
