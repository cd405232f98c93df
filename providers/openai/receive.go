package openai

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/structout/structout/chat"
	"github.com/structout/structout/internal/adapter"
)

// A reader turns the bodies of one API into a reply.
type reader interface {
	whole(body adapter.JSON) error
	// event reads one event of a stream, and reports whether it was the last.
	event(data adapter.JSON) (last bool, err error)
	// end follows the last event, or [DONE].
	end() error
}

// receive reads what an SDK call left: a response, an error or both.
func receive(ctx context.Context, resp *http.Response, err error, r reader, reply *adapter.Reply) error {
	if resp == nil || resp.Body == nil {
		return adapter.Unanswered(provider, cmp.Or(err, errNoResponse))
	}
	defer resp.Body.Close() //nolint:errcheck // only read
	if resp.StatusCode >= 300 {
		body, _ := io.ReadAll(resp.Body) // the status alone will do
		if _, ok := errors.AsType[*sdk.Error](err); !ok {
			err = nil // it says only that the SDK could not decode the body
		}
		return readFailure(resp, string(body), err, reply)
	}
	if err != nil {
		return adapter.Unanswered(provider, err)
	}
	// Servers mislabel streams, and some answer a stream with a whole body.
	body := bufio.NewReader(resp.Body)
	if !startsAsJSON(body) {
		events := *resp
		events.Body = io.NopCloser(body)
		return readEvents(ctx, ssestream.NewDecoder(&events), r, reply)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return adapter.Broken(provider, err)
	}
	return readWhole(string(text), r, reply)
}

func startsAsJSON(body *bufio.Reader) bool {
	for {
		c, _, err := body.ReadRune()
		if err != nil {
			return true // no events either
		}
		if !strings.ContainsRune(" \t\r\n\ufeff", c) {
			_ = body.UnreadRune()
			return c == '{' || c == '[' || c == '<'
		}
	}
}

func readWhole(text string, r reader, reply *adapter.Reply) error {
	body, err := adapter.Parse(text)
	if err != nil {
		return adapter.Broken(provider, fmt.Errorf("the response %.80q is not JSON: %w", text, err))
	}
	if object := adapter.ErrorObject(body); object.Exists() {
		return readError(0, nil, object, nil, reply)
	}
	return r.whole(body)
}

func readEvents(ctx context.Context, events ssestream.Decoder, r reader, reply *adapter.Reply) error {
	for events.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		text := strings.TrimSpace(string(events.Event().Data))
		if text == "[DONE]" {
			return r.end()
		}
		if text == "" {
			continue
		}
		data, err := adapter.Parse(text)
		if err != nil {
			return adapter.Broken(provider, fmt.Errorf("the event %.80q is not JSON: %w", text, err))
		}
		if object := adapter.ErrorObject(data); object.Exists() {
			return readError(0, nil, object, nil, reply)
		}
		if last, err := r.event(data); err != nil {
			return err
		} else if last {
			return r.end()
		}
	}
	// A finish reason is not the end: usage, or an error, may have been lost.
	return adapter.Broken(provider, cmp.Or(events.Err(), adapter.ErrEndedEarly))
}

// readSDKError reads the error of a call that the caller made.
func readSDKError(err error, reply *adapter.Reply) error {
	if e, ok := errors.AsType[*ssestream.StreamError](err); ok {
		data, _ := adapter.Parse(string(e.Event.Data))
		return readError(0, nil, adapter.ErrorObject(data), err, reply)
	}
	e, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return adapter.Unanswered(provider, err)
	}
	resp := &http.Response{StatusCode: e.StatusCode}
	if e.Response != nil {
		resp.Header = e.Response.Header
	}
	return readFailure(resp, e.RawJSON(), err, reply)
}

// readFailure reads a response with a bad status. text is its body, or the
// error object in that.
func readFailure(resp *http.Response, text string, cause error, reply *adapter.Reply) error {
	body, _ := adapter.Parse(text)
	object := adapter.ErrorObject(body).Or(body)
	if object.Get("message").Text() == "" {
		object = object.WithText("message", fmt.Sprintf("%.300q", strings.TrimSpace(text)))
	}
	return readError(resp.StatusCode, resp.Header, object, cause, reply)
}

// readError returns the fault that object describes, or nil if it is in truth
// the model's reply. It adds the server's message, which the SDK's error lacks.
func readError(status int, header http.Header, object adapter.JSON, cause error, reply *adapter.Reply) error {
	message := cmp.Or(object.Get("message").Text(), object.Compact())
	switch object.Get("code").Text() {
	case "tool_use_failed":
		readFailedCall(object.Get("failed_generation").Text(), reply)
		return nil
	case "json_validate_failed":
		reply.AddText(object.Get("failed_generation").Text())
		reply.Finish = chat.FinishBadCall
		return nil
	case "content_filter":
		reply.Refuse(message)
		return nil
	}
	if cause == nil {
		return adapter.Classify(status, header, object, fmt.Errorf("%s: %s", provider, message))
	}
	return adapter.Classify(status, header, object, fmt.Errorf("%w: %s", cause, message))
}

// The two ways in which models on Groq start a call, for when it is not JSON.
var (
	brokenCall = regexp.MustCompile(`(?s)^\s*\{\s*"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"\s*:\s*(.*?)\}?\s*$`)
	taggedCall = regexp.MustCompile(`(?s)^\s*<function=([\w.-]+)[>=\s]*(.*?)>?\s*(?:</function>)?\s*$`)
)

// readFailedCall reads the output that Groq could not take as a call.
func readFailedCall(output string, reply *adapter.Reply) {
	reply.Finish = chat.FinishBadCall
	call, _ := adapter.Parse(output)
	call = call.First().Or(call)
	if args := call.Get("arguments").Or(call.Get("parameters")); args.Exists() && call.Get("name").IsString() {
		reply.AddCall("", call.Get("name").Text()).AddArgs(args.Arguments())
		return
	}
	for _, form := range []*regexp.Regexp{brokenCall, taggedCall} {
		if match := form.FindStringSubmatch(output); match != nil {
			reply.AddCall("", match[1]).AddArgs(match[2])
			return
		}
	}
	reply.AddText(output)
}
